#pragma once

namespace multigrain::test {

/// Runs the selected tests and returns the exit status. Ranks other than 0 print their failures only.
int run_tests(int argc, char** argv, int rank);

/// Tells CTest, through its output, that every selected test was skipped. Call it only if no rank failed.
void announce_if_all_skipped();

}  // namespace multigrain::test
