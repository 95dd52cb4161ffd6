#include "specimen.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

namespace multigrain::halo {
namespace {

std::uint64_t scramble(std::uint64_t state, std::uint64_t more) {
  state = (state ^ more) * 0x9e3779b97f4a7c15ULL;
  return state ^ state >> 29;
}

template <class Use>
void with_number(Number number, const Use& use) {
  if (number == Number::float32) return use(float{});
  if (number == Number::float64) return use(double{});
  if (number == Number::complex64) return use(std::complex<float>{});
  if (number == Number::int16) return use(std::uint16_t{});
  if (number == Number::uint32) return use(std::uint32_t{});
  if (number == Number::int64) return use(std::uint64_t{});
  use(std::uint8_t{});
}

/// Replaces each number x of the cell with `change(x, its position)`.
template <class Change>
void change_numbers(std::vector<std::byte>& cell, Number number, const Change& change) {
  with_number(number, [&]<class T>(T x) {
    for (std::size_t n = 0; n < cell.size() / sizeof x; ++n) {
      std::memcpy(&x, &cell[n * sizeof x], sizeof x);
      x = static_cast<T>(change(x, n));
      std::memcpy(&cell[n * sizeof x], &x, sizeof x);
    }
  });
}

/// Real numbers fill their digits and differ in size, so that the order of a sum shows.
std::vector<std::byte> made_up(const SpecimenOptions& options, Index key, Index version, const Triple& at) {
  std::uint64_t state = scramble(scramble(options.salt + 1, version << 20), key);
  for (const Index index : at) state = scramble(state, index);
  std::vector<std::byte> cell(options.element_bytes * options.field.components);
  change_numbers(cell, options.field.number, [&]<class T>(T, std::size_t n) {
    const std::uint64_t bits = scramble(scramble(state, n), 1);
    const double real =
        std::ldexp(static_cast<double>(static_cast<Index>(bits)), -60 - static_cast<int>(bits % 8));
    if constexpr (std::is_integral_v<T>)
      return bits >> (64 - 8 * sizeof(T));
    else if constexpr (std::is_floating_point_v<T>)
      return real;
    else
      return std::complex<double>(real, 1 / real);
  });
  return cell;
}

std::vector<std::byte> flipped(std::vector<std::byte> cell, Number number, std::uint64_t flips) {
  change_numbers(cell, number, [&]<class T>(T x, std::size_t n) { return flips >> n & 1 ? T(-x) : x; });
  return cell;
}

constexpr Index first_rank_key = 6;  // The walls come first.

}  // namespace

Specimen::Specimen(const Grid& grid, const SpecimenOptions& options)
    : grid_(grid),
      options_(options),
      guard_bytes_(3 * options.element_bytes),
      stored_(stored_by(grid.rank())) {
  Index length = 1;
  for (int place = 0; const int axis : options.field.order) {
    if (axis >= grid.dimensions()) continue;
    strides_[axis] = length + options.padding[place++];
    length = strides_[axis] * std::max<Index>(stored_.size(axis), 1);
  }
  if (options.padding != Triple{}) options_.field.strides = strides_;
  component_stride_ = length;
  host_.resize(length * options.field.components * options.element_bytes + 2 * guard_bytes_);
  if (options.memory == Memory::device) device_ = Buffer<std::byte>(std::ssize(host_), Memory::device);
  if (options.foreign) foreign_ = options.foreign(host_.size());
  options_.field.boundary = {{fill_of(0), fill_of(1)}, {fill_of(2), fill_of(3)}, {fill_of(4), fill_of(5)}};
  points_ = points_of(grid.rank());
  fill(1);
}

Fill Specimen::fill_of(int wall) const {
  const auto [kind, flips] = options_.walls[wall / 2][wall % 2];
  Fill fill{.kind = kind,
            .result_number = options_.field.number,
            .result_bytes = static_cast<std::size_t>(options_.element_bytes * options_.field.components)};
  for (int n = 0; n < 64; ++n)
    if (flips >> n & 1) fill.flipped.push_back(n);
  fill.evaluate = [options = options_, version = version_, wall, varies = kind == Fill::Kind::function](
                      const CellRow& row, void* results) {
    for (Index n = 0; n < row.count; ++n) {
      const Cell cell = varies ? made_up(options, wall, *version, row[n]) : made_up(options, wall, 0, {});
      std::memcpy(static_cast<std::byte*>(results) + n * cell.size(), cell.data(), cell.size());
    }
  };
  return fill;
}

Index Specimen::faces(int axis) const {
  return axis < grid_.dimensions() && options_.field.staggered[axis] ? 1 : 0;
}

Box Specimen::stored_by(int rank) const {
  Box box{.end = {1, 1, 1}};
  for (int axis = 0; axis < grid_.dimensions(); ++axis) {
    box.begin[axis] = -options_.field.width[axis].low;
    box.end[axis] = grid_.owned(rank).size(axis) + faces(axis) + options_.field.width[axis].high;
  }
  return box;
}

std::vector<Specimen::Point> Specimen::points_of(int rank) const {
  std::vector<Point> points;
  const Box box = stored_by(rank);
  for (Index k = box.begin[2]; k < box.end[2] && !grid_.owned(rank).empty(); ++k)
    for (Index j = box.begin[1]; j < box.end[1]; ++j)
      for (Index i = box.begin[0]; i < box.end[0]; ++i) points.push_back(locate(rank, {i, j, k}));
  return points;
}

/// z is filled last, so it is undone first. False if the point is left alone.
bool Specimen::follow_walls(Point& point) const {
  Triple& at = point.source;
  const auto side_of = [&](int axis) {
    return at[axis] < 0 ? 0 : at[axis] >= grid_.cells(axis) + faces(axis) ? 1 : -1;
  };
  for (int axis = 0; axis < 3; ++axis)
    if (side_of(axis) >= 0 && options_.walls[axis][side_of(axis)].kind == Fill::Kind::none) return false;
  for (int axis = 2; axis >= 0; --axis)
    for (int side = side_of(axis); side >= 0 && point.wall < 0; side = side_of(axis)) {
      const Wall& wall = options_.walls[axis][side];
      // In half cells, from the grid's low edge.
      const Index place = 2 * at[axis] + 1 - faces(axis);
      const Index edge = 2 * side * grid_.cells(axis);
      if (wall.kind == Fill::Kind::mirror) {
        at[axis] += edge - place;
        point.flips ^= wall.flips;
      } else if (wall.kind == Fill::Kind::zero_gradient) {
        at[axis] += side == 0 ? 1 : -1;
      } else {
        point.wall = 2 * axis + side;
      }
    }
  return true;
}

Specimen::Point Specimen::locate(int rank, const Triple& local) const {
  Point point{.local = local};
  const Box& block = grid_.owned(rank);
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = grid_.cells(axis);
    const Index size = block.size(axis);
    const Index index = block.begin[axis] + local[axis];
    point.source[axis] = grid_.periodic(axis) ? (index % cells + cells) % cells : index;
    const bool owns_last_face = !grid_.periodic(axis) && block.end[axis] == cells;
    point.axes_outside += local[axis] < 0 || local[axis] >= size + faces(axis) ? 1 : 0;
    point.owned = point.owned && local[axis] >= 0 && local[axis] < size + (owns_last_face ? faces(axis) : 0);
  }
  if (!follow_walls(point)) return point;
  Triple cell = point.source;
  for (int axis = 0; axis < 3; ++axis) cell[axis] = std::min(cell[axis], grid_.cells(axis) - 1);
  for (int other = 0; other < grid_.size(); ++other)
    if (point.wall >= 0 ? other == rank : grid_.owned(other).contains(cell)) point.owner = other;
  return point;
}

