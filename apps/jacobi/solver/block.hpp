// One rank's arrays, in host or device memory: the copies of its part of the field, and its fixed nodes.
#pragma once

#include "jacobi/solver/storage/coefficients.hpp"
#include "jacobi/solver/storage/encoding.hpp"

namespace multigrain::jacobi {

/// What a rank found among the nodes that it owns.
struct NodeCounts {
  Index free_nodes = 0;
  std::vector<Index> electrode_nodes;
  Conflicts conflicts;
};

/// Other potentials for the same plate.
struct Excitation {
  std::vector<double> potentials;  ///< Of its terminals.
  double offset = 0;               ///< See Encoding.
  bool charged = true;             ///< Whether its charge densities count.
};

class Block {
 public:
  /// Sets every copy to the start: the fixed potentials, and `offset` between them.
  Block(Rasterizer rasterizer, const BlockShape& shape, double offset, Device device,
        gpu::StreamHandle stream);

  /// Goes back to the start, with other potentials in the same unit.
  void excite(const Excitation& excitation);
  /// Puts the owned free nodes of such a field back to the start. Only for multigrid, or a weighted plate.
  void rewind(double* field) const;
  /// Multigrid's block has no array for the charge. This puts it at the free nodes of a field that is at its
  /// start, until rewind().
  void lay_out_charge();
  /// As Coefficients::drop_weights().
  void drop_weights() { coefficients_.drop_weights(); }

  [[nodiscard]] const Plate& plate() const { return rasterizer_.plate(); }
  [[nodiscard]] const Rasterizer& rasterizer() const { return rasterizer_; }
  [[nodiscard]] const BlockShape& shape() const { return shape_; }
  [[nodiscard]] const Encoding& encoding() const { return encoding_; }
  [[nodiscard]] const NodeCounts& counts() const { return counts_; }
  [[nodiscard]] bool charged() const { return charged_; }
  [[nodiscard]] Domain domain() const;

  /// The field now (age 0), or one sweep ago (age 1, if accelerated).
  [[nodiscard]] void* field(int age) const { return copies_[2 * age + current_].data(); }
  /// Where a pass writes it.
  [[nodiscard]] void* next_field(int age) const { return copies_[2 * age + 1 - current_].data(); }
  void swap() { current_ = 1 - current_; }
  /// Multigrid's age 1, at the first owned node. Only a checkpoint needs it, so it has no array of its own:
  /// each row takes the place of the field's owned nodes, at twice the pitch.
  [[nodiscard]] float* direction() const;

  /// A new array with the field's layout, in the block's kind of memory.
  template <class T>
  [[nodiscard]] Buffer<T> zeros() const {
    Buffer<T> array(shape_.elements(), memory_);
    clear(reinterpret_cast<std::byte*>(array.data()), array.bytes());
    return array;
  }

  /// The field with a halo of `width` where the plate is cut, for an exchange.
  [[nodiscard]] halo::Field view(int age, const halo::Grid& grid, Index width) const;

  /// The values as they are stored, row after row. `area` has at most band_rows() + 2 rows.
  void save(int age, const Rect& area, double* values) const;
  void restore(int age, const Rect& area, const double* values);

 private:
  enum class FreeNodes { at_the_start, hold_their_charge };

  /// The first byte of a field's stored row.
  [[nodiscard]] std::byte* stored_row(int age, Index y) const;
  /// Calls `visit(stored, n)` for the n-th node of `area`, in host memory. That is `staging_` for a GPU.
  template <class Visit>
  void visit_on_host(int age, const Rect& area, Visit visit) const;
  void clear(std::byte* array, Index bytes) const;
  void fill(std::span<std::uint8_t> bits, FreeNodes free_nodes = FreeNodes::at_the_start);
  void fill_row(Index stored_row, std::span<Label> labels, std::byte* values, std::uint8_t* bits,
                NodeCounts& counts) const;
  [[nodiscard]] Buffer<std::uint8_t> to_own_memory(Buffer<std::uint8_t> host) const;

  Rasterizer rasterizer_;
  BlockShape shape_;
  Encoding encoding_;
  Memory memory_;
  gpu::StreamHandle stream_;
  std::vector<Buffer<std::byte>> copies_;
  int current_ = 0;
  Coefficients coefficients_;
  bool charged_;
  Buffer<std::uint8_t> fixed_bits_, patches_;
  Buffer<std::byte> staging_;  ///< A band of rows on its way to or from the GPU.
  NodeCounts counts_;
};

}  // namespace multigrain::jacobi
