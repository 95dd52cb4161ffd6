// A client's memory on the current GPU, at addresses inside its window.
#pragma once

#include "remote/protocol/address_ranges.hpp"

namespace multigrain::remote {

/// cudaMalloc cannot be told where to allocate, so this maps memory itself, with the driver's virtual memory
/// calls. Small blocks share pages. Members throw Failure.
class DeviceMemory {
 public:
  DeviceMemory(int ordinal, Word window);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  Word allocate(Word bytes);
  /// No work may use it any more.
  void free(Word address);

  // The variables of loaded code lie where the driver has put them.
  void add_variable(Word address, Word bytes) { variables_[address] = {bytes}; }
  void remove_variable(Word address) { variables_.erase(address); }

  [[nodiscard]] bool holds(Word address, Word bytes) const;
  /// Also true for the gaps between blocks, which the GPU cannot reach or which are the client's anyway.
  [[nodiscard]] bool is_on_gpu(Word address) const;

 private:
  struct Block {
    Word bytes;
  };

  Word map(Word bytes);
  [[nodiscard]] bool shares_a_page(Word bytes) const { return bytes <= page_bytes_ / 2; }

  int ordinal_;
  Word window_;
  Word page_bytes_ = 0;
  FreeRanges unmapped_, in_shared_pages_;
  std::map<Word, Block> blocks_, variables_, mappings_;
};

}  // namespace multigrain::remote
