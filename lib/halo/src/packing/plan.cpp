#include "packing/plan.hpp"

#include <omp.h>
#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <climits>
#include <thread>

#include "boundary/fill.hpp"
#include "grid/field_check.hpp"

namespace multigrain::halo::detail {
namespace {

/// Numbers a rank's additions, so that each comes in a later wave than the earlier ones to any of its cells.
class Waves {
 public:
  int place(int field, const Box& target) {
    int wave = 0;
    for (const Addition& earlier : additions_)
      if (earlier.field == field && !intersect(earlier.target, target).empty())
        wave = std::max(wave, earlier.wave + 1);
    additions_.push_back({field, target, wave});
    return wave;
  }

 private:
  struct Addition {
    int field;
    Box target;
    int wave;
  };
  std::vector<Addition> additions_;
};

/// What the block `from` gives the block `to`, of one field. `waves` may be null.
std::vector<Copy> copies_between(const Plan& plan, int field, const Box& from, const Box& to,
                                 const AxisOrder& order, Waves* waves) {
  const bool reverse = plan.options.reverse;
  const Box& owner = reverse ? to : from;
  const RegionCopies copies{field, plan.fields[field], plan.layouts[field], order};
  std::vector<Copy> all;
  for (const Region& region :
       sent_regions(plan.grid, copies.field.options, plan.options.corners, owner, reverse ? from : to,
                    reverse ? Repeats::apart : Repeats::together)) {
    const int wave = reverse && waves != nullptr ? waves->place(field, source_box(region)) : 0;
    for (Copy copy : reverse ? copies.adding(region, owner) : copies.filling(region, owner)) {
      copy.wave = wave;
      all.push_back(copy);
    }
  }
  return all;
}

Link link_between(const Plan& plan, int rank, int peer, Waves* waves) {
  const Box& own = plan.grid.owned(rank);
  const Box& theirs = plan.grid.owned(peer);
  Link found{.peer = peer};
  for (int i = 0; i < std::ssize(plan.fields); ++i) {
    for (const Copy& copy : copies_between(plan, i, own, theirs, plan.wire_orders[i], nullptr))
      found.out.append(copy, &Copy::to);
    for (const Copy& copy : copies_between(plan, i, theirs, own, plan.wire_orders[i], waves))
      found.in.append(copy, &Copy::from);
  }
  return found;
}

/// A quick test that fails for nearly all ranks of a large job.
bool within_reach(const Grid& grid, const Triple& reach, const Box& a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis) {
    const Index gap = std::max(a.begin[axis] - b.end[axis], b.begin[axis] - a.end[axis]);
    if (gap < reach[axis]) continue;
    const Index gap_across_edge = grid.cells(axis) - a.size(axis) - b.size(axis) - gap;
    if (!grid.periodic(axis) || gap_across_edge >= reach[axis]) return false;
  }
  return true;
}

void find_copies(Plan& plan) {
  const Grid& grid = plan.grid;
  const Box& own = grid.owned();
  const Triple reach = plan.reach();
  Waves waves;
  for (int peer = 0; peer < grid.size(); ++peer) {
    if (peer == grid.rank()) {
      for (int i = 0; i < std::ssize(plan.fields); ++i)
        for (const Copy& copy : copies_between(plan, i, own, own, memory_order(plan.layouts[i]), &waves))
          plan.local.push_back(simplified(copy));
    } else if (within_reach(grid, reach, own, grid.owned(peer))) {
      Link found = link_between(plan, grid.rank(), peer, &waves);
      found.same_node = grid.shares_node_with(peer);
      if (found.out.bytes > 0 || found.in.bytes > 0) plan.links.push_back(std::move(found));
    }
  }
}

void require_one_device(const Plan& plan) {
  for (std::size_t i = 0; i < plan.fields.size(); ++i)
    if (const auto& device = plan.fields[i].device;
        plan.on_device[i] && (!device || device->identity() != plan.foreign->identity()))
      throw InputError(
          "halo exchange: its OpenCL fields must share one queue, and cannot be mixed with CUDA's");
}

std::string signature(const Plan& plan) {
  std::string bytes = wire::pack(plan.options.corners, plan.options.max_message_bytes, plan.options.reverse);
  for (const Field& field : plan.fields) {
    for (int axis = 0; axis < plan.grid.dimensions(); ++axis)
      bytes += wire::pack(field.element_bytes, field.options.components, field.options.width[axis],
                          field.options.staggered[axis]);
    bytes += fill_signature(plan.grid, field);
    if (plan.options.reverse) bytes += wire::pack(field.options.number);
  }
  return bytes;
}

/// A program that never set its thread count would otherwise start a thread per core in every rank.
int packing_threads(const Grid& grid) {
  const auto share = static_cast<int>(std::thread::hardware_concurrency()) / size_of(grid.node_comm());
  return std::clamp(share, 1, omp_get_max_threads());
}

}  // namespace

