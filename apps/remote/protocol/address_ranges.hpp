// Both ends hand out parts of address ranges, and look addresses up in what they have handed out.
#pragma once

#include <sys/mman.h>

#include <iterator>
#include <map>

#include "remote/protocol/calls.hpp"

namespace multigrain::remote {

/// Takes the lowest range that fits. Ranges are as well aligned as the sizes and what was first given.
class FreeRanges {
 public:
  /// 0 if none fits.
  Word take(Word bytes) {
    for (auto range = free_.begin(); range != free_.end(); ++range) {
      const auto [first, length] = *range;
      if (length < bytes) continue;
      free_.erase(range);
      if (length > bytes) free_[first + bytes] = length - bytes;
      return first;
    }
    return 0;
  }

  void give(Word first, Word bytes) {
    auto next = free_.lower_bound(first);
    if (next != free_.end() && next->first == first + bytes) {
      bytes += next->second;
      next = free_.erase(next);
    }
    if (next != free_.begin() && std::prev(next)->first + std::prev(next)->second == first)
      std::prev(next)->second += bytes;
    else
      free_[first] = bytes;
  }

 private:
  std::map<Word, Word> free_;
};

/// The entry that holds all of `bytes` from `address` on, or null. Each has a member `bytes`.
template <class Entry>
const Entry* range_holding(const std::map<Word, Entry>& ranges, Word address, Word bytes) {
  const auto next = ranges.upper_bound(address);
  if (next == ranges.begin()) return nullptr;
  const auto& [first, entry] = *std::prev(next);
  return address - first <= entry.bytes && bytes <= entry.bytes - (address - first) ? &entry : nullptr;
}

/// From the first byte of some rows to their last; the largest word if that overflows.
inline Word extent_of(Word pitch, Word width, Word height) {
  Word extent = 0;
  if (height == 0) return 0;
  const bool overflows =
      __builtin_mul_overflow(pitch, height - 1, &extent) || __builtin_add_overflow(extent, width, &extent);
  return overflows ? ~Word{0} : extent;
}

constexpr Word rounded_up(Word bytes, Word unit) { return (bytes + unit - 1) / unit * unit; }

/// Keeps this process from putting anything at these addresses. False if something is there already.
inline bool reserve_addresses(Word first, Word bytes) {
  void* const wanted = from_word<void*>(first);
  void* const got = mmap(wanted, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (got != wanted && got != MAP_FAILED) munmap(got, bytes);
  return got == wanted;
}

}  // namespace multigrain::remote
