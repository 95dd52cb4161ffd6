// Strided copies: the one operation behind packing, unpacking, fills and a rank's exchange with itself.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "numbers/arithmetic.hpp"

namespace multigrain::halo::detail {

/// One end of a copy, in bytes. It lies in a buffer, or in a field if `buffer` is null. The field's address
/// is looked up at each run, so that rebinding changes no plan.
struct CopyEnd {
  std::byte* buffer = nullptr;
  Index offset = 0;
  Index strides[3]{};

  [[nodiscard]] MULTIGRAIN_INLINE std::byte* first(std::byte* field) const {
    return (buffer != nullptr ? buffer : field) + offset;
  }
};

/// counts[0] x counts[1] x counts[2] runs of adjacent bytes. Index 0 is the fastest.
struct Copy {
  int field = 0;
  CopyEnd from;
  CopyEnd to;
  Index run_bytes = 0;
  Index counts[3]{1, 1, 1};
  Operation operation = Operation::copy;
  Word word = Word::int8;
  /// Copies run wave by wave. Those of one wave write different bytes, and may run at once.
  int wave = 0;
  std::uint64_t constant = 0;  ///< Its first bytes are the word that `set` writes.

  [[nodiscard]] MULTIGRAIN_INLINE Index runs() const { return counts[0] * counts[1] * counts[2]; }
  [[nodiscard]] MULTIGRAIN_INLINE Index bytes() const { return run_bytes * runs(); }
};

/// The same copy in the longest runs and the fewest loops.
Copy simplified(const Copy& copy);

/// The first cell of each field's array.
using Addresses = std::span<std::byte* const>;

/// Copies that the host makes, on up to `most_threads` OpenMP threads if they are long enough to gain.
class HostCopies {
 public:
  HostCopies() = default;
  HostCopies(const std::vector<Copy>& copies, int most_threads);

  [[nodiscard]] bool empty() const { return copies_.empty(); }
  void run(Addresses fields) const;

 private:
  std::vector<Copy> copies_;
  std::vector<Index> wave_bounds_{0};  ///< Where each wave begins, and where the last ends.
  int threads_ = 1;
};

}  // namespace multigrain::halo::detail
