// The command line and the table that the benchmark and its baseline share.
#pragma once

#include <cstdio>
#include <sstream>

#include "../../tests/multigrid/problems.hpp"

namespace multigrain::multigrid::bench {

struct Measurement {
  double set_up_s, solve_s;
  int iterations;
  double residual;  ///< The largest.
  double bytes;     ///< Over all ranks, if known.
};

/// It leaves the solution in `arrays.u`.
using Method = std::function<Measurement(const halo::Grid& grid, problems::Arrays& arrays, const Goal& goal)>;

inline std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> words;
  std::istringstream stream(list);
  for (std::string word; std::getline(stream, word, ',');) words.push_back(word);
  return words;
}

/// The same residual at every size, so that counts of iterations can be compared.
inline constexpr double reduction = 1e-12;

inline void run_case(const std::string& label, const Method& method, const std::string& name,
                     const std::string& size, int repeats) {
  const Index nx = std::stoll(size);
  const Index ny = std::stoll(size.substr(size.find('x') + 1));
  const halo::Grid grid(MPI_COMM_WORLD, {.cells = {nx, ny}});
  problems::Arrays arrays(problems::make(name, nx, ny), grid.owned());
  const std::vector<double> guess = arrays.u;
  Measurement best{};
  for (int repeat = 0; repeat < repeats; ++repeat) {
    arrays.u = guess;
    const Measurement now = method(grid, arrays, {.reduction = reduction});
    if (repeat == 0 || now.set_up_s + now.solve_s < best.set_up_s + best.solve_s) best = now;
  }
  ExactSum squares;
  for (const double value : arrays.u) squares.add(value * value);
  const auto nodes = static_cast<double>(nx * ny);
  const double rms = std::sqrt(global_sum(grid.comm(), squares) / nodes);
  if (grid.rank() != 0) return;
  std::printf("| %s | %s | %s | %d | %.2f | %.2f | %.2f | %.1e | %.17g | %.1f |\n", label.c_str(),
              name.c_str(), size.c_str(), best.iterations, 1e3 * best.set_up_s, 1e3 * best.solve_s,
              1e3 * (best.set_up_s + best.solve_s), best.residual, rms, best.bytes / nodes);
  std::fflush(stdout);
}

/// `choose` turns each word of the first argument into a method.
inline int run_cases(int argc, char** argv, const char* choices,
                     const std::function<Method(const std::string&)>& choose) try {
  const MpiSession session;
  if (argc < 5)
    throw InputError(std::string("give ") + choices + " REPEATS all|PROBLEM[,PROBLEM...] N|NXxNY...");
  if (rank_of(MPI_COMM_WORLD) == 0)
    std::puts(
        "| Method | Problem | Nodes | Iterations | Set-up, ms | Solve, ms | Both, ms | Residual | RMS of u | "
        "Bytes a "
        "node |\n|---|---|---|--:|--:|--:|--:|--:|--:|--:|");
  const std::string list = argv[3];
  for (const std::string& name : list == "all" ? problems::names : split_at_commas(list))
    for (int size = 4; size < argc; ++size)
      for (const std::string& choice : split_at_commas(argv[1]))
        run_case(choice, choose(choice), name, argv[size], std::stoi(argv[2]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 2;
}

}  // namespace multigrain::multigrid::bench
