#include "pricer/engine/shaped_kernels.hpp"

#include <utility>

namespace multigrain::pricer {
namespace {
/// A shorter job is over before a kernel is found and loaded.
constexpr double least_asset_steps_to_look = 1e8;
}  // namespace

void ShapedKernels::begin(const Job& job, int architecture) {
  job_ = when_ == Compiling::never ? nullptr : &job;
  architecture_ = architecture;
  entry_ = nullptr;
}

const app::LoadedKernel* ShapedKernels::kernel(double asset_steps) {
  try {
    if (job_ != nullptr && (when_ == Compiling::always || asset_steps >= least_asset_steps_to_look))
      entry_ = look_up();
    if (entry_ == nullptr) return nullptr;
    std::future<std::string>& compiling = entry_->compiling;
    if (compiling.valid() && compiling.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      load(*entry_, compiling.get());
  } catch (const Error& error) {
    if (when_ == Compiling::always) throw;
    trouble_ = error.what();
  }
  return entry_ != nullptr && entry_->kernel ? &*entry_->kernel : nullptr;
}

void ShapedKernels::consider(double remaining_s) {
  if (entry_ == nullptr || entry_->kernel || entry_->compiling.valid() || !trouble_.empty() ||
      remaining_s < 1.5 * entry_->compile_s)
    return;
  entry_->compiling =
      std::async(std::launch::async, &app::KernelCompiler::compile, compiler_, entry_->source);
}

void ShapedKernels::finish() {
  for (auto& [text, entry] : entries_) {
    try {
      if (entry.compiling.valid()) entry.compiling.get();
    } catch (const Error& error) {
      trouble_ = error.what();
    }
  }
}

ShapedKernels::Entry* ShapedKernels::look_up() {
  std::optional<ShapedSource> shaped = shaped_source(*std::exchange(job_, nullptr), architecture_);
  if (!shaped) return nullptr;
  own_tables_ = std::move(shaped->own_tables);
  const auto [place, is_new] =
      entries_.try_emplace(shaped->source.text, Entry{shaped->source, shaped->compile_s});
  Entry& entry = place->second;
  if (!is_new) return &entry;
  if (const auto kept = compiler_->find(shaped->source)) {
    load(entry, *kept);
  } else if (when_ == Compiling::always) {
    load(entry, compiler_->compile(shaped->source));
  }
  return &entry;
}

void ShapedKernels::load(Entry& entry, const std::string& machine_code) {
  entry.kernel.emplace(machine_code, shaped_kernel_name);
  ++loaded_;
}

}  // namespace multigrain::pricer
