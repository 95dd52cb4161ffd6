#include "multisplit/kernels/case_kernels.hpp"

#include <multigrain/core/error.hpp>

#include <algorithm>
#include <utility>

namespace multigrain::multisplit {

template <class Work>
void CaseKernels::attempt(Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (when_ == Compiling::always) throw;
    trouble_ = error.what();
  }
}

void CaseKernels::add(std::size_t type, CaseSource source) {
  attempt([&] {
    if (const auto kept = compiler_->find(source.source)) {
      entries_[type].kernel.emplace(*kept, case_kernel_name);
      return;
    }
    longest_compile_s_ = std::max(longest_compile_s_, source.compile_s);
    entries_[type].wanted = std::move(source);
  });
}

void CaseKernels::consider(double elapsed_s, double remaining_s) {
  const bool waits = when_ == Compiling::always;
  if (waits || (elapsed_s >= longest_compile_s_ && remaining_s >= 2 * longest_compile_s_)) {
    for (Entry& entry : entries_) {
      if (!entry.wanted) continue;
      entry.compiling =
          std::async(std::launch::async, &app::KernelCompiler::compile, compiler_, entry.wanted->source);
      entry.wanted.reset();
    }
  }
  for (Entry& entry : entries_) {
    if (!entry.compiling.valid()) continue;
    if (waits || entry.compiling.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      attempt([&] { entry.kernel.emplace(entry.compiling.get(), case_kernel_name); });
  }
}

void CaseKernels::finish() {
  for (Entry& entry : entries_) {
    if (entry.compiling.valid()) attempt([&] { entry.compiling.get(); });
  }
}

int CaseKernels::loaded() const {
  return static_cast<int>(
      std::ranges::count_if(entries_, [](const Entry& entry) { return entry.kernel.has_value(); }));
}

}  // namespace multigrain::multisplit
