// An array whose right contents are known for every byte, worked out without the library's layouts or plans.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/halo/halo.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace multigrain::halo {

/// A side's fill. The specimen makes up the values.
struct Wall {
  Fill::Kind kind = Fill::Kind::none;
  std::uint64_t flips = 0;  ///< A bit for each number of a cell.
};

/// A specimen's memory on a device that is not CUDA's.
class ForeignArray {
 public:
  virtual ~ForeignArray() = default;
  virtual void upload(std::span<const std::byte> bytes) = 0;
  virtual void download(std::span<std::byte> bytes) = 0;
  /// Of the array that begins `offset` elements into the memory.
  virtual Field view(const Grid& grid, const FieldOptions& options, Index offset) = 0;
};
using ForeignArrays = std::function<std::unique_ptr<ForeignArray>(std::size_t bytes)>;

struct SpecimenOptions {
  FieldOptions field;
  int element_bytes = 8;
  Triple padding{};  ///< Unused elements after each cell, row and plane, in memory order.
  int salt = 0;      ///< Tells the fields of one exchange apart.
  Memory memory = Memory::host;
  std::array<std::array<Wall, 2>, 3> walls{};
  ForeignArrays foreign{};
};

class Specimen {
 public:
  explicit Specimen(const Grid& grid, const SpecimenOptions& options = {});

  [[nodiscard]] Field field();
  [[nodiscard]] std::byte* data();
  [[nodiscard]] std::size_t bytes() const { return host_.size() - 2 * guard_bytes_; }

  /// Owned values become a function of their global index and `version`. All other bytes become this rank's
  /// own noise.
  void fill(Index version);
  /// The same, but only for the owned values.
  void update(Index version);

  /// "" if the halo holds the owners' values and all else is as fill() left it; else the first fault.
  [[nodiscard]] std::string fault(bool corners = true);
  /// The same, where each rank's values are of its own version; 0 stands for none.
  [[nodiscard]] std::string fault(const std::vector<Index>& versions, bool corners = true);

  /// Every value, in the halo too, becomes a function of the rank, its place and `version`.
  void deposit(Index version);
  /// "" if a reverse exchange has added those in its stated order, and changed nothing else.
  [[nodiscard]] std::string fault_of_sums(bool corners);

 private:
  using Cell = std::vector<std::byte>;  ///< With all components.

  struct Point {
    Triple local;
    Triple source;  ///< The global cell that it shows, or a wall's argument.
    int wall = -1;  ///< 2 * axis + side, if a value or a function gives it.
    std::uint64_t flips = 0;
    int owner = -1;        ///< Of the source. -1 beyond a side without a fill.
    int axes_outside = 0;  ///< On how many axes it lies in the halo.
    bool owned = true;
  };
  [[nodiscard]] Index faces(int axis) const;
  [[nodiscard]] Box stored_by(int rank) const;
  [[nodiscard]] std::vector<Point> points_of(int rank) const;
  [[nodiscard]] Point locate(int rank, const Triple& local) const;
  [[nodiscard]] bool follow_walls(Point& point) const;
  [[nodiscard]] Fill fill_of(int wall) const;

  [[nodiscard]] std::size_t offset_of(const Triple& local, Index component) const;
  [[nodiscard]] Cell read(const std::vector<std::byte>& bytes, const Triple& local) const;
  void write(std::vector<std::byte>& bytes, const Triple& local, const Cell& cell) const;
  [[nodiscard]] Cell right_value(const Point& point, Index version) const;
  [[nodiscard]] std::vector<std::byte> deposits() const;
  [[nodiscard]] std::vector<std::byte> noise() const;
  [[nodiscard]] std::string difference_from(const std::vector<std::byte>& expected);
  void upload();
  void download();

  Grid grid_;
  SpecimenOptions options_;
  std::size_t guard_bytes_;
  Triple strides_{};
  Index component_stride_ = 0;
  Box stored_;
  std::vector<Point> points_;
  std::vector<std::byte> host_;
  Buffer<std::byte> device_;
  std::unique_ptr<ForeignArray> foreign_;
  std::shared_ptr<Index> version_ = std::make_shared<Index>();  ///< The walls' functions read it too.
};

}  // namespace multigrain::halo
