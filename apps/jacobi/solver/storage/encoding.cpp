#include "jacobi/solver/storage/encoding.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace multigrain::jacobi {
namespace {

double power_of_two_above(double size) {
  return size > 0 ? std::ldexp(1.0, static_cast<int>(std::ceil(std::log2(size)))) : 0;
}

/// That of a square which holds as much charge. Nothing is lost if it is wrong by many powers of ten.
double potential_of_charges(const Plate& plate) {
  double charge = 0;
  for (const Region& region : plate.charges) {
    const Rectangle box = bounds_of(region.shape, plate.area());
    charge += std::abs(region.value) * (std::min(box.x1, plate.width) - std::max(box.x0, 0.0)) *
              (std::min(box.y1, plate.height()) - std::max(box.y0, 0.0));
  }
  return charge / 16;
}

}  // namespace

Encoding::Encoding(const Plate& plate, bool single, double offset)
    : single_(single), offset_(offset), lift_(single ? 0x1p-64 : 0x1p-500) {
  const std::vector<double> potentials = plate.potentials();
  for (const double potential : potentials)
    span_ = std::max(span_, power_of_two_above(std::abs(potential - offset)));
  const double fixed_unit = span_ > 0 ? span_ : power_of_two_above(std::abs(offset));
  const double charge_unit = power_of_two_above(potential_of_charges(plate));
  if (const double unit = charge_unit > 0 ? std::max(span_, charge_unit) : fixed_unit; unit > 0) unit_ = unit;
  for (const double potential : potentials)
    loss_ = std::max(loss_, std::abs(decode(encode(potential)) - potential) + 2 * lift_ * unit_);
  if (offset != 0) offset_loss_ = DBL_EPSILON * (std::abs(offset) + fixed_unit);
  loss_ += offset_loss_;
}

}  // namespace multigrain::jacobi