std::size_t Specimen::offset_of(const Triple& local, Index component) const {
  Index elements = component * component_stride_;
  for (int axis = 0; axis < 3; ++axis) elements += (local[axis] - stored_.begin[axis]) * strides_[axis];
  return guard_bytes_ + elements * options_.element_bytes;
}

Specimen::Cell Specimen::read(const std::vector<std::byte>& bytes, const Triple& local) const {
  Cell cell(options_.element_bytes * options_.field.components);
  for (Index n = 0; n < options_.field.components; ++n)
    std::memcpy(&cell[n * options_.element_bytes], &bytes[offset_of(local, n)], options_.element_bytes);
  return cell;
}

void Specimen::write(std::vector<std::byte>& bytes, const Triple& local, const Cell& cell) const {
  for (Index n = 0; n < options_.field.components; ++n)
    std::memcpy(&bytes[offset_of(local, n)], &cell[n * options_.element_bytes], options_.element_bytes);
}

Specimen::Cell Specimen::right_value(const Point& point, Index version) const {
  const bool constant =
      point.wall >= 0 && options_.walls[point.wall / 2][point.wall % 2].kind == Fill::Kind::value;
  return flipped(
      constant ? made_up(options_, point.wall, 0, {}) : made_up(options_, point.wall, version, point.source),
      options_.field.number, point.flips);
}

