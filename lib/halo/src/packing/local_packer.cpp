#include "packing/local_packer.hpp"

#include <algorithm>
#include <cstring>

namespace multigrain::halo::detail {
namespace {

AxisOrder with_long_rows(AxisOrder order, const Region& region) {
  constexpr Index long_row = 16;
  std::stable_partition(order.begin(), order.end(), [&](int axis) { return region[axis].count >= long_row; });
  return order;
}

}  // namespace

LocalPacker::LocalPacker(const Plan& plan, Queue* queue) {
  PackingList list(plan);
  for (const Copy& copy : plan.local) list.add(copy);
  MessageLayout results;
  for (int i = 0; i < std::ssize(plan.fields); ++i) {
    const Field& field = plan.fields[i];
    RegionCopies copies{i, field, plan.layouts[i], {}};
    for (const auto& [region, fill] :
         imposed_regions(plan.grid, field.options, plan.options.corners, plan.grid.owned())) {
      const std::vector<bool> flipped = flipped_numbers(field, region);
      copies.order = memory_order(plan.layouts[i]);
      if (fill->kind == Fill::Kind::value) {
        CellSource source(field, *fill, flipped);
        for (const Copy& copy : copies.setting(region, source.at({}))) list.add(simplified(copy));
        continue;
      }
      copies.order = with_long_rows(copies.order, region);
      Table& table = tables_.emplace_back(Table{{field, *fill, flipped, region[copies.order[0]].count},
                                                region,
                                                copies.order,
                                                static_cast<Index>(field.element_bytes)});
      for (const Copy& copy : copies.in_place(region)) {
        results.append(copy, &Copy::from);
        table.offsets.push_back(results.copies.back().from.offset);
      }
    }
  }
  const MessageBuffer buffer = staged_buffer(plan, results.bytes, buffers_);
  results_ = buffer.data;
  list.unpack(results, buffer);
  packer_ = Packer(list, queue);
}

void LocalPacker::tabulate(Table& table) {
  const auto [fast, middle, slow] = table.order;
  const Region& region = table.region;
  const Index bytes = table.element_bytes;
  const Index components = std::ssize(table.offsets);
  CellRow row{.count = region[fast].count};
  row.first[fast] = region[fast].source;
  row.step[fast] = region[fast].step;
  std::byte* next = results_;
  for (Index k = 0; k < region[slow].count; ++k)
    for (Index j = 0; j < region[middle].count; ++j, next += row.count * bytes) {
      row.first[middle] = region[middle].source + j * region[middle].step;
      row.first[slow] = region[slow].source + k * region[slow].step;
      const std::span<const std::byte> values = table.source.at(row);
      if (components == 1) {
        std::memcpy(next + table.offsets[0], values.data(), values.size());
        continue;
      }
      for (Index component = 0; component < components; ++component)
        for (Index i = 0; i < row.count; ++i)
          std::memcpy(next + table.offsets[component] + i * bytes,
                      &values[(i * components + component) * bytes], bytes);
    }
}

}  // namespace multigrain::halo::detail
