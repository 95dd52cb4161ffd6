// Both back ends against a plain serial version of the finite volumes, stepped by classical Runge-Kutta.
#include <fmt/format.h>

#include <valarray>

#include "solve.hpp"
#include "support/gpu.hpp"

namespace multigrain::multisplit {
namespace {

const std::string plain_case = R"toml(
  grid = { size = [7, 5, 4], x = [0, 7], y = [0, 5], z = [0, 4], water = "z > 1 or x < 4", scheme = "limited" }
  time = { end = 1 }
  define = { roll = "0.02 * (z > 1)" }
  flow = { u = "(z > 1) * cos(3 * t + y) + roll * x * (7 - x) * (5 - 2 * z)", v = "0.5 - 0.2 * x", w = "roll * (2 * x - 7) * (z - 1) * (4 - z)" }
  diffusivity = { x = 0.1, y = "0.1 + 0.02 * z", z = "0.2 * (1 + t)" }
  species = [{ name = "A", initial = "2 + sin(x + 2 * y + 3 * z)", settling = 0.3, deposition = 0.4 }, { name = "B", initial = "x * z / 9" }]
  reaction = [{ equation = "A -> 2 B", rate = "A * B / (1 + B)" }]
  solver = { rtol = 1e-7 }
  [boundary]
  x_min = { type = "fixed", values = { A = "1 + t * z" } }
  x_max = { type = "outflow", values = { B = 3 } }
  y = "periodic"
)toml";

using PlainCell = std::array<int, 3>;
using PlainState = std::valarray<double>;

bool is_wet(PlainCell c) { return c[0] >= 0 && c[0] < 7 && c[2] >= 0 && c[2] < 4 && (c[2] >= 1 || c[0] < 4); }
int place_of(PlainCell c, int s) { return ((s * 4 + c[2]) * 5 + (c[1] + 5) % 5) * 7 + c[0]; }
PlainCell moved(PlainCell c, int axis, int step) {
  c[axis] += step;
  return c;
}

struct PlainScheme {
  const PlainState& y;
  double t;
  bool limited;

