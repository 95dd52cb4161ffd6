#include "common/program/program.hpp"
#include "pricer/cli/program.hpp"

int main(int argc, char** argv) {
  return multigrain::app::run_program(argc, argv, multigrain::pricer::make_program());
}
