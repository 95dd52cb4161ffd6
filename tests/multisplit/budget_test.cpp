// Each term of a budget is right by itself, however stiff the steps. The references are matrix exponentials.
#include <fmt/format.h>

#include <random>

#include "solve.hpp"
#include "support/gpu.hpp"

namespace multigrain::multisplit {
namespace {

using SquareMatrix = std::vector<std::vector<long double>>;

SquareMatrix matrix_product(const SquareMatrix& a, const SquareMatrix& b) {
  const std::size_t size = a.size();
  SquareMatrix product(size, std::vector<long double>(size));
  for (std::size_t i = 0; i < size; ++i) {
    long double* row = product[i].data();
    for (std::size_t k = 0; k < size; ++k) {
      const long double factor = a[i][k], *other = b[k].data();
      for (std::size_t j = 0; j < size; ++j) row[j] += factor * other[j];
    }
  }
  return product;
}

/// exp(time * a) - 1, by scaling and squaring. The scaled matrix is so small that one term of the series
/// does.
SquareMatrix exponential_less_one(SquareMatrix a, double time) {
  constexpr int squarings = 70;
  for (auto& row : a)
    for (long double& entry : row) entry *= std::ldexp(time, -squarings);
  for (int n = 0; n < squarings; ++n) {
    const SquareMatrix square = matrix_product(a, a);
    for (std::size_t i = 0; i < a.size(); ++i)
      for (std::size_t j = 0; j < a.size(); ++j) a[i][j] = 2 * a[i][j] + square[i][j];
  }
  return a;
}

/// A <-> P in 10 m of water that starts clean. A is fed at a strength of 1 - exp(-3 t / end): by the value at
/// the top, or in a ring by a load in the lowest cell. All values then rise, so no flux changes its sign.
struct SorbingColumn {
  int levels = 8;
  double end = 1e8, mixing = 0.01, forward = 1e-3, backward = 1e-3;
  double settling = 0, deposition = 0;  ///< Of P,
  bool on_bed = false;                  ///< unless it lies on the bed.
  bool is_ring = false;
  double rising = 0;  ///< The flow in a ring.
  int tracers = 0;    ///< With 3 the factors are sparse, and with 64 inexact if they may be.

  [[nodiscard]] std::string text() const {
    std::string others;
    for (int s = 0; s < tracers; ++s) others += fmt::format(", {{ name = 'X{}' }}", s);
    const std::string strength = fmt::format("(1 - exp(-3 * t / {}))", end);
    return fmt::format(
        "grid = {{ size = [1, 1, {}], z = [0, 10], scheme = 'upwind' }}\ntime.end = {}\ndiffusivity.z = {}\n"
        "reaction = [{{ equation = 'A <-> P', k = {}, k_reverse = {} }}]\n"
        "species = [{{ name = 'A' }}, {{ name = 'P', {} }}{}]\n{}",
        levels, end, mixing, forward, backward,
        on_bed ? "mobile = false" : fmt::format("settling = {}, deposition = {}", settling, deposition),
        others,
        is_ring ? fmt::format("boundary.z = 'periodic'\nflow.w = {}\n"
                              "load = [{{ species = 'A', at = [0.5, 0.5, 0], rate = '{} / {}' }}]",
                              rising, strength, end)
                : fmt::format("boundary.z_max = {{ type = 'fixed', values = {{ A = '{}' }} }}", strength));
  }

