#include "common/program/program.hpp"
#include "multisplit/cli/program.hpp"

int main(int argc, char** argv) {
  return multigrain::app::run_program(argc, argv, multigrain::multisplit::make_program());
}
