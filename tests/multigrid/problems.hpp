// Problems for the tests and the benchmarks, as functions of the node.
#pragma once

#include <multigrain/core/error.hpp>
#include <multigrain/multigrid/multigrid.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace multigrain::multigrid::problems {

template <class T>
using ByNode = std::function<T(Index x, Index y)>;

struct Problem {
  Index nx = 0, ny = 0;
  ByNode<double> east, north;           ///< Without them, the weights are 1.
  ByNode<std::optional<double>> fixed;  ///< The value of a fixed node.
  ByNode<double> f;                     ///< Without it, 0.
};

/// From 0 to 1, with no pattern.
inline double noise(Index x, Index y, Index seed = 0) {
  auto bits = static_cast<std::uint64_t>(x + (y << 21) + (seed << 42) + 1);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

/// Links in series: a link has the harmonic mean of its two nodes' permittivities, and is cut if one is 0.
inline void set_permittivity(Problem& problem, const ByNode<double>& eps) {
  const auto mean = [](double a, double b) { return a * b > 0 ? 2 * a * b / (a + b) : 0; };
  problem.east = [=](Index x, Index y) { return mean(eps(x, y), eps(x + 1, y)); };
  problem.north = [=](Index x, Index y) { return mean(eps(x, y), eps(x, y + 1)); };
}

inline const std::vector<std::string> names{"coax", "microstrip", "lines",     "points", "inclusions",
                                            "flat", "tall",       "stretched", "river",  "lakes"};

inline Problem make(const std::string& name, Index nx, Index ny) {
  using Fixed = std::optional<double>;
  const auto column = [=](double fraction) {
    return static_cast<Index>(fraction * static_cast<double>(nx - 1));
  };
  const auto row = [=](double fraction) {
    return static_cast<Index>(fraction * static_cast<double>(ny - 1));
  };
  const auto across = [=](Index x) { return static_cast<double>(x) / static_cast<double>(nx); };
  const auto up = [=](Index y) { return static_cast<double>(y) / static_cast<double>(ny); };
  const auto boxed = [=](auto inner) {
    return [=](Index x, Index y) {
      return x == 0 || y == 0 || x == nx - 1 || y == ny - 1 ? Fixed(0) : inner(x, y);
    };
  };
  const auto core = boxed([=](Index x, Index y) {
    return x >= column(0.25) && x <= column(0.75) && y >= row(0.25) && y <= row(0.75) ? Fixed(1) : Fixed();
  });
  const auto nothing_fixed = [](Index, Index) { return Fixed(); };
  const auto waves = [=](Index x, Index y) {
    return std::sin(9 * across(x)) * std::cos(7 * up(y)) + noise(x, y);
  };

  Problem problem{nx, ny, {}, {}, core, {}};
  if (name == "coax") {
  } else if (name == "microstrip") {  // a strip one node thick, on alumina
    problem.fixed = boxed([=](Index x, Index y) {
      return y == row(0.1) && x >= column(0.45) && x <= column(0.55) ? Fixed(1) : Fixed();
    });
    problem.east = [=](Index, Index y) { return y < row(0.1) ? 9.8 : y == row(0.1) ? 5.4 : 1.0; };
    problem.north = [=](Index, Index y) { return y < row(0.1) ? 9.8 : 1.0; };
  } else if (name == "lines") {  // two combs whose teeth are one node wide, and a slanted line
    problem.fixed = boxed([=](Index x, Index y) {
      const Index tooth = std::lround(across(x) * 13);
      const double foot = tooth % 2 == 0 ? 0.1 : 0.2;
      if (x == column(static_cast<double>(tooth) / 13) && y >= row(foot) && y <= row(foot + 0.5))
        return Fixed(tooth % 2);
      return x > column(0.2) && x < column(0.8) && y == row(0.75 + 0.2 * across(x)) ? Fixed(-1) : Fixed();
    });
  } else if (name == "points") {  // three single nodes, and no flux through the edges
    problem.fixed = [=](Index x, Index y) {
      for (const double at : {0.21, 0.5, 0.87})
        if (x == column(at) && y == row(at * at)) return Fixed(at);
      return Fixed();
    };
  } else if (name == "inclusions") {  // discs of 10^4 and 10^-4 times the permittivity, between two plates
    problem.fixed = [=](Index x, Index) { return x == 0 ? Fixed(0) : x == nx - 1 ? Fixed(1) : Fixed(); };
    set_permittivity(problem, [=](Index x, Index y) {
      const double wave = std::sin(16 * across(x)) * std::sin(13 * up(y));
      return wave > 0.4 ? 1e4 : wave < -0.6 ? 1e-4 : 1.0;
    });
  } else if (name == "flat" || name == "tall") {  // cells of 10 by 1, or of 1 by 30
    const double aspect = name == "flat" ? 10 : 1.0 / 30;
    problem.east = [=](Index, Index) { return 1 / aspect; };
    problem.north = [=](Index, Index) { return aspect; };
  } else if (name == "stretched") {  // cells that grow tenfold along x, and threefold along y
    problem.east = [=](Index x, Index y) { return std::pow(3, up(y)) / std::pow(10, across(x)); };
    problem.north = [=](Index x, Index y) { return std::pow(10, across(x)) / std::pow(3, up(y)); };
  } else if (name == "river") {  // a narrow meander with ragged banks, whose depth falls to 1% at them
    problem.fixed = nothing_fixed;
    problem.f = waves;
    set_permittivity(problem, [=](Index x, Index y) {
      const double off =
          (up(y) - 0.5 - 0.35 * std::sin(19 * across(x))) / (0.07 + 0.01 * noise(x / 3, y / 3));
      return std::abs(off) < 1 ? 1.01 - off * off : 0;
    });
  } else if (name == "lakes") {  // many pieces, with dry nodes scattered in them
    problem.fixed = nothing_fixed;
    problem.f = waves;
    set_permittivity(problem, [=](Index x, Index y) {
      return std::sin(16 * across(x)) * std::sin(13 * up(y)) > 0.1 && noise(x, y, 1) > 0.05 ? 1.0 : 0.0;
    });
  } else {
    throw InputError("there is no problem named " + name);
  }
  return problem;
}

/// One block of a problem, in the host's memory.
struct Arrays {
  std::vector<double> east, north, f, u;
  std::vector<std::uint8_t> fixed;

  Arrays(const Problem& problem, const halo::Box& block)
      : east(problem.east ? block.cells() : 0),
        north(east.size()),
        f(problem.f ? block.cells() : 0),
        u(block.cells()),
        fixed(block.cells()) {
#pragma omp parallel for
    for (Index y = block.begin[1]; y < block.end[1]; ++y)
      for (Index x = block.begin[0]; x < block.end[0]; ++x) {
        const Index at = (y - block.begin[1]) * block.size(0) + x - block.begin[0];
        const std::optional<double> value = problem.fixed(x, y);
        fixed[at] = value ? 1 : 0;
        u[at] = value.value_or(0);
        if (problem.f) f[at] = problem.f(x, y);
        if (!problem.east) continue;
        east[at] = problem.east(x, y);
        north[at] = problem.north(x, y);
      }
  }

  [[nodiscard]] Operator matrix() const {
    return {{east.data(), 0, 1}, {north.data(), 0, 1}, {fixed.data()}};
  }
};

}  // namespace multigrain::multigrid::problems