  /// The unknowns are masses: those of the cells, the terms of the budgets, and the two of the strength.
  [[nodiscard]] std::array<Budget, 2> exact_budgets() const {
    const int a = 0, p = levels, entered = 2 * levels, left = entered + 1, reacted = left + 1,
              one = reacted + 1, fading = one + 1;
    const double height = 10.0 / levels;
    const long double exchange = mixing / (height * height);
    SquareMatrix rates(fading + 1, std::vector<long double>(fading + 1));
    const auto move = [&](int from, int to, long double rate) {
      rates[from][from] -= rate;
      rates[to][from] += rate;
    };
    for (int k = 0; k < levels; ++k) {
      const int above = (k + 1) % levels;
      for (const int first : {a, p}) {
        if ((above == 0 && !is_ring) || (first == p && on_bed)) continue;
        move(first + k, first + above, exchange + rising / height);
        move(first + above, first + k, exchange + (first == p ? settling / height : 0));
      }
      if (on_bed && k > 0) continue;
      const double sorbing = on_bed ? forward / height : forward;
      move(a + k, p + k, sorbing);
      move(p + k, a + k, backward);
      rates[reacted][a + k] = sorbing;
      rates[reacted][p + k] = -backward;
    }
    const int fed = is_ring ? a : a + levels - 1;
    const long double feed = is_ring ? 1 / end : 2 * exchange * height;
    for (const int row : {fed, entered}) {
      rates[row][one] = feed;
      rates[row][fading] = -feed;
      if (!is_ring) rates[row][fed] -= 2 * exchange;
    }
    rates[fading][fading] = -3 / end;
    if (!is_ring && !on_bed) {
      move(p + levels - 1, left, 2 * exchange);
      move(p, left, deposition * settling / height);
    }

    const SquareMatrix change = exponential_less_one(rates, end);
    const auto at_end = [&](int n) { return static_cast<double>(change[n][one] + change[n][fading]); };
    std::array<Budget, 2> budgets{
        {{.reacted = -at_end(reacted)}, {.outflow = at_end(left), .reacted = at_end(reacted)}}};
    (is_ring ? budgets[0].sources : budgets[0].inflow) = at_end(entered);
    for (int n = 0; n < 2 * levels; ++n) budgets.at(n / levels).final += at_end(n);
    return budgets;
  }
};

void expect_exact_budgets(const SorbingColumn& column, Device device = Device::cpu) {
  SCOPED_TRACE(column.text());
  const Solved solved = solve(column.text(), {.device = device});
  ASSERT_EQ(solved.results.ending, Ending::finished);
  const std::array<Budget, 2> exact = column.exact_budgets();
  const double share = 5 * solved.problem.solver.rtol;
  for (int s = 0; s < 2; ++s) {
    const Budget& found = solved.results.budgets[s];
    for (const auto term :
         {&Budget::final, &Budget::inflow, &Budget::outflow, &Budget::sources, &Budget::reacted})
      EXPECT_NEAR(found.*term, exact.at(s).*term, share * (std::abs(exact.at(s).*term) + exact.at(s).final))
          << s;
  }
  EXPECT_LT(worst_defect(solved), 1e-5);
}

SorbingColumn random_column(unsigned seed) {
  std::mt19937 bits(seed);
  const auto between_powers = [&](double low, double high) {
    return std::pow(10, std::lerp(low, high, static_cast<double>(bits()) / 0x1p32));
  };
  SorbingColumn column{.levels = 2 + static_cast<int>(bits() % 7),
                       .end = between_powers(5, 9),
                       .mixing = between_powers(-3, 0),
                       .forward = between_powers(-8, -1),
                       .on_bed = bits() % 3 == 0,
                       .is_ring = bits() % 3 == 0,
                       .tracers = std::array{0, 3, 64}.at(seed % 3)};
  column.backward = bits() % 4 == 0 ? 0 : column.forward * between_powers(-1, 1);
  if (!column.on_bed && bits() % 3 != 0) column.settling = between_powers(-5, -1);
  column.deposition = bits() % 2 == 0 ? 0 : between_powers(-2, 0);
  if (column.is_ring && bits() % 2 == 0) column.rising = between_powers(-4, -1);
  return column;
}

TEST(Budgets, CountWhatCrossesAFixedTopInALongStepAsInflow) {
  expect_exact_budgets({.end = 1e9, .mixing = 1, .on_bed = true});
}

TEST(Budgets, LoseNothingWhereAPeriodicZWraps) {
  expect_exact_budgets({.mixing = 1, .forward = 1e-8, .backward = 0, .is_ring = true});
}

TEST(Budgets, AreRightTermByTermInRandomStiffColumns) {
  for (unsigned seed = 0; seed < 60; ++seed) expect_exact_budgets(random_column(seed));
}

TEST(BudgetsGpu, AreRightTermByTermInRandomStiffColumns) {
  MULTIGRAIN_NEED_GPU();
  if (test::gpu_is_sanitized()) GTEST_SKIP() << "too many steps for a sanitizer";
  for (unsigned seed = 0; seed < 12; ++seed) expect_exact_budgets(random_column(seed), Device::gpu);
}

}  // namespace
}  // namespace multigrain::multisplit
