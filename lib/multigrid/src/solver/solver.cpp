// Flexible conjugate gradients: each direction is made conjugate to the last one explicitly, so the rounding
// of the preconditioner does no harm. An iteration waits for the device twice, for its products and its
// residual.
#include <multigrain/core/error.hpp>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/multigrid/multigrid.hpp>

#include <algorithm>
#include <cmath>

#include "ranks/caller_arrays.hpp"
#include "solver/floating_pieces.hpp"
#include "solver/hierarchy.hpp"
#include "solver/stopping.hpp"

namespace multigrain::multigrid {
namespace {

halo::Grid private_grid(const halo::Grid& grid) {
  multigrain::detail::check_mpi_thread();
  if (grid.dimensions() > 2 || grid.periodic(0) || grid.periodic(1) || grid.rehearsal() != nullptr)
    throw InputError("multigrid: the grid must have two axes that are not periodic, and cannot be rehearsed");
  return {grid.comm(), {.cells = {grid.cells(0), grid.cells(1)}}, grid.owned()};
}

Memory checked_memory(MPI_Comm comm, const Options& options) {
  const Device device = options.device;
  const int nodes = options.direct_nodes;
  if (!same_on_all(comm, wire::pack(nodes)) || nodes < 4 || nodes > 1024)
    throw InputError("multigrid: direct_nodes must be from 4 to 1024, and the same on all ranks");
  agree(comm, [&] {
    if (device != Device::cpu && device != Device::gpu)
      throw InputError(
          "multigrid: the device must be cpu or gpu, as in the Slot that placement gives a rank");
    if (device == Device::gpu && gpu::count() == 0)
      throw InputError("multigrid: there is no GPU: " + gpu::absence_reason());
  });
  return device == Device::gpu ? Memory::device : Memory::host;
}

/// A power of 2 that brings the largest residual into [2^-8, 2^24), well within single precision. It takes
/// few values, so that the last iteration's is usually right, and depends on no history.
double residual_scale(double largest) {
  const double exponent = std::clamp(std::logb(largest), -960.0, 960.0);
  return std::exp2(-32 * std::floor((exponent + 24) / 32) + 16);
}

}  // namespace

class Solver::State {
 public:
  State(const halo::Grid& grid, const Options& options)
      : context_{private_grid(grid), options,
                 detail::Executor(checked_memory(grid.comm(), options), options.stream)},
        hierarchy_(context_),
        arrays_(context_, layout()) {}

  void set_operator(const Operator& a);
  void set_source(const Values<double>& f);
  void set_direction(const Values<float>& direction);
  Result resume(Array<double> u, const Goal& goal);
  void wait() { context_.executor.wait(); }

  void copy_solution(Array<double> u) { arrays_.write(solved(u_), u, "u"); }
  void copy_direction(Array<float> direction) { arrays_.write(solved(p_), direction, "the direction"); }
  [[nodiscard]] Statistics statistics() const;

 private:
  [[nodiscard]] const detail::Level& finest() const { return hierarchy_.finest(); }
  [[nodiscard]] const detail::LevelLayout& layout() const { return finest().layout(); }

  template <class T>
  [[nodiscard]] static const T* solved(const Buffer<T>& buffer) {
    if (buffer.size() == 0) throw InputError("multigrid: there is nothing to copy before the first solve");
    return buffer.data();
  }

  void read_weights(const Operator& a);
  /// Makes room for the iterate and the direction.
  void prepare();
  /// Leaves it in the finest level's b.
  detail::Measures find_residual();
  /// False if no direction lowers the error.
  bool step();