std::vector<std::byte> Specimen::noise() const {
  std::vector<std::byte> bytes(host_.size());
  const int rank = grid_.rank();
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i % 251 + 37 * rank);
  return bytes;
}

std::byte* Specimen::data() { return (device_.size() > 0 ? device_.data() : host_.data()) + guard_bytes_; }

Field Specimen::field() {
  Field field = foreign_ ? foreign_->view(grid_, options_.field,
                                          static_cast<Index>(guard_bytes_) / options_.element_bytes)
                         : view(data(), grid_, options_.field);
  field.element_bytes = options_.element_bytes;
  return field;
}

void Specimen::upload() {
  if (foreign_) foreign_->upload(host_);
  if (device_.size() == 0) return;
  gpu::copy(device_.data(), host_.data(), host_.size(), nullptr);
  gpu::synchronize(nullptr);
}

void Specimen::download() {
  if (foreign_) foreign_->download(host_);
  if (device_.size() == 0) return;
  gpu::copy(host_.data(), device_.data(), host_.size(), nullptr);
  gpu::synchronize(nullptr);
}

void Specimen::fill(Index version) {
  const std::vector<std::byte> bytes = noise();
  std::copy(bytes.begin(), bytes.end(), host_.begin());
  upload();
  update(version);
}

void Specimen::update(Index version) {
  *version_ = version;
  download();
  for (const Point& point : points_)
    if (point.owned) write(host_, point.local, right_value(point, version));
  upload();
}

std::string Specimen::fault(bool corners) {
  return fault(std::vector<Index>(grid_.size(), *version_), corners);
}

std::string Specimen::fault(const std::vector<Index>& versions, bool corners) {
  std::vector<std::byte> expected = noise();
  for (const Point& point : points_)
    if (point.owned)
      write(expected, point.local, right_value(point, *version_));
    else if (point.owner >= 0 && versions[point.owner] > 0 && (corners || point.axes_outside < 2))
      write(expected, point.local, right_value(point, versions[point.owner]));
  return difference_from(expected);
}

std::vector<std::byte> Specimen::deposits() const {
  std::vector<std::byte> bytes = noise();
  for (const Point& point : points_)
    write(bytes, point.local, made_up(options_, first_rank_key + grid_.rank(), *version_, point.local));
  return bytes;
}

void Specimen::deposit(Index version) {
  *version_ = version;
  const std::vector<std::byte> bytes = deposits();
  std::copy(bytes.begin(), bytes.end(), host_.begin());
  upload();
}

std::string Specimen::fault_of_sums(bool corners) {
  std::vector<std::byte> expected = deposits();
  const Number number = options_.field.number;
  for (int rank = 0; rank < grid_.size(); ++rank)
    for (const Point& point : points_of(rank)) {
      if (point.owned || point.wall >= 0 || point.owner != grid_.rank()) continue;
      if (!corners && point.axes_outside > 1) continue;
      const Cell term =
          flipped(made_up(options_, first_rank_key + rank, *version_, point.local), number, point.flips);
      Triple target = point.source;
      for (int axis = 0; axis < 3; ++axis) target[axis] -= grid_.owned().begin[axis];
      Cell sum = read(expected, target);
      change_numbers(sum, number, [&]<class T>(T x, std::size_t n) {
        T other;
        std::memcpy(&other, &term[n * sizeof x], sizeof x);
        return x + other;
      });
      write(expected, target, sum);
    }
  return difference_from(expected);
}

std::string Specimen::difference_from(const std::vector<std::byte>& expected) {
  download();
  if (expected == host_) return "";

  const std::size_t wrong =
      std::mismatch(expected.begin(), expected.end(), host_.begin()).first - expected.begin();
  std::ostringstream text;
  text << "rank " << grid_.rank() << ", field " << options_.salt << ": byte " << wrong << " is wrong";
  for (const Point& point : points_)
    if (wrong - offset_of(point.local, 0) < static_cast<std::size_t>(options_.element_bytes))
      text << ", in local cell " << point.local[0] << ' ' << point.local[1] << ' ' << point.local[2]
           << " of owner " << point.owner;
  return text.str();
}

}  // namespace multigrain::halo
