#include "jacobi/solver/hierarchy.hpp"

#include <multigrain/core/trace.hpp>

#include "jacobi/kernels/weighted.hpp"

namespace multigrain::jacobi {
namespace {

template <class T>
multigrid::Array<T> owned_part(const BlockShape& shape, T* array) {
  return {array + shape.owned.y0 * shape.pitch + shape.owned.x0, shape.pitch};
}

/// `otherwise` stands for an array that is null.
template <class T>
multigrid::Values<T> owned_values(const BlockShape& shape, const T* array, T otherwise = 0) {
  return {array == nullptr ? nullptr : owned_part(shape, array).data, shape.pitch, otherwise};
}

multigrid::Operator operator_of(const Block& block) {
  const Links links = block.domain().links;
  return {.east = owned_values(block.shape(), links.east, 1.0),
          .north = owned_values(block.shape(), links.north, 1.0),
          .fixed = owned_values(block.shape(), links.fixed)};
}

}  // namespace

Hierarchy::Hierarchy(const halo::Grid& grid, Block& block, const multigrid::Options& options)
    : comm_(grid.comm()), block_(block), options_(options), solver_(grid, operator_of(block), options) {
  if (block.shape().kernel.multigrid) block.drop_weights();
}

void Hierarchy::take_source() {
  if (block_.charged() && has_charge_) return;
  has_charge_ = block_.charged();
  const BlockShape& shape = block_.shape();
  if (!has_charge_ || !shape.kernel.multigrid)
    return solver_.set_source(owned_values(shape, block_.domain().links.charge));
  auto* field = static_cast<double*>(block_.field(0));
  agree(comm_, [&] { block_.lay_out_charge(); });
  solver_.set_source(owned_values<double>(shape, field));
  block_.rewind(field);
}

multigrid::Result Hierarchy::solve(const multigrid::Goal& goal, Start start) {
  const TraceRange range("multigrid");
  take_source();
  if (start == Start::afresh) solver_.set_direction({});
  has_iterate_ = true;
  return solver_.resume(owned_part(block_.shape(), static_cast<double*>(block_.field(0))), goal);
}

bool Hierarchy::store(int age) {
  if (!has_iterate_) return age == 0;
  if (age == 0)
    solver_.copy_solution(owned_part(block_.shape(), static_cast<double*>(block_.field(0))));
  else
    solver_.copy_direction({block_.direction(), 2 * block_.shape().pitch});
  return true;
}

void Hierarchy::take_direction() { solver_.set_direction({block_.direction(), 2 * block_.shape().pitch}); }

// Let A w >= m > 0 at every free node, with w = 0 at the fixed ones. By the maximum principle, a residual r
// then stands for an error of at most max(w) max|r| / m. And no eigenvalue of the sweeps' operator, A over
// its diagonal d, lies below m / max(d w) (Collatz and Wielandt).
Response Hierarchy::response() {
  const TraceRange range("gain");
  const BlockShape& shape = block_.shape();
  const Domain domain = block_.domain();
  Buffer<double> scratch;
  if (!shape.kernel.multigrid) agree(comm_, [&] { scratch = block_.zeros<double>(); });
  double* w = shape.kernel.multigrid ? static_cast<double*>(block_.field(0)) : scratch.data();
  const auto peak = [&](Peak kind) {
    return global_max(comm_, peak_of(kind, domain, w, shape.owned, options_.device, options_.stream));
  };
  has_iterate_ = has_charge_ = false;

  constexpr double vast = 0x1p400;  // beside it, the values of the fixed nodes are as good as 0
  const double least =
      vast - solver_.solve(owned_part(shape, w), {.value = vast}, {.largest = vast / 4}).residual.largest;
  const double gain = least > 0 ? peak(Peak::of_values) / least : HUGE_VAL;
  const double lowest =
      shape.kernel.multigrid || least <= 0 ? 1 : least / peak(Peak::of_values_times_weights);
  Response response{Spectrum::measured(std::min(lowest, 1.0), gain)};
  block_.rewind(w);
  if (block_.charged()) {
    take_source();
    solver_.set_direction({});
    solver_.resume(owned_part(shape, w), {.reduction = 0.01});
    response.reach = peak(Peak::of_values);
    block_.rewind(w);
  }
  return response;
}

}  // namespace multigrain::jacobi
