// Decides when a job gets a kernel that is compiled for its shape. The result has the same bits either way.
#pragma once

#include <future>
#include <map>

#include "common/solver/loaded_kernel.hpp"
#include "pricer/engine/shaped_source.hpp"

namespace multigrain::pricer {

enum class Compiling {
  /// A kernel that the compiler has kept is used. Another is compiled in the background, if the job will last
  /// well beyond that.
  automatic,
  always,  ///< Before the job starts, however short it is. A failure ends the run.
  never,
};

/// For one GPU.
class ShapedKernels {
 public:
  ShapedKernels(std::shared_ptr<app::KernelCompiler> compiler, Compiling when)
      : compiler_(std::move(compiler)), when_(when) {}

  /// The job must live until the next call.
  void begin(const Job& job, int architecture);
  /// Null as long as there is none. `asset_steps` of the job are still to come.
  const app::LoadedKernel* kernel(double asset_steps);
  /// For that kernel.
  [[nodiscard]] std::span<std::byte> own_tables() { return own_tables_; }
  /// Hears how long the rest of the job would take without one.
  void consider(double remaining_s);
  /// Waits for those that are still being compiled.
  void finish();

  /// How many have been loaded.
  [[nodiscard]] int loaded() const { return loaded_; }
  /// Why a job that should have had one did not, if any.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Entry {
    app::KernelSource source;
    double compile_s;
    std::future<std::string> compiling = {};
    std::optional<app::LoadedKernel> kernel = {};
  };

  Entry* look_up();
  void load(Entry& entry, const std::string& machine_code);

  std::shared_ptr<app::KernelCompiler> compiler_;
  Compiling when_;
  std::map<std::string, Entry> entries_;  ///< By their text.
  const Job* job_ = nullptr;              ///< Until it has been looked up.
  int architecture_ = 0;
  Entry* entry_ = nullptr;
  std::vector<std::byte> own_tables_;
  int loaded_ = 0;
  std::string trouble_;
};

}  // namespace multigrain::pricer
