// Prints a hash of the bits of some solutions, for programs_test.cpp.
#include <bit>
#include <iostream>

#include "problems.hpp"

int main() {
  using namespace multigrain;
  const MpiSession session;
  const halo::Grid grid(MPI_COMM_SELF, {.cells = {450, 333}});
  for (const char* name : {"microstrip", "tall", "lakes"}) {
    multigrid::problems::Arrays arrays(multigrid::problems::make(name, 450, 333), grid.owned());
    multigrid::Solver(grid, arrays.matrix())
        .solve({arrays.u.data()}, {arrays.f.data()}, {.max_iterations = 3});
    std::uint64_t hash = 0;
    for (const double value : arrays.u) hash = hash * 1000003 + std::bit_cast<std::uint64_t>(value);
    std::cout << name << ' ' << hash << '\n';
  }
}
