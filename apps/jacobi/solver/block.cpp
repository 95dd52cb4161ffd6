#include "jacobi/solver/block.hpp"

#include <omp.h>

#include <cstring>

#include "jacobi/kernels/weighted.hpp"

namespace multigrain::jacobi {
namespace {

Buffer<std::uint8_t> summarise_patches(const Buffer<std::uint8_t>& bits, const BlockShape& shape) {
  const Index across = shape.patches_across;
  const Index up = divide_up(shape.rows, Domain::patch);
  Buffer<std::uint8_t> patches(across * up);
#pragma omp parallel for
  for (Index i = 0; i < patches.size(); ++i) {
    int kinds = 0;
    for (Index y = i / across * Domain::patch; y < std::min((i / across + 1) * Domain::patch, shape.rows);
         ++y) {
      std::uint32_t word = 0;
      static_assert(Domain::patch == 8 * sizeof word);
      std::memcpy(&word, &bits[y * shape.pitch / 8 + i % across * sizeof word], sizeof word);
      kinds |= (word != 0 ? Domain::has_fixed : 0) | (~word != 0 ? Domain::has_free : 0);
    }
    patches[i] = kinds;
  }
  return patches;
}

template <class Real>
void encode_row(const Rasterizer& rasterizer, const Encoding& encoding, std::span<const Label> labels,
                Index x, Index y, Real* values) {
  std::fill_n(values, labels.size(), static_cast<Real>(encoding.encode(encoding.offset())));
  for (Index i = 0; i < std::ssize(labels); ++i)
    if (labels[i] != free_node)
      values[i] = static_cast<Real>(encoding.encode(rasterizer.potential(labels[i], x + i, y)));
}

void charge_row(const Rasterizer& rasterizer, const Encoding& encoding, std::span<const Label> labels,
                Index x, Index y, double* values) {
  std::vector<double> weights(labels.size());
  std::vector<double> charges(labels.size());
  rasterizer.weigh(x, y, {weights, weights, charges});
  for (std::size_t i = 0; i < labels.size(); ++i)
    if (labels[i] == free_node) values[i] = charges[i] / encoding.unit();
}

}  // namespace

Block::Block(Rasterizer rasterizer, const BlockShape& shape, double offset, Device device,
             gpu::StreamHandle stream)
    : rasterizer_(std::move(rasterizer)),
      shape_(shape),
      encoding_(rasterizer_.plate(), shape.kernel.single, offset),
      memory_(device == Device::gpu ? Memory::device : Memory::host),
      stream_(stream),
      coefficients_(rasterizer_, shape, encoding_.unit(), memory_, stream),
      charged_(!plate().charges.empty()) {
  for (int copy = 0; copy < shape.copies(); ++copy)
    copies_.emplace_back(shape.elements() * shape.kernel.element_bytes(), memory_);
  if (memory_ == Memory::device)
    staging_ = Buffer<std::byte>((shape.band_rows() + 2) * shape.row_bytes(), Memory::pinned);
  Buffer<std::uint8_t> bits(shape.elements() / 8);
  fill(bits.span());
  patches_ = to_own_memory(summarise_patches(bits, shape));
  fixed_bits_ = to_own_memory(std::move(bits));
}

void Block::excite(const Excitation& excitation) {
  for (std::size_t terminal = 0; terminal < excitation.potentials.size(); ++terminal)
    rasterizer_.hold(terminal, excitation.potentials[terminal]);
  encoding_.move_to(excitation.offset);
  charged_ = excitation.charged && !plate().charges.empty();
  Buffer<std::uint8_t> bits(shape_.elements() / 8);
  fill(bits.span());
}

void Block::lay_out_charge() {
  Buffer<std::uint8_t> bits(shape_.elements() / 8);
  fill(bits.span(), FreeNodes::hold_their_charge);
}

void Block::rewind(double* field) const {
  set_free_nodes(encoding_.encode(encoding_.offset()), domain(), field, shape_.owned,
                 memory_ == Memory::device ? Device::gpu : Device::cpu, stream_);
}

Domain Block::domain() const {
  Links links = coefficients_.links();
  if (!charged_) links.charge = nullptr;
  return {shape_.pitch, shape_.rows, shape_.patches_across, fixed_bits_.data(), patches_.data(), links};
}

float* Block::direction() const {
  return reinterpret_cast<float*>(static_cast<double*>(field(0)) + shape_.owned.y0 * shape_.pitch +
                                  shape_.owned.x0);
}

void Block::clear(std::byte* array, Index bytes) const {
  if (memory_ == Memory::device) return gpu::zero(array, bytes, stream_);
  constexpr Index part = 1 << 20;
#pragma omp parallel for if (bytes > part)
  for (Index first = 0; first < bytes; first += part)
    std::memset(array + first, 0, std::min(part, bytes - first));
}

void Block::fill_row(Index stored_row, std::span<Label> labels, std::byte* values, std::uint8_t* bits,
                     NodeCounts& counts) const {
  const Index y = stored_row - shape_.lead_rows;
  const Index plate_x = shape_.first_column() + shape_.x_shift;
  const Index plate_y = y + shape_.y_shift;
  rasterizer_.paint(plate_x, plate_y, labels, &counts.conflicts);
  if (shape_.kernel.single)
    encode_row(rasterizer_, encoding_, labels, plate_x, plate_y, reinterpret_cast<float*>(values));
  else
    encode_row(rasterizer_, encoding_, labels, plate_x, plate_y, reinterpret_cast<double*>(values));
  for (Index x = 0; x < shape_.pitch; x += 8) {
    unsigned byte = 0;
    for (int k = 0; k < 8; ++k) byte |= static_cast<unsigned>(labels[x + k] != free_node) << k;
    bits[x / 8] = byte;
  }
  if (y < shape_.owned.y0 || y >= shape_.owned.y1) return;
  const auto owned = labels.subspan(shape_.owned.x0 - shape_.first_column(), shape_.owned.width());
  counts.free_nodes += std::count(owned.begin(), owned.end(), free_node);
  if (plate().electrodes.empty()) return;
  for (const Label label : owned)
    if (label >= 0) ++counts.electrode_nodes[label];
}

/// The threads write the host's copies in place, so that their pages spread over the threads' NUMA nodes.
void Block::fill(std::span<std::uint8_t> bits, FreeNodes free_nodes) {
  const bool staged = memory_ == Memory::device;
  const Index row_bytes = shape_.row_bytes();
  const Index rows = shape_.stored_rows();
  const Index band = staged ? shape_.band_rows() : rows;
  const int threads = rows * shape_.pitch <= BlockShape::few_nodes
                          ? 1
                          : static_cast<int>(std::min<Index>(omp_get_max_threads(), band));
  counts_ = {.electrode_nodes = std::vector<Index>(plate().electrodes.size())};
  std::vector<NodeCounts> counts(threads, counts_);
  std::vector<std::vector<Label>> labels(threads, std::vector<Label>(shape_.pitch));
  for (Index y0 = 0; y0 < rows; y0 += band) {
    const Index y1 = std::min(y0 + band, rows);
#pragma omp parallel for num_threads(threads)
    for (Index y = y0; y < y1; ++y) {
      const int thread = omp_get_thread_num();
      std::byte* row = (staged ? staging_ : copies_[0]).data() + (y - y0) * row_bytes;
      fill_row(y, labels[thread], row, &bits[y * shape_.pitch / 8], counts[thread]);
      if (free_nodes == FreeNodes::hold_their_charge)
        charge_row(rasterizer_, encoding_, labels[thread], shape_.first_column() + shape_.x_shift,
                   y - shape_.lead_rows + shape_.y_shift, reinterpret_cast<double*>(row));
      for (int copy = 1; !staged && copy < shape_.copies(); ++copy)
        std::memcpy(&copies_[copy][y * row_bytes], row, row_bytes);
    }
    if (!staged) continue;
    gpu::copy(copies_[0].data() + y0 * row_bytes, staging_.data(), (y1 - y0) * row_bytes, stream_);
    gpu::synchronize(stream_);
  }

  const Index used_bytes = rows * row_bytes;
  std::fill(bits.begin() + rows * shape_.pitch / 8, bits.end(), 0xFF);
  for (const auto& copy : copies_) {
    if (!staged) {
      std::memset(copy.data() + used_bytes, 0, copy.size() - used_bytes);
      continue;
    }
    gpu::zero(copy.data() + used_bytes, copy.size() - used_bytes, stream_);
    if (&copy != copies_.data()) gpu::copy(copy.data(), copies_[0].data(), used_bytes, stream_);
  }
  for (NodeCounts& count : counts) {
    counts_.free_nodes += count.free_nodes;
    counts_.conflicts.merge(count.conflicts);
    for (std::size_t i = 0; i < count.electrode_nodes.size(); ++i)
      counts_.electrode_nodes[i] += count.electrode_nodes[i];
  }
}

Buffer<std::uint8_t> Block::to_own_memory(Buffer<std::uint8_t> host) const {
  if (memory_ == Memory::host) return host;
  Buffer<std::uint8_t> device(host.size(), memory_);
  gpu::copy(device.data(), host.data(), host.bytes(), stream_);
  gpu::synchronize(stream_);
  return device;
}

halo::Field Block::view(int age, const halo::Grid& grid, Index width) const {
  const Index across = shape_.cut[0] ? width : 0;
  const Index up = shape_.cut[1] ? width : 0;
  const Index first = (shape_.owned.y0 - up) * shape_.pitch + shape_.owned.x0 - across;
  const halo::FieldOptions options{.width = {across, up}, .strides = {1, shape_.pitch}};
  return shape_.kernel.single ? halo::view(static_cast<float*>(field(age)) + first, grid, options)
                              : halo::view(static_cast<double*>(field(age)) + first, grid, options);
}

std::byte* Block::stored_row(int age, Index y) const {
  return static_cast<std::byte*>(field(shape_.kernel.multigrid ? 0 : age)) +
         (shape_.lead_rows + y) * shape_.row_bytes();
}

template <class Visit>
void Block::visit_on_host(int age, const Rect& area, Visit visit) const {
  void* rows = stored_row(age, area.y0);
  if (memory_ == Memory::device) {
    gpu::copy(staging_.data(), rows, area.height() * shape_.row_bytes(), stream_);
    gpu::synchronize(stream_);
    rows = staging_.data();
  }
  const Index column = area.x0 - shape_.first_column();
  const auto visit_all = [&](auto* first, Index pitch) {
#pragma omp parallel for
    for (Index y = 0; y < area.height(); ++y)
      for (Index x = 0; x < area.width(); ++x) visit(first[y * pitch + column + x], y * area.width() + x);
  };
  if (shape_.kernel.multigrid && age == 1)
    visit_all(static_cast<float*>(rows) + (shape_.owned.x0 - shape_.first_column()), 2 * shape_.pitch);
  else if (shape_.kernel.single)
    visit_all(static_cast<float*>(rows), shape_.pitch);
  else
    visit_all(static_cast<double*>(rows), shape_.pitch);
}

void Block::save(int age, const Rect& area, double* values) const {
  visit_on_host(age, area, [&](double stored, Index n) { values[n] = stored; });
}

void Block::restore(int age, const Rect& area, const double* values) {
  visit_on_host(age, area, [&]<class Real>(Real& stored, Index n) { stored = static_cast<Real>(values[n]); });
  if (memory_ == Memory::host) return;
  gpu::copy(stored_row(age, area.y0), staging_.data(), area.height() * shape_.row_bytes(), stream_);
  gpu::synchronize(stream_);
}

}  // namespace multigrain::jacobi
