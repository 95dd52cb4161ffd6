#pragma once

#include "boundary/fill.hpp"
#include "packing/packer.hpp"

namespace multigrain::halo::detail {

/// Fills the halo cells that need no other rank: those whose sources this rank owns, and those that a value
/// or a function gives.
class LocalPacker {
 public:
  LocalPacker() = default;
  LocalPacker(const Plan& plan, Queue* queue);

  /// Calls the fills' functions, for the next run. Passes on what they throw.
  void evaluate() {
    if (!tables_.empty()) packer_.wait_for_device();  // It may still be reading the last results.
    for (Table& table : tables_) tabulate(table);
  }

  [[nodiscard]] bool uses_host() const { return packer_.uses_host(); }
  void run_on_host(Addresses fields) const { packer_.run_on_host(fields); }
  void launch_on_device(Addresses fields) { packer_.launch_on_device(fields); }

 private:
  /// A function's results on one region, as a part of a message to this rank itself.
  struct Table {
    CellSource source;
    Region region;
    AxisOrder order;  ///< A long axis first, since the function runs along it.
    Index element_bytes;
    std::vector<Index> offsets;  ///< By component.
  };
  void tabulate(Table& table);

  std::vector<Table> tables_;
  std::vector<Buffer<std::byte>> buffers_;
  std::byte* results_ = nullptr;
  Packer packer_;
};

}  // namespace multigrain::halo::detail
