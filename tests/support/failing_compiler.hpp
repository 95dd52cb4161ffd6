#pragma once

#include <multigrain/core/error.hpp>

#include <atomic>

#include "common/solver/kernel_compiler.hpp"

namespace multigrain::test {

/// Stands in for NVRTC where there is no GPU to load its code on. It finds no kernel, and compiles none.
struct FailingCompiler : app::KernelCompiler {
  std::optional<std::string> find(const app::KernelSource& /*source*/) override {
    ++searches;
    return std::nullopt;
  }
  std::string compile(const app::KernelSource& /*source*/) override {
    ++compilations;
    throw Error("no compiler");
  }

  std::atomic<int> searches = 0, compilations = 0;
};

}  // namespace multigrain::test
