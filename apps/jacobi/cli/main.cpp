#include "common/program/program.hpp"
#include "jacobi/cli/program.hpp"

int main(int argc, char** argv) {
  return multigrain::app::run_program(argc, argv, multigrain::jacobi::make_program());
}
