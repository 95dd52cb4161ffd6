// With the default goal, the figures are right in either precision, or the status says that they are not.
#include <gmock/gmock.h>

#include <fmt/format.h>

#include "jacobi/commands.hpp"

namespace multigrain::jacobi {
namespace {

class DefaultGoal : public testing::Test {
 protected:
  /// The top edge is `span` above the other edges and a round pin.
  [[nodiscard]] Words pin(double offset, double span, const Words& flags) const {
    return command(
        fmt::format("edges = {{ top = {1:.17e}, left = {0:.17e}, right = {0:.17e}, bottom = {0:.17e} }}\n"
                    "electrode = [{{ potential = {0:.17e}, circle = [0.2, 0.2, 0.05] }}]\n",
                    offset, offset + span),
        flags);
  }
  [[nodiscard]] Words command(const std::string& plate, const Words& flags) const {
    const std::string file =
        folder.write("plate.toml", plate + "size = [129, 129]\nprobe = [{ at = [0.5, 0.5] }]");
    return Words{test::program("mg-jacobi"), file, "--device", "cpu", "--threads", "1", "--json", "-"} +
           flags;
  }
  /// With the fastest method that keeps its field in that precision.
  static Words in(const std::string& precision) {
    return {"--precision", precision, "--method", precision == "single" ? "chebyshev" : "multigrid"};
  }
  static double charge(const json& record) { return record["results"]["electrodes"].back()["charge"]; }
  static double probe(const json& record) { return record["results"]["probes"][0]["potential"]; }

  test::Scratch folder;
};

// The figures are those of double precision.
TEST_F(DefaultGoal, ResolvesOneVoltOnAThousandInSinglePrecision) {
  const json record =
      record_of(pin(1000, 1, {"--precision", "single", "--method", "chebyshev", "--size", "1025x1025"}));
  EXPECT_NEAR(charge(record), -0.1541, 1e-4);
  EXPECT_NEAR(probe(record), 1000.2418, 1e-4);
  EXPECT_LT(record["results"]["error_bound"], 0.05);
}

TEST_F(DefaultGoal, DoesNotDependOnTheOffsetOrTheScale) {
  const json exact = record_of(pin(0, 1, {"--tolerance", "1e-10"}));
  for (const auto& [offset, span] : {std::pair{-5e5, 1.0}, {2e-26, -1e-31}, {3e29, 1e24}, {-0.5, 1.0}})
    for (const auto& [precision, error] : {std::pair{"single", 1e-4}, {"double", 1e-6}}) {
      const json record = record_of(pin(offset, span, in(precision)));
      EXPECT_NEAR(charge(record) / span, charge(exact), 2 * error) << offset << ", " << precision;
      EXPECT_NEAR((probe(record) - offset) / span, probe(exact), error) << offset << ", " << precision;
    }
}

TEST_F(DefaultGoal, IsMetByPlainSweepsAndFromAnUnfinishedField) {
  const double exact = probe(record_of(pin(0, 1, {"--tolerance", "1e-10"})));
  EXPECT_NEAR(probe(record_of(pin(0, 1, {"--precision", "single", "--method", "jacobi"}))), exact, 2e-4);
  const std::string checkpoint = folder.path("c.nc");
  record_of(pin(
      1000, 1,
      {"--precision", "single", "--method", "chebyshev", "--iterations", "40", "--checkpoint", checkpoint}));
  EXPECT_NEAR(probe(record_of(pin(1000, 1, {"--precision", "single", "--restart", checkpoint}))),
              1000 + exact, 1e-4);
}

TEST_F(DefaultGoal, AcceptsNoBoundThatHidesTheDifferenceOfTwoPotentials) {
  const auto shielded = [&](double shield, const char* precision) {
    return command(
        fmt::format("electrode = [{{ potential = {0}, rectangle = [0.125, 0.125, 0.875, 0.125] }},\n"
                    "  {{ potential = {0}, rectangle = [0.125, 0.875, 0.875, 0.875] }},\n"
                    "  {{ potential = {0}, rectangle = [0.125, 0.125, 0.125, 0.875] }},\n"
                    "  {{ potential = {0}, rectangle = [0.875, 0.125, 0.875, 0.875] }},\n"
                    "  {{ potential = {1}, circle = [0.5, 0.5, 0.1] }}]\n",
                    shield, shield + 1),
        in(precision));
  };
  const test::Outcome outcome = test::run(shielded(1e4, "single"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::HasSubstr("use --precision double"));
  EXPECT_NEAR(charge(record_of(shielded(1e6, "double"))), charge(record_of(shielded(0, "double"))), 1e-3);
}

// Between two edges the potential is a parabola, which the scheme reproduces. Each edge holds half the
// charge.
TEST_F(DefaultGoal, IsMetWithAChargeOfAnySizeBesideAnyPotentials) {
  struct Case {
    double left, right, density, width;
  };
  for (const auto [left, right, density, width] : {Case{5, 5, 1e-12, 1},
                                                   {0, 1e-6, 1, 1},
                                                   {0, 1e-30, 1e30, 1},
                                                   {0, 0, 1e30, 1e30},
                                                   {0, 0, -1e-20, 1e-6},
                                                   {0, 0, 1e-30, 1e-30}})
    for (const auto& [precision, error] : {std::pair{"single", 1e-4}, {"double", 1e-6}}) {
      const std::string file = folder.write(
          "slab.toml",
          fmt::format("size = [33, 33]\nwidth = {3:e}\n"
                      "edges = {{ left = {0:e}, right = {1:e}, bottom = 'insulating', top = 'insulating' }}\n"
                      "charge = [{{ density = {2:e}, rectangle = [0, 0, {3:e}, {3:e}] }}]",
                      left, right, density, width));
      const Words slab{test::program("mg-jacobi"), file, "--threads", "1", "--no-grid-error", "--json", "-"};
      const json results = record_of(slab + in(precision))["results"];
      const double half = density * width * width / 2;
      EXPECT_EQ(results["converged"], true) << density << ", " << precision;
      EXPECT_NEAR(results["edges"][0]["charge"].get<double>() / half, (left - right) / half - 1, 10 * error)
          << density << ", " << precision;
    }
}

TEST_F(DefaultGoal, WritesAFieldThatKeepsTheDigitsOfItsSpan) {
  const std::string file = folder.path("field.nc");
  record_of(
      pin(1e5, 1, {"--precision", "single", "--method", "chebyshev", "--size", "9x9", "--output", file}));
  EXPECT_THAT(test::run({"ncdump", "-h", file}).out, testing::HasSubstr("double potential"));
}

}  // namespace
}  // namespace multigrain::jacobi
