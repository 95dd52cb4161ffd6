// Plain serial sweeps over a whole plate, and a way to compare the solver with them.
#pragma once

#include <vector>

#include "jacobi/solver/solver.hpp"

namespace multigrain::jacobi {

inline app::Observer silent;

inline constexpr std::array every_kernel{Kernel{true, false}, Kernel{false, false}, Kernel{true, true},
                                         Kernel{false, true}, Kernel{.multigrid = true}};

/// `options`, with the kernel's precision and method.
Options with(const Kernel& kernel, Options options = {});

/// Collective.
void sweep(Relaxation& field, Index sweeps);

/// With every kind of edge, region and shape, and a floating electrode.
Plate mixed_plate(Index nx, Index ny);

/// Row after row.
std::vector<Label> all_labels(const Plate& plate);

/// The potentials, row after row, after that many sweeps in the kernel's precision and method.
std::vector<double> serial_sweeps(const Plate& plate, const Kernel& kernel, Index sweeps);

/// The exact discrete solution, by elimination in extended precision. For small plates.
std::vector<double> exact_solution(const Plate& plate);

/// Collective. The largest difference between the field and `expected`.
double distance(Relaxation& field, const std::vector<double>& expected);

}  // namespace multigrain::jacobi
