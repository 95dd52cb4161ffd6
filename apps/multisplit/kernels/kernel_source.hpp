// A sweeping kernel with a case's rate laws and its factors' pattern written out, for NVRTC.
#pragma once

#include "common/solver/kernel_compiler.hpp"
#include "multisplit/kernels/backend.hpp"

namespace multigrain::multisplit {

inline constexpr const char* case_kernel_name = "sweep_for_case";

struct CaseSource {
  app::KernelSource source;
  double compile_s = 0;  ///< A rough guess.
};

/// The kernel takes the same arguments as the general one, and gives the same bits. Numbers stay out of the
/// text, so cases that differ only in them share it. `backend` holds the program, and a block needs `shared`
/// doubles. Nothing if there is nothing to write out, or far too much.
std::optional<CaseSource> source_of_kernel(Backend& backend, const Kernel& kernel, int shared,
                                           int architecture);

}  // namespace multigrain::multisplit
