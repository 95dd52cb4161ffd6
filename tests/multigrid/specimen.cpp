#include "specimen.hpp"

#include <cstring>

namespace multigrain::multigrid::test {
namespace {

/// Calls f(neighbour, weight) for each link of a node that has a weight.
template <class F>
void for_links(const Problem& problem, Index node, const F& f) {
  const Index x = node % problem.nx;
  const Index y = node / problem.nx;
  const auto link = [&](const problems::ByNode<double>& weights, Index from_x, Index from_y, Index to) {
    if (const double weight = weights ? weights(from_x, from_y) : 1; weight > 0) f(to, weight);
  };
  if (x > 0) link(problem.east, x - 1, y, node - 1);
  if (y > 0) link(problem.north, x, y - 1, node - problem.nx);
  if (x + 1 < problem.nx) link(problem.east, x, y, node + 1);
  if (y + 1 < problem.ny) link(problem.north, x, y, node + problem.nx);
}

bool is_fixed(const Problem& problem, Index node) {
  return problem.fixed(node % problem.nx, node / problem.nx).has_value();
}

}  // namespace

Specimen::Specimen(const Problem& given, MPI_Comm comm)
    : Specimen(given, halo::Grid(comm, {.cells = {given.nx, given.ny}})) {}

Specimen::Specimen(const Problem& given, const halo::Grid& blocks)
    : problem(given), grid(blocks), arrays(given, blocks.owned()) {}

Solution Specimen::solve(const Goal& goal, const Options& options) const {
  Solver solver(grid, arrays.matrix(), options);
  return solve(solver, goal);
}

Solution Specimen::solve(Solver& solver, const Goal& goal) const {
  std::vector<double> u = arrays.u;
  const Result result = solver.solve({u.data()}, {arrays.f.data()}, goal);
  return {result, gathered(u), solver.statistics()};
}

std::vector<double> Specimen::gathered(const std::vector<double>& block) const {
  const auto parts =
      gather_all(grid.comm(), {reinterpret_cast<const char*>(block.data()), block.size() * sizeof(double)});
  std::vector<double> all(problem.nx * problem.ny);
  for (int rank = 0; rank < grid.size(); ++rank) {
    const halo::Box& box = grid.owned(rank);
    const std::size_t row_bytes = box.size(0) * sizeof(double);
    for (Index j = 0; j < box.size(1) && row_bytes > 0; ++j)
      std::memcpy(&all[(box.begin[1] + j) * problem.nx + box.begin[0]], parts[rank].data() + j * row_bytes,
                  row_bytes);
  }
  return all;
}

std::vector<std::vector<Index>> floating_pieces_of(const Problem& problem) {
  std::vector<std::vector<Index>> pieces;
  std::vector<bool> seen(problem.nx * problem.ny);
  for (Index first = 0; first < std::ssize(seen); ++first) {
    if (seen[first] || is_fixed(problem, first)) continue;
    std::vector<Index> piece{first};
    seen[first] = true;
    bool anchored = false;
    for (std::size_t k = 0; k < piece.size(); ++k)
      for_links(problem, piece[k], [&](Index next, double) {
        if (is_fixed(problem, next)) {
          anchored = true;
        } else if (!seen[next]) {
          seen[next] = true;
          piece.push_back(next);
        }
      });
    if (!anchored && piece.size() > 1) pieces.push_back(std::move(piece));
  }
  return pieces;
}

Residual residual_of(const Problem& problem, const std::vector<double>& u) {
  std::vector<long double> f(u.size());
  for (Index node = 0; node < std::ssize(f) && problem.f; ++node)
    f[node] = problem.f(node % problem.nx, node / problem.nx);
  for (const auto& piece : floating_pieces_of(problem)) {
    long double sum = 0;
    for (const Index node : piece) sum += f[node];
    for (const Index node : piece) f[node] -= sum / static_cast<long double>(piece.size());
  }
  Residual most;
  for (Index node = 0; node < std::ssize(f); ++node) {
    long double r = f[node];
    long double diagonal = 0;
    for_links(problem, node, [&](Index other, long double weight) {
      r += weight * (static_cast<long double>(u[other]) - u[node]);
      diagonal += weight;
    });
    if (diagonal == 0 || is_fixed(problem, node)) continue;
    if (std::isnan(r)) return {HUGE_VAL, HUGE_VAL};
    most.largest = std::max(most.largest, static_cast<double>(std::abs(r)));
    most.scaled = std::max(most.scaled, static_cast<double>(std::abs(r) / diagonal));
  }
  return most;
}

double largest_difference(const Problem& problem, const std::vector<double>& u,
                          const problems::ByNode<double>& exact) {
  double most = 0;
  for (Index node = 0; node < std::ssize(u); ++node) {
    const double difference = std::abs(u[node] - exact(node % problem.nx, node / problem.nx));
    most = std::isnan(difference) ? HUGE_VAL : std::max(most, difference);
  }
  return most;
}

bool same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

Problem random_problem(Index seed, Index most) {
  using problems::noise;
  const auto draw = [=](Index which) { return noise(which, seed, 99); };
  const auto side = [&](Index which) {
    return 1 + static_cast<Index>(draw(which) * draw(which) * static_cast<double>(most));
  };
  const Index grain = 1 + static_cast<Index>(20 * draw(2));
  const double cut = draw(3) < 0.5 ? 0 : 0.3 * draw(4);
  const double held = draw(5) < 0.3 ? 0 : 0.1 * std::pow(draw(6), 4);
  const double aspect = draw(7) < 0.5 ? 1 : std::pow(10, 2 * draw(8) - 1);
  const auto weights = [=](Index which, double factor) {
    return [=](Index x, Index y) {
      return noise(x, y, which) < cut ? 0 : factor * std::pow(10, 4 * noise(x / grain, y / grain, seed));
    };
  };
  return {side(0),
          side(1),
          weights(seed + 1, aspect),
          weights(seed + 2, 1 / aspect),
          [=](Index x, Index y) {
            return noise(x, y, seed + 3) < held ? std::optional(noise(x, y, 4)) : std::nullopt;
          },
          [=](Index x, Index y) { return noise(x, y, seed + 5) - 0.4; }};
}

}  // namespace multigrain::multigrid::test
