#include "support/report.hpp"

int main(int argc, char** argv) {
  const int status = multigrain::test::run_tests(argc, argv, 0);
  if (status == 0) multigrain::test::announce_if_all_skipped();
  return status;
}
