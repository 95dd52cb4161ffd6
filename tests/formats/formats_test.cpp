// The kept samples still open, and a newer format is refused. A sample never changes. Those that mg-study
// reads are opened in tests/study, and transport's checkpoint in tests/multisplit.
#include "common/input/cluster_file.hpp"
#include "common/input/input_files.hpp"
#include "common/run/calibration_file.hpp"
#include "faults/drivers.hpp"
#include "multisplit/files/forcing/netcdf_reader.hpp"
#include "support/refusal.hpp"

namespace multigrain::faults {
namespace {

/// A copy of a sample, with a format that is yet to come.
std::string newer_copy(const test::Scratch& folder, const std::string& name) {
  std::string bytes = app::read_file(sample(name)).bytes;
  if (name.ends_with(".nc"))  // the attribute's padded name, its type and its length precede the value
    bytes.at(bytes.find("multigrain_format") + 20 + 4 + 8 + 3) = 9;
  else
    bytes.at(bytes.find('1', bytes.find("format"))) = '9';
  return folder.write(name, bytes);
}

TEST(Formats, APlateAndItsCheckpointGiveTheKeptField) {
  const test::Scratch folder;
  const json results =
      results_of(jacobi_job.brief_run() +
                 Words{"--restart", sample("jacobi-checkpoint-1.nc"), "--output", folder.path("field.nc")});
  EXPECT_EQ(results.at("probes").at(0).at("potential").get<double>(), 3);
  const multisplit::NetcdfReader kept(sample("jacobi-field-1.nc"));
  const multisplit::NetcdfReader fresh(folder.path("field.nc"));
  EXPECT_EQ(fresh.numbers("", "format"), kept.numbers("", "format"));
  for (const char* variable : {"x", "y", "potential"})
    EXPECT_THAT(fresh.read(variable), testing::Pointwise(testing::DoubleNear(2e-9), kept.read(variable)));
}

// The plate is the first, with 1000 added to every potential.
TEST(Formats, ACheckpointWithAnOffsetGoesOnToTheUnbrokenRunsField) {
  const Words run = jacobi_job.on("cpu", sample("plate-1-offset.toml")) + Words{"--precision", "single"};
  const json results = results_of(run + Words{"--restart", sample("jacobi-checkpoint-2.nc")});
  EXPECT_EQ(results, results_of(run + Words{"--method", "chebyshev"}));
  EXPECT_NEAR(results.at("electrodes").at(0).at("charge").get<double>(),
              results_of(jacobi_job.brief_run()).at("electrodes").at(0).at("charge").get<double>(), 1e-4);
}

// The potential is that of capacitors in series, of which the floating bar takes out a part of the lower.
TEST(Formats, ACheckpointOfMultigridGoesOnWithItsMaterials) {
  const json results =
      results_of(jacobi_job.on("cpu", sample("plate-1-materials.toml")) +
                 Words{"--tolerance", "1e-9", "--restart", sample("jacobi-checkpoint-3.nc")});
  EXPECT_NEAR(results.at("electrodes").at(0).at("potential").get<double>(), 0.0625 / 0.59375, 1e-9);
  EXPECT_NEAR(results.at("probes").at(0).at("potential").get<double>(), 0.34375 / 0.59375, 1e-9);
}

TEST(Formats, ABookAndItsCheckpointsGiveBlackAndScholessFigures) {
  for (const char* checkpoint : {"pricer-checkpoint-1.nc", "pricer-checkpoint-2.nc"}) {
    const json record =
        test::record_of(pricer_job.brief_run() + Words{"--restart", sample(checkpoint), "--json", "-"});
    EXPECT_THAT(record.dump(), testing::Not(HasSubstr("simulated again")));
    const json call = record.at("results").at("trades").at(0);
    EXPECT_NEAR(call.at("price").get<double>(), 10.450583572, 4 * call.at("std_error").get<double>() + 1e-8);
    const json delta = call.at("greeks").at("delta").at("A");
    EXPECT_NEAR(delta.at("value").get<double>(), 0.636830651, 4 * delta.at("std_error").get<double>());
  }
}

// The checkpoint has finished the first three trades, and has the fourth in hand.
TEST(Formats, SumsOfAnEstimatorThatIsGoneAreSimulatedAgainAndTheOthersKept) {
  const Words run =
      pricer_job.on("cpu", sample("book-1-models.json")) + Words{"--paths", "32768", "--json", "-"};
  const json unbroken = test::record_of(run);
  const json restarted = test::record_of(run + Words{"--restart", sample("pricer-checkpoint-1-models.nc")});
  EXPECT_THAT(restarted.dump(), HasSubstr("trade 'heston' and 1 more: simulated again"));
  EXPECT_LT(restarted.at("work").at("amount").get<double>(), unbroken.at("work").at("amount").get<double>());
  for (int t = 0; t < 4; ++t) {
    const auto price = [&](const json& record) {
      return record["results"]["trades"][t]["price"].get<double>();
    };
    EXPECT_NEAR(price(restarted), price(unbroken), 1e-9) << t;
  }
}

TEST(Formats, ACaseContinuesItsKeptOutputButNotANewerOne) {
  const test::Scratch folder;
  const std::string output = folder.write("out.nc", app::read_file(sample("multisplit-output-1.nc")).bytes);
  const Words restart = multisplit_job.brief_run() +
                        Words{"--restart", sample("multisplit-checkpoint-1-output.nc"), "--output"};
  results_of(restart + Words{output});
  EXPECT_THAT(multisplit::NetcdfReader(output).read("time"), testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(multisplit::NetcdfReader(output).read("A"),
              testing::Pointwise(testing::DoubleNear(1e-2),
                                 multisplit::NetcdfReader(sample("multisplit-output-1.nc")).read("A")));
  expect_failure(test::run(restart + Words{newer_copy(folder, "multisplit-output-1.nc")}), multisplit_job, 2,
                 "newer Multigrain");
}

TEST(Formats, AClusterFileAndACalibrationOpenButNewerOnesDoNot) {
  const auto site = [](const std::string& path) {
    return app::read_site(app::read_toml(app::read_file(path)));
  };
  const auto calibration = [](const std::string& path) {
    return app::read_calibration(app::read_json(app::read_file(path)));
  };
  EXPECT_EQ(site(sample("cluster-1.toml")).pue, 1.5);
  EXPECT_EQ(calibration(sample("calibration-1.json")).costs.at(1).unit_s, 1e-6);
  const test::Scratch folder;
  EXPECT_THAT(test::refusal_of([&] { return site(newer_copy(folder, "cluster-1.toml")); }),
              HasSubstr("newer Multigrain"));
  EXPECT_THAT(test::refusal_of([&] { return calibration(newer_copy(folder, "calibration-1.json")); }),
              HasSubstr("newer Multigrain"));
}

TEST(Formats, NewerInputsAndCheckpointsAreRefused) {
  const test::Scratch folder;
  for (const Job& job : {jacobi_job, pricer_job, multisplit_job}) {
    expect_failure(test::run(job.on("cpu", newer_copy(folder, job.input))), job, 2, "newer Multigrain");
    const Words restart{"--restart", newer_copy(folder, job.driver + "-checkpoint-1.nc")};
    expect_failure(test::run(job.brief_run() + restart), job, 2, "newer Multigrain");
  }
}

}  // namespace
}  // namespace multigrain::faults
