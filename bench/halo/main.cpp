// Times the halo exchange beside hand-written MPI and PETSc's DMDA, on the same arrays, and prints a table.
//   mpirun -np 2 --bind-to core bench-halo
#include <omp.h>
#include <multigrain/core/buffer.hpp>
#include <multigrain/halo/halo.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "../median.hpp"
#include "problem.hpp"

namespace multigrain::bench {
namespace {

/// Methods that do the same thing in different ways. The table shows the best of each group.
enum class Group { hand, dmda, petsc, through_mpi, shared_memory, one_by_one };

struct Method {
  Group group;
  HaloUpdate run;
  int repeats = 1;
  std::vector<double> times_s;
};

/// Calls visit(value, right value, number of axes on which the cell is in the halo).
template <class Visit>
void for_each_value(const Problem& problem, const Visit& visit) {
  const halo::Grid& grid = problem.grid;
  std::array<std::vector<Index>, 3> labels;
  std::array<std::vector<int>, 3> outside;
  for (int axis = 0; axis < 3; ++axis)
    for (Index n = 0; n < problem.extent[axis]; ++n) {
      labels[axis].push_back((grid.owned().begin[axis] + n - 1 + grid.cells(axis)) % grid.cells(axis)
                             << (15 * axis));
      outside[axis].push_back(axis < grid.dimensions() && (n == 0 || n == problem.extent[axis] - 1) ? 1 : 0);
    }
  for (Index array = 0; array < std::ssize(problem.arrays); ++array) {
    double* value = problem.arrays[array];
    for (Index k = 0; k < problem.extent[2]; ++k)
      for (Index j = 0; j < problem.extent[1]; ++j)
        for (Index i = 0; i < problem.extent[0]; ++i)
          for (int c = 0; c < problem.components; ++c)
            visit(*value++, static_cast<double>(8 * (labels[0][i] + labels[1][j] + labels[2][k]) + array + c),
                  outside[0][i] + outside[1][j] + outside[2][k]);
  }
}

void check_answer(const Problem& problem, const HaloUpdate& run) {
  for_each_value(problem,
                 [](double& value, double right, int outside) { value = outside == 0 ? right : -1; });
  run();
  for_each_value(problem, [](double value, double right, int outside) {
    if (outside < 2 && value != right) throw Error("a method left a wrong halo");
  });
}

HaloUpdate with_library(const Problem& problem, const halo::ExchangeOptions& options,
                        std::size_t arrays_at_once) {
  auto exchanges = std::make_shared<std::vector<halo::Exchange>>();
  std::vector<halo::Field> fields;
  for (double* array : problem.arrays) {
    fields.push_back(problem.components == 1
                         ? halo::view(array, problem.grid)
                         : halo::view(reinterpret_cast<std::array<double, 8>*>(array), problem.grid));
    if (fields.size() == arrays_at_once)
      exchanges->emplace_back(problem.grid, std::exchange(fields, {}), options);
  }
  return [exchanges] {
    for (halo::Exchange& exchange : *exchanges) exchange.run();
  };
}

std::vector<Method> methods_for(const Problem& problem) {
  std::vector<Method> methods{{Group::hand, packed_by_hand(problem)},
                              {Group::hand, datatypes_by_hand(problem)}};
  if constexpr (MULTIGRAIN_HAS_PETSC) {
    methods.push_back({Group::dmda, petsc_dmda(problem)});
    methods.push_back({Group::petsc, petsc_ghosts_only(problem)});
  }
  for (const auto variant : {halo::Variant::sync, halo::Variant::async, halo::Variant::persistent})
    for (const auto transport : {halo::Transport::direct, halo::Transport::ipc}) {
      const halo::ExchangeOptions options{.variant = variant, .transport = transport, .corners = false};
      methods.push_back({transport == halo::Transport::ipc ? Group::shared_memory : Group::through_mpi,
                         with_library(problem, options, problem.arrays.size())});
      if (problem.arrays.size() > 1)
        methods.push_back({Group::one_by_one, with_library(problem, options, 1)});
    }
  return methods;
}

double burst_s(const Method& method) {
  method.run();
  barrier(MPI_COMM_WORLD);
  const double start_s = MPI_Wtime();
  for (int i = 0; i < method.repeats; ++i) method.run();
  return global_max(MPI_COMM_WORLD, (MPI_Wtime() - start_s) / method.repeats);
}

/// The methods take turns, so that a slow spell of the machine hits all alike. Each scores its median.
std::map<Group, double> best_times_us(const Problem& problem) {
  constexpr int rounds = 15;
  std::vector<Method> methods = methods_for(problem);
  for (Method& method : methods) {
    check_answer(problem, method.run);
    method.repeats = static_cast<int>(std::clamp(2e-3 / burst_s(method), 1.0, 1000.0));
  }
  for (int round = 0; round < rounds; ++round)
    for (Method& method : methods) method.times_s.push_back(burst_s(method));
  std::map<Group, double> best{
      {Group::dmda, std::nan("")}, {Group::petsc, std::nan("")}, {Group::one_by_one, std::nan("")}};
  for (const Method& method : methods) {
    const double median_us = 1e6 * median(method.times_s);
    double& time_us = best.try_emplace(method.group, median_us).first->second;
    time_us = std::fmin(time_us, median_us);
  }
  return best;
}

void run_case(int dimensions, Index side, int arrays, int components) {
  std::array<int, 3> ranks{};
  check_mpi(MPI_Dims_create(size_of(MPI_COMM_WORLD), dimensions, ranks.data()), "MPI_Dims_create");
  std::reverse(ranks.begin(), ranks.begin() + dimensions);
  const Index depth = dimensions == 3 ? side : 0;
  Problem problem{.grid = {MPI_COMM_WORLD,
                           {.cells = {side * ranks[0], side * ranks[1], depth * ranks[2]},
                            .periodic = {true, true, true},
                            .ranks = ranks}},
                  .extent = {side + 2, side + 2, dimensions == 3 ? side + 2 : 1},
                  .components = components};
  std::vector<Buffer<double>> storage;
  for (int n = 0; n < arrays; ++n) {
    const Buffer<double>& array = storage.emplace_back(halo::Box{.end = problem.extent}.cells() * components);
    std::fill_n(array.data(), array.size(), 1.0);
    problem.arrays.push_back(array.data());
  }
  auto us = best_times_us(problem);
  const double best = std::min(us[Group::through_mpi], us[Group::shared_memory]);
  if (problem.grid.rank() > 0) return;
  std::printf("| %ld^%d | %s | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f |\n", side, dimensions,
              arrays > 1       ? "8 arrays"
              : components > 1 ? "8 interleaved"
                               : "1",
              us[Group::hand], us[Group::dmda], us[Group::petsc], us[Group::through_mpi],
              us[Group::shared_memory], us[Group::hand] / best,
              std::min(us[Group::dmda], us[Group::petsc]) / best, us[Group::one_by_one] / best);
  std::fflush(stdout);
}

}  // namespace
}  // namespace multigrain::bench

int main() {
  using namespace multigrain;
  const MpiSession session;
#if MULTIGRAIN_HAS_PETSC
  const bench::PetscSession petsc;
#endif
  omp_set_num_threads(1);  // as the baselines have
  if (rank_of(MPI_COMM_WORLD) == 0)
    std::puts(
        "| Block | Fields | Hand-written, us | DMDA, us | PetscSF, us | direct, us | ipc, us | Hand / best | "
        "PETSc / best | "
        "8 exchanges / best |\n|---|---|---|---|---|---|---|---|---|---|");
  for (const auto& [dimensions, side] : {std::pair{2, 32}, {2, 2048}, {3, 8}, {3, 128}})
    for (const auto& [arrays, components] : {std::pair{1, 1}, {8, 1}, {1, 8}})
      bench::run_case(dimensions, side, arrays, components);
}
