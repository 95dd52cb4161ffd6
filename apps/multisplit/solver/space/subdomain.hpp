// One rank's part of the grid: whole vertical columns, with the overlap around them.
#pragma once

#include <multigrain/halo/halo.hpp>

#include "multisplit/kernels/backend.hpp"
#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

/// The sizes of the blocks along x and y, and the ranks that get one, counting along x first.
struct Partition {
  std::array<std::vector<Index>, 2> blocks;
  std::vector<int> ranks;
};

/// The longer horizontal axis, along which unequal shares are cut.
inline int slab_axis(const Mesh& mesh) { return mesh.cells[0] > mesh.cells[1] ? 0 : 1; }

/// Equal weights give the process grid with the cheapest borders, unequal ones slabs along the longer axis.
/// A rank gets nothing if its weight is 0, or if the columns run out.
Partition partition(const Mesh& mesh, std::span<const double> weights);

/// An array with its memory.
struct Storage {
  Buffer<double> memory;
  Array array;

  operator const Array&() const { return array; }
  /// The same layout on another copy of the memory.
  [[nodiscard]] Array over(double* copy) const {
    Array view = array;
    view.data = copy + (array.data - memory.data());
    return view;
  }
};

/// Indices count from the first cell of the overlap.
class Subdomain {
 public:
  /// Collective over the ranks of the partition.
  Subdomain(MPI_Comm comm, const Case& problem, const Partition& blocks);
  /// The one in the middle, of a job that does not run.
  Subdomain(halo::Rehearsal& rehearsal, const Case& problem, const Partition& blocks);

  [[nodiscard]] const halo::Grid& grid() const { return grid_; }
  [[nodiscard]] MPI_Comm comm() const { return grid_.comm(); }
  [[nodiscard]] const Cells& owned() const { return owned_; }
  /// The owned cells and the overlap.
  [[nodiscard]] const Cells& solved() const { return solved_; }
  /// With halos and ghosts.
  [[nodiscard]] const Cells& stored() const { return stored_; }
  /// The global index of cell (0, 0, 0).
  [[nodiscard]] const CellIndex& origin() const { return origin_; }
  [[nodiscard]] CellIndex global(const std::array<int, 3>& cell) const {
    return {origin_[0] + cell[0], origin_[1] + cell[1], cell[2]};
  }
  /// The reverse.
  [[nodiscard]] std::array<int, 3> local(const CellIndex& cell) const {
    return {static_cast<int>(cell[0] - origin_[0]), static_cast<int>(cell[1] - origin_[1]),
            static_cast<int>(cell[2])};
  }
  [[nodiscard]] Index owned_cells() const { return Index{owned_.size(0)} * owned_.size(1) * owned_.size(2); }
  [[nodiscard]] bool owns(const CellIndex& cell) const {
    return owned_.holds(0, cell[0] - origin_[0]) && owned_.holds(1, cell[1] - origin_[1]);
  }
  /// The wider of the two axes'.
  [[nodiscard]] int overlap() const { return overlap_; }
  /// Around the owned cells along x or y; 0 if that axis has no exchange.
  [[nodiscard]] int halo_width(int axis) const { return width_[axis]; }
  [[nodiscard]] bool exchanges() const { return width_[0] + width_[1] > 0; }

  /// The cells of a coefficient with these bits of Varies, which has room for the high face of the last cell.
  [[nodiscard]] Cells extent(unsigned varies) const;
  /// Zeroed arrays. A vector holds the species of the stored cells.
  [[nodiscard]] Storage coefficient(Backend& backend, unsigned varies, int components = 1) const;
  [[nodiscard]] Storage vector(Backend& backend) const { return allocate(backend, stored_, species_); }
  /// That many entries of a matrix for each solved cell.
  [[nodiscard]] Storage blocks(Backend& backend, int entries) const {
    return allocate(backend, solved_, entries);
  }
  [[nodiscard]] double block_bytes(int entries) const { return sizeof(double) * elements(solved_, entries); }
  [[nodiscard]] double coefficient_bytes(unsigned varies, int components = 1) const {
    return sizeof(double) * elements(extent(varies), components);
  }
  [[nodiscard]] double vector_bytes() const { return sizeof(double) * elements(stored_, species_); }

  [[nodiscard]] halo::Field view(const Array& vector) const;

  // The owned values of a vector on the host, in the order (species, z, y, x) of files.
  [[nodiscard]] std::vector<double> download(Backend& backend, const Storage& vector) const;
  void upload(Backend& backend, std::span<const double> values, const Storage& vector) const;
  /// The global indices of the cell at a position of that order.
  [[nodiscard]] CellIndex cell_at(Index position) const;

 private:
  Subdomain(halo::Grid grid, const Case& problem);
  [[nodiscard]] Index elements(const Cells& cells, int components) const;
  [[nodiscard]] Storage allocate(Backend& backend, const Cells& cells, int components) const;
  template <bool writes, class Visit>
  void each_owned_row(Backend& backend, const Storage& vector, Visit visit) const;

  halo::Grid grid_;
  int species_;
  std::array<int, 2> width_{};  ///< Of the halo; 0 on an axis with no exchange.
  CellIndex origin_{};
  Cells owned_, solved_, stored_;
  int overlap_ = 0;
  Index pitch_ = 0;
  mutable Index allocations_ = 0;
};

}  // namespace multigrain::multisplit
