// Decides when a case gets GPU kernels that are compiled for its rate laws. The bits are the same either way.
#pragma once

#include <future>

#include "common/solver/loaded_kernel.hpp"
#include "multisplit/kernels/kernel_source.hpp"

namespace multigrain::multisplit {

enum class Compiling {
  /// Kernels that the compiler has kept are used. Others are compiled in the background, once the solve has
  /// lasted as long as that takes and will last well beyond it.
  automatic,
  always,  ///< Before the solve, however short it is. A failure ends the run.
  never,
};

/// For the current GPU.
class CaseKernels {
 public:
  /// Without a compiler there are none.
  CaseKernels(std::shared_ptr<app::KernelCompiler> compiler, Compiling when)
      : compiler_(std::move(compiler)), when_(compiler_ ? when : Compiling::never) {}

  [[nodiscard]] bool is_wanted() const { return when_ != Compiling::never; }
  /// `type` is an index of Kernel.
  void add(std::size_t type, CaseSource source);
  /// Null as long as there is none.
  [[nodiscard]] const app::LoadedKernel* find(std::size_t type) const {
    return entries_[type].kernel ? &*entries_[type].kernel : nullptr;
  }

  /// Hears how long the solve has lasted and how long it may yet last, and takes up the kernels that are
  /// ready. Call it before the solve, too.
  void consider(double elapsed_s, double remaining_s);

  /// Waits for those that are still being compiled, so that they are kept.
  void finish();

  [[nodiscard]] int loaded() const;
  /// Why a case that should have had them did not, if so.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Entry {
    std::optional<CaseSource> wanted;  ///< Until its compilation begins.
    std::future<std::string> compiling;
    std::optional<app::LoadedKernel> kernel;
  };

  template <class Work>
  void attempt(Work work);

  std::shared_ptr<app::KernelCompiler> compiler_;
  Compiling when_;
  std::array<Entry, std::variant_size_v<Kernel>> entries_;
  double longest_compile_s_ = 0;
  std::string trouble_;
};

}  // namespace multigrain::multisplit