  [[nodiscard]] double value(PlainCell c, int s) const {
    if (c[0] < 0) return s == 0 ? 1 + t * (c[2] + 0.5) : 0;
    return c[0] > 6 ? (s == 1 ? 3 : 0) : y[place_of(c, s)];
  }
  /// Across the low face of c.
  [[nodiscard]] double gradient(PlainCell c, int axis, int s) const {
    const PlainCell below = moved(c, axis, -1);
    if (!is_wet(c) || !(is_wet(below) || below[0] == -1)) return 0;
    return (value(c, s) - value(below, s)) * (is_wet(below) ? 1 : 2);
  }
  [[nodiscard]] double at_face(PlainCell c, int axis, int s, int side) const {
    const double a = gradient(c, axis, s), b = gradient(moved(c, axis, 1), axis, s);
    return value(c, s) + (limited && a * b > 0 ? side * a * b / (a + b) : 0);
  }
  /// Upwards through the low face of c.
  [[nodiscard]] double flux(PlainCell c, int axis, int s) const {
    const PlainCell below = moved(c, axis, -1);
    const double x = c[0] + 0.5, cross = c[1] + 0.5, z = c[2] + 0.5;
    const double settled =
        axis == 2 && s == 0 && is_wet(c) ? 0.3 * (is_wet(below) ? 1 : 0.4) * at_face(c, 2, s, -1) : 0;
    const bool open = (is_wet(c) && is_wet(below)) || (axis == 0 && (c[0] == 0 || c[0] == 7));
    if (!open) return -settled;
    const double velocity =
        std::array{z > 1 ? std::cos(3 * t + cross) + 0.02 * c[0] * (7 - c[0]) * (5 - 2 * z) : 0,
                   0.5 - 0.2 * x, 0.02 * (2 * x - 7) * (c[2] - 1) * (4 - c[2])}[axis];
    const double diffusivity = std::array{0.1, 0.1 + 0.02 * z, 0.2 * (1 + t)}[axis];
    return velocity * (velocity > 0 ? at_face(below, axis, s, 1) : at_face(c, axis, s, -1)) -
           diffusivity * gradient(c, axis, s) - settled;
  }
  [[nodiscard]] PlainState rates() const {
    PlainState f(y.size());
    for (int n = 0; n < 140; ++n) {
      const PlainCell c{n % 7, n / 7 % 5, n / 35};
      for (int s = 0; s < 2 && is_wet(c); ++s) {
        f[place_of(c, s)] = (s == 0 ? -1 : 2) * value(c, 0) * value(c, 1) / (1 + value(c, 1));
        for (int axis = 0; axis < 3; ++axis)
          f[place_of(c, s)] += flux(c, axis, s) - flux(moved(c, axis, 1), axis, s);
      }
    }
    return f;
  }
};

void expect_plain_version(Device device, bool limited, double end = 1) {
  PlainState y(280);
  for (int n = 0; n < 140; ++n) {
    const PlainCell c{n % 7, n / 7 % 5, n / 35};
    if (!is_wet(c)) continue;
    y[n] = 2 + std::sin(c[0] + 2 * c[1] + 3 * c[2] + 3);
    y[n + 140] = (c[0] + 0.5) * (c[2] + 0.5) / 9;
  }
  const double h = end / 100;
  const auto f = [&](const PlainState& state, double t) { return PlainScheme{state, t, limited}.rates(); };
  for (int step = 0; step < 100; ++step) {
    const double t = step * h;
    const PlainState a = f(y, t), b = f(y + h / 2 * a, t + h / 2), c = f(y + h / 2 * b, t + h / 2),
                     d = f(y + h * c, t + h);
    y += h / 6 * (a + 2.0 * b + 2.0 * c + d);
  }
  const std::string text =
      end == 1 ? plain_case : edited(plain_case, "end = 1", fmt::format("end = {}, max_step = 1", end));
  const Solved solved = solve(limited ? text : edited(text, "limited", "upwind"), {.device = device});
  EXPECT_THAT(solved.field,
              testing::Pointwise(testing::DoubleNear(3e-5), std::vector(std::begin(y), std::end(y))));
  EXPECT_LT(worst_defect(solved), 1e-9);
}

TEST(FiniteVolumes, MatchAPlainVersion) {
  for (const bool limited : {true, false}) expect_plain_version(Device::cpu, limited);
}

TEST(FiniteVolumesGpu, MatchAPlainVersion) {
  MULTIGRAIN_NEED_GPU();
  for (const bool limited : {true, false})
    expect_plain_version(Device::gpu, limited, test::gpu_is_racechecked() ? 1e-3 : 1);
}

TEST(FiniteVolumes, TreatEveryAxisAlike) {
  for (const char* boundary : {"'periodic'", "{ type = 'fixed', values = { A = 't / 10' } }",
                               "{ type = 'outflow', values = { A = 2 } }"}) {
    std::vector<Solved> runs;
    for (int axis = 0; axis < 3; ++axis) {
      std::array<Index, 3> size{1, 1, 1};
      size[axis] = 12;
      runs.push_back(solve(
          fmt::format(
              "grid = {{ {0} = [0, 12] }}\ntime = {{ end = 9 }}\nflow = {{ {1} = -1 }}\ndiffusivity = {{ {0} "
              "= 0.2 }}\n"
              "boundary = {{ {0} = {2} }}\nspecies = [{{ name = 'A', initial = 'exp(-({0} - 4)^2 / 4)' }}]",
              axis_names[axis], "uvw"[axis], boundary),
          {.size = size}));
      EXPECT_LT(tolerances_apart(runs[0], runs[axis]), 10) << boundary << axis;
      EXPECT_LT(worst_defect(runs[axis]), 1e-6) << boundary << axis;
    }
  }
}

TEST(FiniteVolumes, KeepAUniformTracerUniformInAStreamOverABed) {
  const std::string text =
      edited(edited(edited(estuary(), "{ name = \"B\"", "{ name = 'salt', initial = 7 }, { name = \"B\""),
                    "values = { A", "values = { salt = 7, A"),
             "values = { B", "values = { salt = 7, B");
  const Solved solved = solve(text);
  EXPECT_GT(std::count(solved.of(1).begin(), solved.of(1).end(), 0.0), 63);
  for (const double salt : solved.of(1)) EXPECT_NEAR(salt, salt == 0 ? 0 : 7, 1e-10);
}

/// A chain of first-order decays of one rate leaves a Poisson distribution.
void expect_poisson_chain(Device device, double end) {
  std::string text = fmt::format(
      "grid = {{ size = [3, 1, 2] }}\ntime = {{ end = {} }}\ndiffusivity = {{ z = 1 }}\nsolver = {{ rtol = "
      "1e-5 }}\n",
      end);
  // The automatic atol follows each species up from 0, which takes many steps. So the chain's tail has a
  // fixed one, and in a short run every species has.
  for (int s = 0; s < most_species; ++s) {
    text += fmt::format("[[species]]\nname = 'S{}'\ninitial = {}\n{}", s, s == 0 ? 1 : 0,
                        end < 1 || s >= 64 ? "atol = 1e-7\n" : "");
  }
  for (int s = 1; s < most_species; ++s)
    text += fmt::format("[[reaction]]\nequation = 'S{} -> S{}'\nk = 1\n", s - 1, s);
  const Solved solved = solve(text, {.device = device});
  for (int s = 0; s < most_species; ++s)
    EXPECT_NEAR(solved.of(s)[4], std::exp(s * std::log(end) - end - std::lgamma(s + 1)), 2e-6);
}

TEST(Chemistry, TakesTheMostSpecies) {
  expect_poisson_chain(Device::cpu, 20);
  expect_poisson_chain(Device::cpu, 0.05);
}

TEST(ChemistryGpu, TakesTheMostSpecies) {
  MULTIGRAIN_NEED_GPU();
  expect_poisson_chain(Device::gpu, test::gpu_is_sanitized() ? 0.05 : 20);
}

}  // namespace
}  // namespace multigrain::multisplit
