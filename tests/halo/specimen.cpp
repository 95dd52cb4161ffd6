#include "specimen.hpp"

#include <algorithm>
#include <sstream>

namespace multigrain::halo {
namespace {

std::uint64_t scramble(std::uint64_t state, std::uint64_t more) {
  state = (state ^ more) * 0x9e3779b97f4a7c15ULL;
  return state ^ state >> 29;
}

}  // namespace

Specimen::Specimen(const Grid& grid, const SpecimenOptions& options)
    : grid_(grid), options_(options), guard_bytes_(3 * options.element_bytes), stored_{.end = {1, 1, 1}} {
  const FieldOptions& field = options.field;
  Index length = 1;
  for (int place = 0; const int axis : field.order) {
    if (axis >= grid.dimensions()) continue;
    stored_.begin[axis] = -field.width[axis].low;
    stored_.end[axis] = grid.owned().size(axis) + (field.staggered[axis] ? 1 : 0) + field.width[axis].high;
    strides_[axis] = length + options.padding[place++];
    length = strides_[axis] * std::max<Index>(stored_.size(axis), 1);
  }
  if (options.padding != Triple{}) options_.field.strides = strides_;
  host_.resize(length * options.element_bytes + 2 * guard_bytes_);
  if (options.memory == Memory::device) device_ = Buffer<std::byte>(std::ssize(host_), Memory::device);

  for (Index k = stored_.begin[2]; k < stored_.end[2] && !grid.owned().empty(); ++k)
    for (Index j = stored_.begin[1]; j < stored_.end[1]; ++j)
      for (Index i = stored_.begin[0]; i < stored_.end[0]; ++i) points_.push_back(locate({i, j, k}));
  fill(1);
}

Specimen::Point Specimen::locate(const Triple& local) const {
  Point point{.local = local, .offset_bytes = guard_bytes_, .owner = -1, .owned = true};
  Triple cell{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = grid_.cells(axis);
    const Index size = grid_.owned().size(axis);
    const bool staggered = axis < grid_.dimensions() && options_.field.staggered[axis];
    const Index index = grid_.owned().begin[axis] + local[axis];
    point.global[axis] = grid_.periodic(axis) ? (index % cells + cells) % cells : index;
    const bool last_face = staggered && point.global[axis] == cells;
    cell[axis] = last_face ? cells - 1 : point.global[axis];
    point.offset_bytes += (local[axis] - stored_.begin[axis]) * strides_[axis] * options_.element_bytes;
    point.axes_outside += local[axis] < 0 || local[axis] >= size + (staggered ? 1 : 0) ? 1 : 0;
    point.owned = point.owned && local[axis] >= 0 && local[axis] < size + (last_face ? 1 : 0);
    if (last_face && local[axis] != size) point.owned = false;
  }
  for (int rank = 0; rank < grid_.size(); ++rank)
    if (grid_.owned(rank).contains(cell)) point.owner = rank;
  return point;
}

void Specimen::write(std::vector<std::byte>& bytes, const Point& point, Index version) const {
  std::uint64_t state = scramble(options_.salt + 1, version << 20);
  for (const Index index : point.global) state = scramble(state, index);
  for (int i = 0; i < options_.element_bytes; ++i)
    bytes[point.offset_bytes + i] = static_cast<std::byte>(scramble(state, i) >> 40);
}

std::vector<std::byte> Specimen::noise() const {
  std::vector<std::byte> bytes(host_.size());
  const int rank = grid_.rank();
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i % 251 + 37 * rank);
  return bytes;
}

std::byte* Specimen::data() { return (device_.size() > 0 ? device_.data() : host_.data()) + guard_bytes_; }

Field Specimen::field() {
  Field field = view(data(), grid_, options_.field);
  field.element_bytes = options_.element_bytes;
  return field;
}

void Specimen::upload() {
  if (device_.size() == 0) return;
  gpu::copy(device_.data(), host_.data(), host_.size(), nullptr);
  gpu::synchronize(nullptr);
}

void Specimen::download() {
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
  version_ = version;
  download();
  for (const Point& point : points_)
    if (point.owned) write(host_, point, version);
  upload();
}

std::string Specimen::fault(bool corners) {
  return fault(std::vector<Index>(grid_.size(), version_), corners);
}

std::string Specimen::fault(const std::vector<Index>& versions, bool corners) {
  download();
  std::vector<std::byte> expected = noise();
  for (const Point& point : points_)
    if (point.owned)
      write(expected, point, version_);
    else if (point.owner >= 0 && versions[point.owner] > 0 && (corners || point.axes_outside < 2))
      write(expected, point, versions[point.owner]);
  if (expected == host_) return "";

  const std::size_t wrong =
      std::mismatch(expected.begin(), expected.end(), host_.begin()).first - expected.begin();
  std::ostringstream text;
  text << "rank " << grid_.rank() << ", field " << options_.salt << ": byte " << wrong << " is wrong";
  for (const Point& point : points_)
    if (wrong - point.offset_bytes < static_cast<std::size_t>(options_.element_bytes))
      text << ", in local cell " << point.local[0] << ' ' << point.local[1] << ' ' << point.local[2]
           << " of owner " << point.owner;
  return text.str();
}

}  // namespace multigrain::halo
