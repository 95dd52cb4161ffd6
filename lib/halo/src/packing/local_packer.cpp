#include "packing/local_packer.hpp"

#include <cstring>

namespace multigrain::halo::detail {

LocalPacker::LocalPacker(const Plan& plan, Queue* queue) {
  PackingList list(plan);
  for (const Copy& copy : plan.local) list.add(copy);
  MessageLayout results;
  for (int i = 0; i < std::ssize(plan.fields); ++i) {
    const Field& field = plan.fields[i];
    const RegionCopies copies{i, field, plan.layouts[i], memory_order(plan.layouts[i])};
    for (const auto& [region, fill] :
         imposed_regions(plan.grid, field.options, plan.options.corners, plan.grid.owned())) {
      CellSource source(field, *fill, flipped_numbers(field, region));
      if (fill->kind == Fill::Kind::value) {
        for (const Copy& copy : copies.setting(region, source.at({}))) list.add(simplified(copy));
        continue;
      }
      Table& table = tables_.emplace_back(
          Table{std::move(source), region, copies.order, static_cast<Index>(field.element_bytes)});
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

void LocalPacker::tabulate() {
  packer_.wait_for_device();  // It may still be reading the last results.
  for (Table& table : tables_) {
    const auto [fast, middle, slow] = table.order;
    const Region& region = table.region;
    const auto source = [&](int axis, Index n) { return region[axis].source + n * region[axis].step; };
    const Index bytes = table.element_bytes;
    Index written = 0;
    Triple cell{};
    for (Index k = 0; k < region[slow].count; ++k)
      for (Index j = 0; j < region[middle].count; ++j)
        for (Index i = 0; i < region[fast].count; ++i) {
          cell[fast] = source(fast, i);
          cell[middle] = source(middle, j);
          cell[slow] = source(slow, k);
          const std::span<const std::byte> values = table.source.at(cell);
          for (Index component = 0; const Index offset : table.offsets)
            std::memcpy(results_ + offset + written, &values[component++ * bytes], bytes);
          written += bytes;
        }
  }
}

}  // namespace multigrain::halo::detail
