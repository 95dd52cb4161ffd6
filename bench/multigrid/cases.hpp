// The command line that the benchmark and its baseline share:
//
//   PROGRAM METHOD[,METHOD...] REPEATS all|PROBLEM[,PROBLEM...] N|NXxNY...
#pragma once

#include <cstdio>
#include <sstream>

#include "../../tests/multigrid/problems.hpp"

namespace multigrain::multigrid::bench {

struct Case {
  std::string name, size;
  problems::Problem problem;
  halo::Grid grid;
  std::vector<std::string> methods;
  int repeats;
};

struct Timing {
  double set_up_s = 0, solve_s = 0;
  int iterations = 0;
};

inline std::vector<std::string> split(const std::string& list, char separator) {
  std::vector<std::string> words;
  std::istringstream stream(list);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

/// Prints the fastest of the case's repeats, and then the cells that `more` gives.
inline void report(const Case& c, const std::string& method, const std::function<Timing()>& measure,
                   const std::function<std::vector<double>()>& more) {
  Timing best;
  for (int repeat = 0; repeat < c.repeats; ++repeat) {
    const Timing now = measure();
    if (repeat == 0 || now.set_up_s + now.solve_s < best.set_up_s + best.solve_s) best = now;
  }
  const std::vector<double> cells = more();
  if (c.grid.rank() != 0) return;
  std::printf("| %s | %s | %s | %d | %.2f | %.2f | %.2f |", c.name.c_str(), c.size.c_str(), method.c_str(),
              best.iterations, 1e3 * best.set_up_s, 1e3 * best.solve_s, 1e3 * (best.set_up_s + best.solve_s));
  for (const double cell : cells) std::printf(" %.3g |", cell);
  std::puts("");
  std::fflush(stdout);
}

/// Runs each problem at each size. Returns the exit status.
inline int run_cases(int argc, char** argv, const char* more_columns,
                     const std::function<void(const Case&)>& run) {
  try {
    if (argc < 5) throw InputError("give METHOD[,METHOD...] REPEATS all|PROBLEM[,PROBLEM...] N|NXxNY...");
    if (rank_of(MPI_COMM_WORLD) == 0)
      std::printf("| Problem | Nodes | Method | Iterations | Set-up, ms | Solve, ms | Both, ms | %s |\n",
                  more_columns);
    const std::string list = argv[3];
    for (const std::string& name : list == "all" ? problems::names : split(list, ','))
      for (const std::string size : std::span(argv + 4, argv + argc)) {
        const Index nx = std::stoll(size);
        const Index ny = std::stoll(split(size, 'x').back());
        run({name, size, problems::make(name, nx, ny), halo::Grid(MPI_COMM_WORLD, {.cells = {nx, ny}}),
             split(argv[1], ','), std::stoi(argv[2])});
      }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 2;
  }
}

}  // namespace multigrain::multigrid::bench