void MessageLayout::append(Copy copy, CopyEnd Copy::*end) {
  const Index element = copy.run_bytes;
  const Index alignment = std::min<Index>(element & -element, 16);
  copy.*end = {.offset = round_up(bytes, alignment),
               .strides = {element, element * copy.counts[0], element * copy.counts[0] * copy.counts[1]}};
  if (end == &Copy::to) copy.operation = Operation::copy;
  bytes = (copy.*end).offset + copy.bytes();
  copies.push_back(simplified(copy));
}

AxisOrder memory_order(const Layout& layout) {
  AxisOrder order{0, 1, 2};
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return layout.strides[a] < layout.strides[b]; });
  return order;
}

Plan::Plan(const Grid& on, const std::vector<Field>& arrays, const PlanOptions& given)
    : grid(on), options(given), fields(arrays), threads(packing_threads(on)) {
  agree(grid.comm(), [&] {
    if (options.max_message_bytes < 1 || options.max_message_bytes > INT_MAX)
      throw InputError("halo exchange: max_message_bytes must be from 1 to 2^31 - 1");
    for (const Field& field : fields) {
      layouts.push_back(checked_layout(grid, field, layouts.size(), options.reverse));
      has_fills = has_fills || detail::has_fills(grid, field.options);
      wire_orders.push_back(memory_order(layouts.back()));
      addresses.push_back(static_cast<std::byte*>(field.data));
      on_device.push_back(options.simulate_device || field.device || gpu::is_device_memory(field.data));
      if (options.simulate_device && (field.device || gpu::is_device_memory(field.data)))
        throw InputError("halo exchange: simulate_device takes host fields only");
      if (field.device) foreign = field.device;
    }
    if (foreign) require_one_device(*this);
  });
  multigrain::detail::require_same(grid.comm(), signature(*this),
                                   "halo exchange: its options, and the number, element sizes, components, "
                                   "widths, staggering and fills of its fields,");
  // Messages follow rank 0's memory order, which is usually everyone's.
  std::string orders = wire::pack(wire_orders);
  broadcast(grid.comm(), orders);
  wire::unpack(orders, wire_orders);
  find_copies(*this);
}

Link Plan::link(int rank, int peer) const { return link_between(*this, rank, peer, nullptr); }

Triple Plan::reach() const {
  Triple cells{1, 1, 1};
  for (int axis = 0; axis < grid.dimensions(); ++axis)
    for (const Field& field : fields)  // a staggered field reaches one cell further
      cells[axis] =
          std::max({cells[axis], field.options.width[axis].low + 1, field.options.width[axis].high + 1});
  return cells;
}

FieldMemory Plan::field_memory() const {
  const auto count = std::count(on_device.begin(), on_device.end(), true);
  return count == 0                       ? FieldMemory::host
         : count == std::ssize(on_device) ? FieldMemory::device
                                          : FieldMemory::mixed;
}

Bindings::Bindings(const Plan& plan)
    : now_(plan.addresses),
      before_(plan.addresses),
      foreign_(plan.foreign),
      has_cells_(!plan.grid.owned().empty()) {
  for (std::size_t i = 0; i < plan.fields.size(); ++i)
    foreign_bytes_.push_back(plan.fields[i].device ? bytes_needed(plan.fields[i], plan.layouts[i]) : 0);
  for (const std::byte* address : now_) in_gpu_memory_.push_back(gpu::is_device_memory(address));
  if (std::find(in_gpu_memory_.begin(), in_gpu_memory_.end(), true) != in_gpu_memory_.end())
    device_ = gpu::current();
}

void Bindings::check_device() const {
  if (const int current = gpu::current(); current != device_)
    throw InputError("halo: the plan was made on GPU " + std::to_string(device_) + ", but GPU " +
                     std::to_string(current) + " is current; call cudaSetDevice on this thread first");
}

void Bindings::rebind(std::size_t field, void* data) {
  if (field >= now_.size()) throw InputError("halo rebind: there is no field " + std::to_string(field));
  if (data == now_[field] || !has_cells_) return;
  if (data != before_[field]) check_array(field, data);
  before_[field] = std::exchange(now_[field], static_cast<std::byte*>(data));
}

void Bindings::check_array(std::size_t field, const void* data) const {
  if (foreign_bytes_[field] > 0) {
    try {
      return foreign_->check_array(data, foreign_bytes_[field]);
    } catch (const InputError& error) {
      throw InputError("halo rebind: field " + std::to_string(field) + ": " + error.what());
    }
  }
  const auto refuse = [&](const std::string& need) {
    throw InputError("halo rebind: field " + std::to_string(field) + " needs an array " + need);
  };
  if (data == nullptr || gpu::is_device_memory(data) != in_gpu_memory_[field])
    refuse(std::string("of the same shape, in ") + (in_gpu_memory_[field] ? "GPU" : "host") +
           " memory, as when the plan was made");
  if (const int device = gpu::device_of(data).value_or(device_); device != device_)
    refuse("on the plan's GPU " + std::to_string(device_) + ", not on GPU " + std::to_string(device));
}

}  // namespace multigrain::halo::detail
