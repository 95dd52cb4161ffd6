#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <sstream>

#include "support/command.hpp"
#include "support/gpu.hpp"
#include "support/record.hpp"

namespace multigrain::test {
namespace {

using nlohmann::json;
constexpr double pi = std::numbers::pi;

/// The device is the CPU unless the flags say otherwise.
Words example(const std::string& name, int ranks, const std::string& flags) {
  return on_ranks(ranks,
                  Words{program("mg-example-" + name), "--json", "-", "--device", "cpu"} + words_of(flags));
}

std::string checksum_of(const Words& command) { return record_of(command).at("results").at("checksum"); }

TEST(DiffusionExample, ConservesTheScalarOverTerrain) {
  const json record = record_of(example("diffusion", 2, "--size 43x30x7 --steps 300"));
  const json& results = record.at("results");
  EXPECT_GT(results.at("decay_per_s").get<double>() * 300 * 72, 3) << "the wave should have all but gone";
  EXPECT_LT(std::abs(results.at("relative_drift").get<double>()), 1e-6);
  EXPECT_EQ(record.at("driver"), "diffusion");
  EXPECT_GT(record.at("traffic").at("intra_node_bytes"), 0);
}

TEST(DiffusionExample, DampsASineModeAtDiffusivityTimesWavenumberSquared) {
  const double kx = 2 * pi * 5 / (425 * 12e3);
  const double ky = 2 * pi * 3 / (300 * 12e3);
  const double rate_per_s = 1e5 * (kx * kx + ky * ky);
  const json record = record_of(example("diffusion", 0, "--case sine --steps 30"));
  EXPECT_NEAR(record.at("results").at("decay_per_s").get<double>() / rate_per_s, 1, 1e-3);
}

/// The velocity along a point force in an unbounded solid, from Stokes's solution. The station lies along the
/// force or across it.
double stokes_velocity(double time_s, double r, bool along) {
  constexpr double p = 6.0, s = 3.5, density = 2.7;
  const auto force_rate = [](double t) {
    const double square = std::pow(pi * 3 * (t - 0.4), 2);
    return (1 - 2 * square) * std::exp(-square);
  };
  constexpr int nodes = 400;
  const double width = (r / s - r / p) / nodes;
  double near_field = 0;
  for (int n = 0; n < nodes; ++n) {
    const double lag = r / p + (n + 0.5) * width;
    near_field += lag * force_rate(time_s - lag) * width / (r * r);
  }
  const double speed = along ? p : s;
  return ((along ? 2 : -1) * near_field + force_rate(time_s - r / speed) / (speed * speed)) /
         (4 * pi * density * r);
}

TEST(SeismicExample, WavesArriveAtTheMaterialsSpeedsAndTheEdgesAbsorbThem) {
  const Scratch scratch;
  const Words command = example("seismic", 0, "--size 96x96x72 --seismograms") + Words{scratch.path("v.csv")};
  const json results = record_of(command).at("results");
  const double r = results.at("p_distance_km");
  EXPECT_NEAR(r / results.at("p_arrival_s").get<double>(), 6.0, 0.02 * 6.0);
  EXPECT_NEAR(results.at("s_distance_km").get<double>() / results.at("s_arrival_s").get<double>(), 3.5,
              0.01 * 3.5);

  // An echo from an edge would show as a difference from the unbounded solid.
  std::istringstream table(scratch.read("v.csv"));
  table.ignore(99, '\n');
  std::array<double, 2> misfit{};
  std::array<double, 2> power{};
  std::array<double, 2> velocity{};
  char comma = 0;
  for (double time_s = 0; table >> time_s >> comma >> velocity[0] >> comma >> velocity[1];)
    for (const int station : {0, 1}) {
      const double exact = stokes_velocity(time_s, r, station == 0);
      misfit[station] += std::pow(velocity[station] - exact, 2);
      power[station] += exact * exact;
    }
  for (const int station : {0, 1}) EXPECT_LT(std::sqrt(misfit[station] / power[station]), 0.1) << station;
}

const std::array<std::pair<const char*, std::string>, 2> small_runs{
    {{"diffusion", "--size 67x29x7 --steps 9"}, {"seismic", "--size 67x19x17 --steps 60"}}};

void expect_the_bits_of_one_cpu_rank(const std::vector<std::pair<int, std::string>>& layouts) {
  for (const auto& [name, flags] : small_runs) {
    const std::string checksum = checksum_of(example(name, 0, flags + " --threads 1"));
    EXPECT_NE(checksum_of(example(name, 0, flags + " --steps 8")), checksum);
    for (const auto& [ranks, more] : layouts)
      EXPECT_EQ(checksum_of(example(name, ranks, flags + more)), checksum) << name << ranks << more;
  }
}

TEST(Examples, GiveTheSameBitsOnAnyRankCount) {
  expect_the_bits_of_one_cpu_rank({{2, " --threads 2"},
                                   {3, " --comm sync"},
                                   {4, " --comm async --transport direct"},
                                   {7, " --transport ipc"}});
}

TEST(GpuExamples, GiveTheBitsOfTheCpu) {
  MULTIGRAIN_NEED_GPU();
  expect_the_bits_of_one_cpu_rank(
      {{0, " --device gpu"}, {3, " --device gpu --transport staged"}, {4, " --device gpu --transport ipc"}});
}

#ifdef MULTIGRAIN_HAS_OPENCL
void expect_opencl_to_give_the_bits_of_the_cpu(const std::string& device) {
  const std::string flags = "--size 67x29x9 --steps 9";
  const std::string checksum = checksum_of(example("diffusion", 0, flags));
  const std::string on_device = flags + " --device " + device;
  for (const int ranks : {0, 2}) {
    const Outcome outcome = run(example("diffusion-opencl", ranks, on_device));
    if (device == "cpu" && occurrences(outcome.err, "no OpenCL device") > 0) GTEST_SKIP() << outcome.err;
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(json::parse(outcome.out).at("results").at("checksum"), checksum) << ranks;
  }
}

TEST(DiffusionExample, GivesTheSameBitsOnOpencl) { expect_opencl_to_give_the_bits_of_the_cpu("cpu"); }

TEST(GpuDiffusionExample, GivesTheSameBitsOnOpencl) {
  MULTIGRAIN_NEED_GPU();
  expect_opencl_to_give_the_bits_of_the_cpu("gpu");
}

TEST(DiffusionExample, RefusesAnOpenclDeviceThatIsNotThere) {
  const Outcome outcome = run(example("diffusion-opencl", 0, "--size 9x9x9 --opencl abacus"));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(occurrences(outcome.err, "no OpenCL device"), 1) << outcome.err;
}
#endif

TEST(Examples, RefuseBadFlagsWithOneMessage) {
  for (const char* flags : {"--size 9x9", "--steps -1", "--comm fast", "--colour red"}) {
    const Outcome outcome = run(example("seismic", flags[2] == 's' ? 0 : 2, flags));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_EQ(occurrences(outcome.err, "seismic: "), 1) << outcome.err;
  }
}

}  // namespace
}  // namespace multigrain::test
