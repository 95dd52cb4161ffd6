#include "gather/whole_field.hpp"

#include <omp.h>
#include <multigrain/halo/gather.hpp>

#include <algorithm>

#include "grid/field_check.hpp"
#include "grid/foreign_device.hpp"
#include "packing/queue.hpp"

namespace multigrain::halo {
namespace detail {
namespace {

Copy copy_of_box(Way way, const Layout& layout, Index element_bytes, const Box& box, Index component,
                 std::byte* values) {
  const Layout dense = dense_layout(box);
  Copy copy{.from = {.offset = layout(box.begin[0], box.begin[1], box.begin[2], component) * element_bytes},
            .to = {.buffer = values},
            .run_bytes = element_bytes};
  for (int axis = 0; axis < 3; ++axis) {
    copy.counts[axis] = box.size(axis);
    copy.from.strides[axis] = layout.strides[axis] * element_bytes;
    copy.to.strides[axis] = dense.strides[axis] * element_bytes;
  }
  if (way == Way::into_array) std::swap(copy.from, copy.to);
  return simplified(copy);
}

/// Slab by slab, so that a field that fills the GPU can still be copied.
[[maybe_unused]] void copy_box_on_gpu(Queue& queue, Way way, std::byte* array, const Layout& layout,
                                      Index element_bytes, const Box& box, Index component,
                                      std::byte* values) {
  const std::vector<Box> slabs = slabs_of(box, element_bytes);
  const Buffer<std::byte> packed(slabs.front().cells() * element_bytes, Memory::device);
  for (const Box& slab : slabs) {
    const Index bytes = slab.cells() * element_bytes;
    DeviceWork work{.copies = {copy_of_box(way, layout, element_bytes, slab, component, packed.data())}};
    if (way == Way::into_array)
      work.uploads.push_back({packed.data(), values, bytes});
    else
      work.downloads.push_back({values, packed.data(), bytes});
    const std::unique_ptr<Job> job = queue.prepare(work);
    job->launch({&array, 1});
    job->wait();
    values += bytes;
  }
}

void copy_part(Way way, const Grid& grid, const Field& field, Box part, Index component, std::byte* values,
               gpu::StreamHandle stream) {
  const Layout stated = checked_layout(grid, field, 0, false);
  if (part.empty()) return;
  if (intersect(part, owned_box(grid, field.options, grid.rank())) != part)
    throw InputError("halo: the box to copy reaches beyond the points that this rank owns");
  if (component < 0 || component >= field.options.components)
    throw InputError("halo: the field has no component " + std::to_string(component));
  for (int axis = 0; axis < 3; ++axis) {
    part.begin[axis] -= grid.owned().begin[axis];
    part.end[axis] -= grid.owned().begin[axis];
  }
  auto* array = static_cast<std::byte*>(field.data);
  const auto element_bytes = static_cast<Index>(field.element_bytes);
  if (field.device) {
    const std::unique_ptr<Queue> queue = field.device->queue();
    for (const Box& slab : slabs_of(part, element_bytes)) {
      const auto job =
          queue->prepare({.copies = {copy_of_box(way, stated, element_bytes, slab, component, values)}});
      job->launch({&array, 1});
      job->wait();
      values += slab.cells() * element_bytes;
    }
    return;
  }
  if (!gpu::is_device_memory(array))
    return copy_box_on_host(way, array, stated, element_bytes, part, component, values);
  if constexpr (gpu::built) {
    const std::unique_ptr<Queue> queue = cuda_queue();
    queue->follow(stream);
    copy_box_on_gpu(*queue, way, array, stated, element_bytes, part, component, values);
  }
}

}  // namespace

std::vector<Box> slabs_of(const Box& box, Index element_bytes) {
  Index room = std::max<Index>((Index{32} << 20) / element_bytes, 1);
  Triple step{};
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = std::max<Index>(std::min(room, box.size(axis)), 1);
    room = step[axis] < box.size(axis) ? 1 : room / step[axis];
  }
  std::vector<Box> slabs;
  for (Index z = box.begin[2]; z < box.end[2]; z += step[2])
    for (Index y = box.begin[1]; y < box.end[1]; y += step[1])
      for (Index x = box.begin[0]; x < box.end[0]; x += step[0])
        slabs.push_back(intersect(box, {{x, y, z}, {x + step[0], y + step[1], z + step[2]}}));
  return slabs;
}

Layout dense_layout(const Box& box) {
  return {
      .box = box, .strides = {1, box.size(0), box.size(0) * box.size(1)}, .component_stride = box.cells()};
}

void copy_box_on_host(Way way, std::byte* array, const Layout& layout, Index element_bytes, const Box& box,
                      Index component, std::byte* values) {
  for (const Box& slab : slabs_of(box, element_bytes)) {
    HostCopies({copy_of_box(way, layout, element_bytes, slab, component, values)}, omp_get_max_threads())
        .run({&array, 1});
    values += slab.cells() * element_bytes;
  }
}

}  // namespace detail

Box whole_box(const Grid& grid, const FieldOptions& options) {
  Box box{.end = {1, 1, 1}};
  for (int axis = 0; axis < grid.dimensions(); ++axis)
    box.end[axis] = grid.cells(axis) + (options.staggered[axis] && !grid.periodic(axis) ? 1 : 0);
  return box;
}

Box owned_box(const Grid& grid, const FieldOptions& options, int rank) {
  Box box = grid.owned(rank);
  if (box.empty()) return {};
  const Box whole = whole_box(grid, options);
  for (int axis = 0; axis < 3; ++axis)
    if (box.end[axis] == grid.cells(axis)) box.end[axis] = whole.end[axis];
  return box;
}

Index whole_length(const Grid& grid, const FieldOptions& options) {
  return whole_box(grid, options).cells() * options.components;
}

void check_field(const Grid& grid, const Field& field) {
  if (grid.rehearsal() != nullptr) throw InputError("halo: a rehearsed grid has no whole field");
  detail::checked_layout(grid, field, 0, false);
}

void copy_out(const Grid& grid, const Field& field, const Box& part, Index component, void* values,
              gpu::StreamHandle stream) {
  detail::copy_part(detail::Way::out_of_array, grid, field, part, component, static_cast<std::byte*>(values),
                    stream);
}

void copy_in(const Grid& grid, const Field& field, const Box& part, Index component, const void* values,
             gpu::StreamHandle stream) {
  detail::copy_part(detail::Way::into_array, grid, field, part, component,
                    static_cast<std::byte*>(const_cast<void*>(values)), stream);
}

}  // namespace multigrain::halo
