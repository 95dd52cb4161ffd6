#include "jacobi/solver/relaxation.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/core/split.hpp>
#include <multigrain/core/trace.hpp>

#include "common/solver/poller.hpp"
#include "jacobi/kernels/weighted.hpp"

namespace multigrain::jacobi {
namespace {

/// Unequal shares are bands of rows. So are equal ones where bands of columns would send no less.
halo::Grid split_plate(MPI_Comm comm, const Mesh& mesh, const Options& layout) {
  const Index nx = mesh.x.nodes();
  const Index ny = mesh.y.nodes();
  const std::vector<double>& weights = layout.weights;
  halo::GridOptions options{.cells = {nx, ny}};
  const int ranks =
      layout.rehearsal != nullptr ? static_cast<int>(layout.rehearsal->nodes().size()) : size_of(comm);
  const bool unequal =
      std::adjacent_find(weights.begin(), weights.end(), std::not_equal_to{}) != weights.end();
  if (unequal) options.blocks[1] = split_by_weight(ny, weights);
  if (unequal || layout.in_bands || (ranks <= 3 && nx <= ny)) options.ranks = {1, ranks};
  return layout.rehearsal != nullptr ? halo::Grid(*layout.rehearsal, options) : halo::Grid(comm, options);
}

Cuts cuts_of(const halo::Grid& grid) {
  Cuts cuts{};
  for (int rank = 0; rank < grid.size(); ++rank)
    for (int axis = 0; axis < 2 && !grid.owned(rank).empty(); ++axis)
      cuts.at(axis) |= grid.owned(rank).size(axis) < grid.cells(axis);
  return cuts;
}

std::unique_ptr<Backend> backend_for(const Kernel& kernel, Device device,
                                     [[maybe_unused]] gpu::Timing timing) {
  if (kernel.weighted) return weighted_backend(kernel, device);
  if (device != Device::gpu) return cpu_backend(kernel);
  if constexpr (gpu::built) return gpu_backend(kernel, timing);
  throw DeviceError(gpu::absence_reason());
}

/// Collective. With several kinds of device, it is a whole number of the shortest best pass that covers the
/// longest. Neighbours redo about `depth` rows of a block, so it stays small beside the blocks.
int choose_depth(const halo::Grid& grid, const Backend& backend) {
  const bool works = !grid.owned().empty();
  const auto shortest =
      static_cast<Index>(global_min(grid.comm(), works ? backend.best_sweeps() : Pass::most_sweeps));
  Index depth =
      round_up(static_cast<Index>(global_max(grid.comm(), works ? backend.best_sweeps() : 1)), shortest);
  for (int axis = 0; works && axis < 2; ++axis)
    if (const Index most = std::max<Index>(grid.cells(axis) / grid.ranks(axis) / 4, 1);
        grid.owned().size(axis) < grid.cells(axis) && most < depth)
      depth = backend.sweeps_in_pass(static_cast<int>(most));
  return static_cast<int>(global_min(grid.comm(), static_cast<double>(depth)));
}

}  // namespace

app::MemoryNeed memory_for(const BlockShape& shape, const Plate& plate, Device device) {
  const bool has_levels = shape.kernel.multigrid || shape.kernel.weighted;
  return shape.memory_need(device, Coefficients::bytes_per_node(plate, shape.kernel) +
                                       (has_levels ? Hierarchy::bytes_per_node(shape.kernel) : 0));
}

Relaxation::Relaxation(Plate plate, const std::optional<Mesh>& mesh, const Options& options, MPI_Comm comm,
                       app::Observer* observer)
    : grid_(split_plate(comm, mesh.value_or(Mesh::of(plate)), options)),
      cuts_(cuts_of(grid_)),
      device_(options.device) {
  Mesh nodes = mesh.value_or(Mesh::of(plate));
  const Kernel kind = options.kernel(!plate.uniform() || nodes.fitted());
  const gpu::Timing timing = coupled() && !kind.multigrid ? gpu::Timing::on : gpu::Timing::off;
  agree(comm, [&] { backend_ = backend_for(kind, device_, timing); });
  if (!kind.multigrid) depth_ = options.depth > 0 ? options.depth : choose_depth(grid_, *backend_);
  const BlockShape shape(grid_.owned(), cuts_, depth_, kind);
  if (observer != nullptr) observer->check_memory(memory_for(shape, plate, device_));
  const double offset = options.offset(plate.potentials());
  agree(comm, [&] {
    block_.emplace(Rasterizer(std::move(plate), std::move(nodes)), shape, offset, device_,
                   backend_->stream());
  });

  std::vector<halo::Field> fields;
  for (int age = 0; age < (kind.accelerated ? 2 : 1); ++age)
    fields.push_back(block_->view(age, grid_, depth_));
  exchange_.emplace(grid_, fields,
                    halo::ExchangeOptions{
                        .variant = options.variant, .transport = options.transport, .corners = depth_ > 1});
  narrow_exchange_.emplace(
      grid_, std::vector{block_->view(0, grid_, 2)},
      halo::ExchangeOptions{.variant = exchange_->variant(), .transport = halo::Transport::staged});
}

Pass Relaxation::next_pass(int sweeps, const Step<double>* steps) const {
  Pass pass{.domain = block_->domain(),
            .single = kernel().single,
            .sweeps = backend_->sweeps_in_pass(std::min(sweeps, block_->shape().most_sweeps)),
            .from = block_->field(0),
            .to = block_->next_field(0)};
  if (kernel().accelerated) {
    pass.steps = steps;
    pass.from_before = block_->field(1);
    pass.to_before = block_->next_field(1);
  }
  return pass;
}

/// A pass also writes as much of the halo as the later passes before the next exchange will read.
Rect Relaxation::area_for(int sweeps_after) const {
  const BlockShape& shape = block_->shape();
  if (shape.owned.empty()) return {};
  const Rect plate{0, 0, grid_.cells(0), grid_.cells(1)};
  return shape.owned.grown(sweeps_after).within(plate.moved(-shape.x_shift, -shape.y_shift));
}

/// What can be swept before the halo arrives. It leaves whole strips at the sides, as narrow ones cost as
/// much.
Rect Relaxation::independent_part(int sweeps) const {
  const Rect& owned = block_->shape().owned;
  const halo::Box box = grid_.interior(sweeps);
  Rect part = Rect{box.begin[0], box.begin[1], box.end[0], box.end[1]}.moved(owned.x0, owned.y0);
  const Index strip = backend_->strip_width(sweeps);
  if (part.x0 > owned.x0) part.x0 = std::max(part.x0, owned.x0 + strip);
  if (part.x1 < owned.x1) part.x1 = part.x0 + (part.x1 - part.x0) / strip * strip;
  return part;
}

void Relaxation::sweep(const Pass& pass, std::initializer_list<Rect> areas,
                       const std::function<void()>& poll) {
  std::array<Rect, 4> real;
  const auto end =
      std::copy_if(areas.begin(), areas.end(), real.begin(), [](const Rect& area) { return !area.empty(); });
  if (end != real.begin()) backend_->sweep(pass, {real.begin(), end}, poll);
}

void Relaxation::exchange_and_sweep(const Pass& pass, const Rect& area) {
  for (int age = 0; age < kernel().ages(); ++age)
    exchange_->rebind(age, block_->view(age, grid_, depth_).data);
  const Rect inner = independent_part(pass.sweeps);
  halo::Pending pending = exchange_->start(backend_->stream());
  if (exchange_->variant() == halo::Variant::sync || inner.empty()) {
    pending.finish();
    sweep(pass, {area});
    return;
  }
  bool arrived = false;
  sweep(pass, {inner}, [&] { arrived = arrived || pending.progress(); });
  pending.finish();
  sweep(pass, {{area.x0, area.y0, area.x1, inner.y0},
               {area.x0, inner.y1, area.x1, area.y1},
               {area.x0, inner.y0, inner.x0, inner.y1},
               {inner.x1, inner.y0, area.x1, inner.y1}});
}

void Relaxation::advance(int sweeps, const Steps& steps) {
  const TraceRange range("sweeps");
  for (int done = 0; done < sweeps;) {
    const Pass pass = next_pass(sweeps - done, &steps.at(done));
    const Rect area = area_for(sweeps - done - pass.sweeps);
    if (done == 0 && coupled())
      exchange_and_sweep(pass, area);
    else
      sweep(pass, {area});
    block_->swap();
    done += pass.sweeps;
  }
}

Hierarchy& Relaxation::hierarchy() {
  if (!hierarchy_)
    hierarchy_ = std::make_unique<Hierarchy>(
        grid_, *block_,
        multigrid::Options{device_, backend_->stream(), exchange_->variant(), exchange_->transport()});
  return *hierarchy_;
}

multigrid::Result Relaxation::cycle(const multigrid::Goal& goal, Hierarchy::Start start) {
  return cycled_ = hierarchy().solve(goal, start);
}

bool Relaxation::store(int age) const {
  if (!kernel().multigrid) return true;
  return hierarchy_ ? hierarchy_->store(age) : age == 0;
}

void Relaxation::load(int age) {
  if (kernel().multigrid && age == 1) hierarchy().take_direction();
}

void Relaxation::drop_levels() {
  if (hierarchy_) dropped_ += hierarchy_->statistics().halo;
  hierarchy_.reset();
}

/// One block cannot measure the plate's, so a rehearsal takes a uniform plate's.
const Response& Relaxation::response() {
  if (response_) return *response_;
  if (!kernel().weighted || grid_.rehearsal() != nullptr)
    return response_.emplace(Response{Spectrum(grid_.cells(0), grid_.cells(1))});
  response_ = hierarchy().response();
  if (!kernel().multigrid) drop_levels();
  return *response_;
}

const Spectrum& Relaxation::spectrum() { return response().spectrum; }

double Relaxation::scale() {
  const Encoding& encoding = block_->encoding();
  const double reach = encoding.tells_from_zero(response().reach) ? response().reach * encoding.unit() : 0;
  const double scale = std::max(reach, encoding.span());
  return scale > 0 ? scale : encoding.unit();
}

bool Relaxation::charge_dominates() { return block_->charged() && scale() > 2 * block_->encoding().span(); }

double Relaxation::residual_for(double bound) {
  const double residual = (bound - loss()) / (block_->encoding().unit() * spectrum().gain() * (1 + 1e-6));
  return std::fmin(std::fmax(residual, 0), DBL_MAX);
}

void Relaxation::exchange_rim() {
  narrow_exchange_->rebind(0, block_->view(0, grid_, 2).data);
  narrow_exchange_->run(backend_->stream());
}

double Relaxation::error_bound() {
  const TraceRange range("error bound");
  exchange_rim();
  double bound = kernel().multigrid ? spectrum().gain() * cycled_.residual.largest * (1 + 1e-9) : HUGE_VAL;
  // At the level of rounding, the bound with half a sweep of smoothing is the lower.
  if (!kernel().multigrid || (!kernel().weighted && cycled_.ending == multigrid::Ending::stalled))
    bound = std::min(bound, bound_from_norms());
  return block_->encoding().unit() * bound + loss();
}

double Relaxation::bound_from_norms() {
  const Rect& owned = block_->shape().owned;
  const ResidualNorms own =
      owned.empty() ? ResidualNorms{} : backend_->residual_norms(block_->domain(), block_->field(0), owned);
  std::array maxima{own.residual, own.smoothed, own.variation};
  {
    const meter::PhaseTimer timer(reduction_s_);
    global_max(grid_.comm(), maxima);
    if (grid_.rehearsal() != nullptr) grid_.rehearsal()->reduce(sizeof maxima);
  }
  return spectrum().error_bound({maxima[0], maxima[1], maxima[2]});
}

void Relaxation::take_largest(std::span<double> values) {
  const meter::PhaseTimer timer(reduction_s_);
  app::take_largest(grid_.comm(), values, grid_.owned().empty());
}

meter::Activity Relaxation::drain() {
  meter::Activity activity{.wait_s = reduction_s_, .compute_s = backend_->drain()};
  activity += exchange_->statistics();
  activity += narrow_exchange_->statistics();
  activity += dropped_;
  if (hierarchy_) activity += hierarchy_->statistics().halo;
  return activity;
}

}  // namespace multigrain::jacobi
