// An array whose right contents are known for every byte, worked out without the library's layouts or plans.
#pragma once

#include <multigrain/core/buffer.hpp>
#include <multigrain/halo/halo.hpp>

#include <string>
#include <vector>

namespace multigrain::halo {

struct SpecimenOptions {
  FieldOptions field;
  int element_bytes = 8;
  Triple padding{};  ///< Unused elements after each cell, row and plane, in memory order.
  int salt = 0;      ///< Tells the fields of one exchange apart.
  Memory memory = Memory::host;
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

 private:
  struct Point {
    Triple local;
    Triple global;  ///< Wrapped into the grid.
    std::size_t offset_bytes;
    int owner;         ///< -1 beyond a non-periodic edge.
    int axes_outside;  ///< On how many axes it lies in the halo.
    bool owned;
  };
  [[nodiscard]] Point locate(const Triple& local) const;
  void write(std::vector<std::byte>& bytes, const Point& point, Index version) const;
  [[nodiscard]] std::vector<std::byte> noise() const;
  void upload();
  void download();

  Grid grid_;
  SpecimenOptions options_;
  std::size_t guard_bytes_;
  Triple strides_{};
  Box stored_;
  std::vector<Point> points_;
  std::vector<std::byte> host_;
  Buffer<std::byte> device_;
  Index version_ = 0;
};

}  // namespace multigrain::halo
