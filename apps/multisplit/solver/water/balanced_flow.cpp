#include "multisplit/solver/water/balanced_flow.hpp"

#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {
namespace {

/// Of the largest flux.
constexpr double rounding_of_fluxes = 1e-13;

/// Most flows are polynomials in functions of time alone, with coefficients that depend on position. Such a
/// flow is balanced at all times if it is when each of those functions is an arbitrary number, and this gives
/// that steady flow. It is not set for any other, such as a travelling wave.
Expr with_arbitrary_times(Expr root) {
  Graph& graph = *root.graph;
  if (root.varies(with_frame)) return {};
  const auto steady = [](const Node& node) { return (node.varies & with_time) == 0; };
  std::map<int, Expr> made{{-1, {}}};
  for (const int id : graph.schedule({&root, 1}, steady)) {
    const Node node = graph[id];
    const auto [a, b, c] = node.operands;
    const auto separates = [&](int operand) { return steady(graph[operand]) || is_uniform(graph[operand]); };
    const bool is_polynomial = node.op == Op::add || node.op == Op::subtract || node.op == Op::multiply ||
                               (node.op == Op::divide && separates(b));
    if (steady(node))
      made[id] = {&graph, id};
    else if (is_polynomial || (node.op == Op::select && steady(graph[a])))
      made[id] = graph.make(node.op, made[a], made[b], made[c]);
    else if (is_uniform(node))
      made[id] = graph.constant(0.6 + 0.3 * std::sin(id));
    else if (node.op == Op::select && is_uniform(graph[a]))
      made[id] = made[c] + made[a] * (made[b] - made[c]);
    else
      return {};
  }
  return made[root.id];
}

/// An expression over some cells, sampled only along the axes that it varies with.
class Sampled {
 public:
  Sampled(const Case& problem, Expr value, const Subdomain& domain, const Cells& cells) {
    CellIndex size{};
    for (Index axis = 0, stride = 1; axis < 3; stride *= size[axis++]) {
      size[axis] = value.varies(1U << axis) ? cells.size(static_cast<int>(axis)) : 1;
      strides_[axis] = value.varies(1U << axis) ? stride : 0;
    }
    values_ = sampled(problem, value, problem.start, domain.global(cells.begin), size);
  }

  /// From the first of the cells, and `steps` further along `axis`.
  [[nodiscard]] double at(int i, int j, int k, int axis = 0, int steps = 0) const {
    return values_[i * strides_[0] + j * strides_[1] + k * strides_[2] + steps * strides_[axis]];
  }

 private:
  CellIndex strides_{};
  std::vector<double> values_;
};

}  // namespace

bool is_balanced(const Case& problem, const Discretisation& discrete, const Subdomain& domain) {
  const Cells& owned = domain.owned();
  std::vector<Sampled> fluxes;
  unsigned varies = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Expr flux = with_arbitrary_times(discrete.fluxes[axis]);
    if (!flux) return false;
    Cells faces = owned;
    ++faces.end[axis];
    fluxes.emplace_back(problem, flux, domain, faces);
    varies |= flux.node().varies;
  }
  if (varies == 0) return true;
  const Sampled water(problem, problem.water, domain, owned);
  const bool rises = problem.flow.w_from_continuity;
  const int levels = owned.size(2), rows = (varies & with_y) != 0 ? owned.size(1) : 1;
  double largest = 0, worst = 0;
#pragma omp parallel for reduction(max : largest, worst) if (domain.owned_cells() > 100'000)
  for (int j = 0; j < rows; ++j) {
    std::vector<double> gains(owned.size(0));
    for (int k = 0; k < levels; ++k) {
      for (int i = 0; i < owned.size(0); ++i) {
        for (int axis = 0; axis < 3; ++axis) {
          gains[i] += fluxes[axis].at(i, j, k) - fluxes[axis].at(i, j, k, axis, 1);
          largest = std::max(largest, std::abs(fluxes[axis].at(i, j, k)));
        }
        const bool open_above = k + 1 < levels ? water.at(i, j, k + 1) != 0 : problem.mesh.open(2, 1);
        if (!rises || !open_above) worst = std::max(worst, std::abs(std::exchange(gains[i], 0)));
      }
    }
  }
  return worst <= rounding_of_fluxes * largest;
}

}  // namespace multigrain::multisplit
