// Runs the project's programs as a user would. For tests that have not started MPI themselves.
#pragma once

#include <string>
#include <vector>

namespace multigrain::test {

struct Outcome {
  int status = 0;  ///< 124 if the command was stopped for taking too long.
  std::string out;
  std::string err;
};

/// No shell reads the words.
Outcome run(const std::vector<std::string>& command, int timeout_s = 120);

/// The path of a program that was built beside this test.
std::string program(const std::string& name);

/// `command` under mpiexec on `ranks` ranks, or as it is if `ranks` is 0.
std::vector<std::string> on_ranks(int ranks, const std::vector<std::string>& command);

/// The launcher is that of Open MPI 4.
bool launcher_is_open_mpi_4();

/// How often `word` stands in `text`.
int occurrences(const std::string& text, const std::string& word);

}  // namespace multigrain::test
