// The list of kernels, from which each device makes its own.
#pragma once

#include <variant>

#include "kernels/assembly.hpp"
#include "kernels/coarsening.hpp"
#include "kernels/cycle.hpp"
#include "kernels/krylov.hpp"

namespace multigrain::multigrid::detail {

/// Those that the CPU compiles for each instruction set.
using VectorKernel =
    std::variant<Descend<5>, Descend<9>, Ascend<5>, Ascend<9>, FindResidual<false>, FindResidual<true>,
                 FindProducts, Advance, Survey, Assemble, Classify, InvertDiagonal, ShareEdges<5>,
                 ShareEdges<9>, ShareCentres<5>, ShareCentres<9>>;

/// Those whose writes are scattered, and which gain nothing from it.
using ScalarKernel = std::variant<SolveCoarsest, CopyNodes<double, double>, CopyNodes<float, float>,
                                  CopyNodes<std::uint8_t, float>, Galerkin<5, 1, 1>, Galerkin<5, 1, 0>,
                                  Galerkin<5, 0, 1>, Galerkin<9, 1, 1>, Galerkin<9, 1, 0>, Galerkin<9, 0, 1>>;

}  // namespace multigrain::multigrid::detail
