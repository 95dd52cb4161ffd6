// A field whose values are worked out from others as they are needed.
#pragma once

#include <functional>
#include <list>

#include "multisplit/model/gridded_field.hpp"

namespace multigrain::multisplit {

using Box = FieldSource::Box;

inline Index points_along(const Box& box, int axis) { return box[axis].second - box[axis].first; }
inline Index points_in(const Box& box) {
  return points_along(box, 0) * points_along(box, 1) * points_along(box, 2);
}
/// Its first level alone.
inline Box plan_of(const Box& box) { return {box[0], box[1], {0, 1}}; }

/// The values of a record in a box, in the order (z, y, x), with NaN where they are missing.
using BoxReader = std::function<std::vector<double>(Index record, const Box&)>;

/// It keeps the rank's part of its latest frames, since each is asked for by several expressions.
class ComputedField final : public FieldSource {
 public:
  /// Frame n is the record `first_record` + n. The reader gets boxes that span all the `levels`.
  ComputedField(BoxReader reader, Index levels, Index first_record)
      : reader_(std::move(reader)), levels_(levels), first_record_(first_record) {}

  [[nodiscard]] Block read(Index frame, const Box& box) const override;

 private:
  struct Kept {
    Index frame = 0;
    Box box;
    std::vector<double> values;
  };

  BoxReader reader_;
  Index levels_, first_record_;
  mutable std::list<Kept> kept_;  ///< The last one used comes first.
};

}  // namespace multigrain::multisplit
