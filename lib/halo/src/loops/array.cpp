#include <multigrain/core/loops/reduce.hpp>
#include <multigrain/halo/array.hpp>
#include <multigrain/halo/gather.hpp>

#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <string>

namespace multigrain::halo::detail {
namespace {

constexpr Index line_bytes = 128;  // a GPU's, and two of a CPU's
constexpr Index lines_in_page = 32;

/// Arrays and components that began at the same place in a page would compete for the same cache sets.
Index lines_before_next_array() {
  static std::atomic<unsigned> arrays = 0;
  return 3 * arrays++ % lines_in_page;
}

FieldOptions padded(const Grid& grid, FieldOptions options, Index line) {
  const Box stored = layout(grid, options).box;
  if (options.strides != Triple{} || options.extents != Triple{} || stored.size(0) < line) return options;
  options.extents = {round_up(stored.size(0), line), stored.size(1), stored.size(2)};
  const Index component = layout(grid, options).component_stride, page = lines_in_page * line;
  if (options.component_stride == 0 && component >= 16 * page)
    options.component_stride = round_up(component, page) + 11 * line;
  return options;
}

/// Each thread takes the part of each component that loops will give it, so that its pages lie near it.
template <class Work>
void share_bytes(Index bytes, Index components, const Work& work) {
  const Index component = divide_up(bytes, components);
#pragma omp parallel if (bytes > 1 << 16)
  for (Index begin = 0; begin < bytes; begin += component) {
    const Index each = divide_up(component, omp_get_num_threads()),
                first = begin + each * omp_get_thread_num();
    const Index last = std::min({first + each, begin + component, bytes});
    if (first < last) work(first, last - first);
  }
}

std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  hash = (hash + more) * 0x9e3779b97f4a7c15ULL;
  return hash ^ hash >> 32;
}

}  // namespace

Storage::Storage(Grid grid, const Executor& executor, FieldOptions options, std::size_t element_bytes)
    : grid_(std::move(grid)), executor_(executor), element_bytes_(static_cast<Index>(element_bytes)) {
  const Index line = line_bytes / std::gcd(line_bytes, element_bytes_);
  options_ = padded(grid_, std::move(options), line);
  layout_ = halo::layout(grid_, options_);
  const Index halo_cells = -layout_.box.begin[0];
  lead_bytes_ = (round_up(halo_cells, line) - halo_cells + line * lines_before_next_array()) * element_bytes_;
  if (layout_.elements > (Index{1} << 60) / element_bytes_)
    throw InputError("the array would be too long for any memory");
  const bool on_gpu = executor.on_gpu();
  buffer_ = Buffer<std::byte>(lead_bytes_ + layout_.elements * element_bytes_,
                              on_gpu ? Memory::device : Memory::host);
  if (on_gpu) {
    if (buffer_.size() > 0) gpu::zero(buffer_.data(), buffer_.bytes(), executor.stream);
    executor.wait();  // so that any stream may use it
  } else {
    share_bytes(buffer_.size(), options_.components,
                [&](Index first, Index count) { std::memset(buffer_.data() + first, 0, count); });
  }
}

Box Storage::block() const {
  const Box owned = owned_box(grid_, options_, grid_.rank());
  return owned.empty() ? grid_.block() : Box{.end = {owned.size(0), owned.size(1), owned.size(2)}};
}

void Storage::check_component(Index component) const {
  if (component < 0 || component >= options_.components)
    throw InputError("the array has no component " + std::to_string(component) + "; its last is " +
                     std::to_string(options_.components - 1));
}

void Storage::copy_bytes_from(const Storage& other) {
  if (layout_.box != other.layout_.box || layout_.strides != other.layout_.strides ||
      options_.components != other.options_.components || layout_.elements != other.layout_.elements)
    throw InputError("an array is copied only from one of the same block and field options");
  const Index bytes = layout_.elements * element_bytes_;
  if (bytes == 0 || this == &other) return;
  auto* const to = static_cast<std::byte*>(first_cell());
  const auto* const from = static_cast<const std::byte*>(other.first_cell());
  if (!executor_.on_gpu() && !other.executor_.on_gpu())
    return share_bytes(bytes, options_.components,
                       [&](Index first, Index count) { std::memcpy(to + first, from + first, count); });
  other.executor_.wait();
  const Executor& copier = executor_.on_gpu() ? executor_ : other.executor_;
  gpu::copy(to, from, bytes, copier.stream);
  copier.wait();
}

std::uint64_t Storage::checksum() const {
  if (executor_.on_gpu()) {
    Storage host(grid_, Device::cpu, options_, element_bytes_);
    host.copy_bytes_from(*this);
    return host.checksum();
  }
  const Triple first = grid_.owned().begin;
  std::uint64_t all = 0;
  for (Index component = 0; component < options_.components; ++component) {
    const auto term = [&](Index i, Index j, Index k) {
      const auto* const element =
          static_cast<const std::byte*>(first_cell()) + layout_(i, j, k, component) * element_bytes_;
      std::uint64_t hash = 0;
      for (Index byte = 0; byte < element_bytes_; ++byte) {
        if (byte % 8 == 0) hash = mixed(hash, 0);
        hash ^= std::to_integer<std::uint64_t>(element[byte]) << 8 * (byte % 8);
      }
      // Terms of 52 bits are exact as doubles.
      return mixed(mixed(mixed(hash, first[0] + i), first[1] + j), first[2] + k) >> 12;
    };
    all = 31 * all +
          std::bit_cast<std::uint64_t>(reduce(grid_.comm(), Device::cpu, block(), op::exact_sum, term));
  }
  return all;
}

}  // namespace multigrain::halo::detail