  detail::Context context_;
  detail::Hierarchy hierarchy_;
  detail::CallerArrays arrays_;
  detail::FloatingPieces pieces_;
  detail::GivenWeights given_;
  Buffer<double> weights_, u_, f_;
  Buffer<float> p_;
  detail::Halos iterate_halos_;
  bool used_ = false;   ///< The levels hold more than zeros.
  bool valid_ = false;  ///< The last operator was accepted.
  bool has_source_ = false;
  double imbalance_ = 0;       ///< Of the source.
  double weight_scale_ = 1;    ///< The levels' operator over the caller's.
  double residual_scale_ = 1;  ///< b over the residual.
};

void Solver::State::read_weights(const Operator& a) {
  const bool any_array = on_any_rank(context_.comm(), a.east.data != nullptr || a.north.data != nullptr);
  if (!any_array && same_on_all(context_.comm(), wire::pack(a.east.value, a.north.value))) {
    weights_ = {};
    given_ = {nullptr, a.east.value, a.north.value};
    return;
  }
  if (weights_.size() == 0) weights_ = layout().allocate<double>(8);
  given_ = {weights_.data()};

  const detail::Blocks& blocks = layout().blocks();
  const detail::Area held = grown(layout().nodes(), 2 * detail::LevelLayout::widest_halo);
  const auto read = [&](const Values<double>& values, int axis, const detail::Area& leaving,
                        const char* name) {
    const detail::Nodes<double> links = layout().by_node(weights_.data()).after(axis);
    arrays_.read(values, links.data, name);
    context_.executor.copy<double>(intersect(held, leaving), {}, links);
  };
  read(a.east, 0, {blocks.nx - 1, 0, blocks.nx, blocks.ny}, "`east`");
  read(a.north, 1, {0, blocks.ny - 1, blocks.nx, blocks.ny}, "`north`");
}

void Solver::State::set_operator(const Operator& a) {
  using detail::Survey;
  detail::Executor& executor = context_.executor;
  valid_ = has_source_ = false;
  imbalance_ = 0;
  if (p_.size() > 0) executor.clear(p_.data(), p_.bytes());
  if (std::exchange(used_, true)) hierarchy_.finest().clear();
  read_weights(a);
  arrays_.read(a.fixed, finest().b(), "`fixed`");

  executor.reduce(Survey{{}, finest().stencils(), given_, finest().b()}, {layout().cells()});
  const double heaviest = executor.largest(context_.comm())[0];
  const auto sums = executor.sums(context_.comm());
  if (heaviest != 0 && !(heaviest >= 1e-150 && heaviest <= 1e150))
    throw InputError(
        "multigrid: every weight must be a number from 0 to 1e150, and the largest at least 1e-150");
  weight_scale_ = heaviest > 0 ? std::exp2(-std::logb(heaviest)) : 1;

  executor.run(detail::Assemble{{}, finest().stencils(), given_, finest().b(), weight_scale_},
               {layout().cells(detail::reach + 1)});
  hierarchy_.coarsen(sums[Survey::anisotropy] / std::max(sums[Survey::corners], 1.0), weights_.data());
  // Where no link is cut, only fixed nodes bound a piece.
  const bool may_float = sums[Survey::cuts] > 0 || sums[Survey::anchors] == 0;
  pieces_ = may_float ? detail::FloatingPieces(context_, finest()) : detail::FloatingPieces();
  executor.wait();
  valid_ = true;
}

void Solver::State::prepare() {
  if (!valid_) throw InputError("multigrid: the last operator was refused; call update() with another");
  if (u_.size() > 0) return;
  p_ = layout().allocate<float>(4);
  u_ = layout().allocate<double>(4);
  iterate_halos_ = layout().halos({layout().field(u_.data(), 4, 1), layout().field(p_.data(), 4, 1)});
}

void Solver::State::set_source(const Values<double>& f) {
  prepare();
  imbalance_ = 0;
  has_source_ = false;
  if (on_all_ranks(context_.comm(), f.data == nullptr && f.value == 0)) return;
  if (f_.size() == 0) f_ = layout().allocate<double>(4);
  arrays_.read(f, f_.data(), "f");
  has_source_ = true;
  if (pieces_.count() > 0) imbalance_ = pieces_.centre(context_, layout(), f_.data());
}

void Solver::State::set_direction(const Values<float>& direction) {
  prepare();
  arrays_.read(direction, p_.data(), "the direction");
}

detail::Measures Solver::State::find_residual() {
  detail::Executor& executor = context_.executor;
  const auto run = [&]<bool has_source>() {
    executor.reduce(
        detail::FindResidual<has_source>{
            {}, finest().stencils(), given_, u_.data(), f_.data(), residual_scale_, finest().b()},
        finest().tiling());
  };
  for (;;) {
    has_source_ ? run.operator()<true>() : run.operator()<false>();
    const auto most = executor.largest(context_.comm());
    if (!std::isfinite(most[0]))
      throw InputError("multigrid: u and f must be finite at the free nodes, and u at their neighbours");
    if (std::exchange(residual_scale_, residual_scale(most[0])) == residual_scale(most[0]))
      return {{most[0], most[1]}, most[2]};
  }
}

bool Solver::State::step() {
  detail::Executor& executor = context_.executor;
  hierarchy_.cycle();
  executor.reduce(detail::FindProducts{{}, finest().stencils(), finest().b(), finest().z(), p_.data()},
                  finest().tiling());
  const auto [zb, zAz, zAp, pAp, pb] = executor.sums(context_.comm());
  // If z is nearly a multiple of p, what would be left of it is rounding.
  const double beta = pAp > 0 && zAp / pAp * zAp < 0.999 * zAz ? -zAp / pAp : 0;
  const double alpha = (zb + beta * pb) / (zAz + beta * zAp) * weight_scale_ / residual_scale_;
  if (!std::isfinite(alpha) || alpha == 0) return false;
  executor.run(detail::Advance{{}, layout().frame(), alpha, beta, finest().z(), p_.data(), u_.data()},
               finest().tiling());
  iterate_halos_.fill();
  return true;
}

Result Solver::State::resume(Array<double> u, const Goal& goal) {
  prepare();
  detail::check_goal(context_.comm(), goal);
  arrays_.require(u, "u");
  arrays_.read(Values<double>{u.data, u.pitch}, u_.data(), "u");
  Result result{.imbalance = imbalance_};
  detail::Measures measures = find_residual();
  detail::StoppingRule rule(goal, measures);

  for (;;) {
    std::optional<Ending> ending = rule.judge(result.iterations, measures);
    if (!ending && goal.proceed && !goal.proceed({result.iterations, measures.residual}))
      ending = Ending::stopped;
    if (!ending && !step()) ending = Ending::stalled;
    if (!ending) {
      ++result.iterations;
      measures = find_residual();
      continue;
    }
    if (pieces_.count() > 0) {
      // The shift rounds u again, which may undo a tolerance that was only just met.
      pieces_.centre(context_, layout(), u_.data());
      iterate_halos_.fill();
      measures = find_residual();
      if (ending == Ending::converged && !rule.met(measures.residual)) continue;
    }
    result.ending = *ending;
    result.residual = measures.residual;
    copy_solution(u);
    return result;
  }
}

Statistics Solver::State::statistics() const {
  Statistics total{.floating_pieces = pieces_.count(),
                   .bytes = static_cast<Index>(weights_.bytes() + u_.bytes() + f_.bytes() + p_.bytes()),
                   .halo = iterate_halos_.statistics()};
  hierarchy_.add_statistics(total);
  arrays_.add_statistics(total);
  return total;
}

Solver::Solver(const halo::Grid& grid, const Operator& a, const Options& options)
    : state_(std::make_unique<State>(grid, options)) {
  state_->set_operator(a);
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

Solver::State& Solver::state() const {
  if (!state_) throw InputError("multigrid: the solver has been moved from");
  return *state_;
}

void Solver::update(const Operator& a) { state().set_operator(a); }

Result Solver::solve(Array<double> u, Values<double> f, const Goal& goal, Values<float> direction) {
  state().set_source(f);
  state().set_direction(direction);
  return resume(u, goal);
}

void Solver::set_source(Values<double> f) {
  state().set_source(f);
  state().wait();
}

void Solver::set_direction(Values<float> direction) {
  state().set_direction(direction);
  state().wait();
}

Result Solver::resume(Array<double> u, const Goal& goal) { return state().resume(u, goal); }

void Solver::copy_solution(Array<double> u) const { state().copy_solution(u); }
void Solver::copy_direction(Array<float> direction) const { state().copy_direction(direction); }
Statistics Solver::statistics() const { return state().statistics(); }

}  // namespace multigrain::multigrid
