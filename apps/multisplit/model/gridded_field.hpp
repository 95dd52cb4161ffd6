// Values on a rectilinear grid of their own, which may be too many to hold at once.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "multisplit/model/mesh.hpp"

namespace multigrain::multisplit {

/// Gives the values of a field as a run needs them. Each rank asks for its own part, from one thread.
class FieldSource {
 public:
  /// Along each axis, the first of the field's points and one past the last.
  using Box = std::array<std::pair<Index, Index>, 3>;
  struct Block {
    std::vector<double> values;      ///< NaN where they are missing.
    std::array<Index, 3> strides{};  ///< They may be negative.
    Index origin = 0;                ///< Where the box's first point is.
  };

  virtual ~FieldSource() = default;

  [[nodiscard]] virtual Block read(Index frame, const Box& box) const = 0;
  /// Sees a rank's values of each frame before the run, and may throw InputError.
  virtual void check(std::span<const double> /*values*/) const {}
  /// For messages. May be empty.
  [[nodiscard]] virtual std::string date_of(Index /*frame*/) const { return {}; }
};

/// Where and when a case needs the values of a series or a field, as bits. Bit `axis` stands for the faces
/// across that axis.
enum Needed : unsigned { at_centres = 8, throughout_run = 16, to_find_land = 32, to_find_bed = 64 };

/// It is interpolated linearly, and holds its end values beyond its range. Missing values are passed over.
struct GriddedField {
  /// Part of one time's values.
  class Frame {
   public:
    /// The field's `fill` where it has no value.
    [[nodiscard]] std::optional<double> find(const Point& point) const;
    [[nodiscard]] double at(const Point& point) const { return find(point).value_or(0); }
    /// NaN where they are missing.
    [[nodiscard]] const std::vector<double>& values() const { return block_.values; }

   private:
    friend struct GriddedField;
    /// For each axis, an interval and the weight of its upper end.
    using Place = std::array<std::pair<Index, double>, 3>;
    /// These are NaN if there is no value.
    [[nodiscard]] double mean_of_corners(const Place& place) const;
    [[nodiscard]] double across_gap(Place place, int axis) const;

    std::array<std::vector<double>, 3> coordinates_;  ///< Rising.
    FieldSource::Block block_;
    std::optional<double> fill_;
  };

  std::shared_ptr<const FieldSource> source;
  /// Rising. There is a single one along an axis that it does not vary with.
  std::array<std::vector<double>, 3> coordinates{{{0.0}, {0.0}, {0.0}}};
  std::vector<double> times{0.0};  ///< Of its frames, likewise.
  /// What its gaps stand for. If that is NaN, they take in all that is nearer to them than to a value.
  std::optional<double> fill;
  unsigned needed = at_centres | throughout_run;
  std::string message_prefix;

  /// Bit `axis` is set if it varies along that axis.
  [[nodiscard]] unsigned axes() const;
  /// The earlier of the two frames that `time` is interpolated between, and the later one's weight.
  [[nodiscard]] std::pair<Index, double> locate(double time) const;
  /// Reads what it takes to interpolate within a box.
  [[nodiscard]] Frame read(Index frame, const Point& low, const Point& high) const;
};

}  // namespace multigrain::multisplit
