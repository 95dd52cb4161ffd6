#include "model_file.hpp"

namespace multigrain::multisplit {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The top level's 0.4 m/s, doubled on average, for 4 hours.
constexpr double end_of_top_puff_m = 6000 + 0.8 * 14400;

double puff_position_m(const CaseFolder& folder, const std::string& text) {
  return centre_of(folder.solved(text))[0] * metres_in_a_degree;
}

TEST(RomsFile, GivesTheGridTheDatesAndTheFlowOfEachLevel) {
  const CaseFolder folder;
  roms_channel().write(folder.path("his.nc"));
  const Solved solved = folder.solved(puff_in_model() + "time = { units = 'hours' }");
  EXPECT_EQ(solved.problem.mesh.cells, (CellIndex{24, 3, 4}));
  EXPECT_EQ(solved.problem.time_units.text(), "hours since 2020-03-01 00:00:00");
  EXPECT_EQ(solved.results.time, 4);
  EXPECT_NEAR(centre_of(solved)[0] * metres_in_a_degree, end_of_top_puff_m, 100);
  EXPECT_LT(solved.results.water.correction, 1e-9);
  EXPECT_NEAR(puff_position_m(folder, puff_in_model("file = 'his.nc'", "z < -14")), 6000 + 0.2 * 14400, 100);
}

TEST(RomsFile, GivesOneAnswerHoweverItIsCutPackedOrSpreadOverFiles) {
  const CaseFolder folder;
  const auto expect_same = [&](const std::string& flow, const char* form) {
    const Solved solved = folder.solved(puff_in_model(flow));
    EXPECT_NEAR(centre_of(solved)[0] * metres_in_a_degree, end_of_top_puff_m, 100) << form;
    EXPECT_LT(solved.results.water.correction, 1e-9) << form;
  };
  for (const int shift : {1, -1}) {
    ModelFile cut = roms_channel(shift);
    cut.variables["u"].scale = cut.variables["v"].scale = cut.variables["Cs_w"].scale = 1e-4;
    cut.write(folder.path("his.nc"));
    expect_same("file = 'his.nc'", "cut alike");
    EXPECT_NEAR(
        parse_case(puff_in_model(), {.file = folder.path("case.toml")}).geometry.centres->along[0][0] *
            metres_in_a_degree,
        shift > 0 ? 1000 : 0, 1e-6);
  }

  ModelFile bare = roms_channel();
  bare.split_off({"pm", "pn", "mask_rho", "Cs_w", "s_w"});
  bare.list("Cs_r", "s_rho", {-0.8, -0.45, -0.2, -0.05});
  bare.write(folder.path("his.nc"));
  expect_same("file = 'his.nc'", "without metrics, a mask or the faces of its levels");

  ModelFile series = roms_channel();
  series.split_off({"h", "pm", "pn", "lon_rho", "lat_rho", "mask_rho"}).write(folder.path("grid.nc"));
  // The names do not sort as the times do, each file has units of its own, and the later repeats a record.
  series.list("ocean_time", "ocean_time", {24, 28},
              {{"units", "hours since 2020-02-28"}, {"calendar", "noleap"}});
  series.write(folder.path("his_10.nc"));
  series.list("ocean_time", "ocean_time", {0}, {{"units", "days since 2020-03-01"}, {"calendar", "noleap"}});
  series.write(folder.path("his_9.nc"));
  expect_same("file = 'his_*.nc', grid_file = 'grid.nc'", "a pattern");
  expect_same("file = ['his_9.nc', 'his_10.nc'], grid_file = 'grid.nc'", "a list");
  EXPECT_THAT(folder.refusal(puff_in_model("file = 'his_10.nc'")),
              AllOf(HasSubstr("'h'"), HasSubstr("flow.grid_file")));
}

TEST(RomsFile, InASeriesThatLacksOneIsRefusedUntilTheGapIsAllowed) {
  const CaseFolder folder;
  ModelFile file = roms_channel();
  for (const double hour : {0, 1, 3}) {
    file.list("ocean_time", "ocean_time", {hour}, {{"units", "hours since 2020-01-01"}});
    file.write(folder.path("his_" + std::to_string(hour) + ".nc"));
  }
  EXPECT_THAT(folder.refusal(puff_in_model("file = 'his_*.nc'")),
              AllOf(HasSubstr("between 2020-01-01 01:00:00"), HasSubstr("flow.longest_gap = 7200")));
  EXPECT_NEAR(puff_position_m(folder, puff_in_model("file = 'his_*.nc', longest_gap = 7200")),
              6000 + 0.4 * 10800, 100);
}

TEST(RomsFile, OnAPlaneKeepsItsOwnXAndYAndItsOwnClock) {
  const CaseFolder folder;
  ModelFile file = roms_channel();
  file.variables["lon_rho"].values = file.variables["lat_rho"].values = ModelFile::constant(0);
  file.variables["x_rho"] = {{"eta_rho", "xi_rho"}, [](int i, int, int, int) { return 1000 * i; }};
  file.variables["y_rho"] = {{"eta_rho"}, [](int j, int, int, int) { return 1000 * j; }};
  file.variables["ocean_time"].texts = {{"units", "second"}};
  file.write(folder.path("his.nc"));
  const Solved solved = folder.solved(edited(puff_in_model(), "x * 111.195", "x / 1000"));
  EXPECT_EQ(solved.problem.mesh.low, (Point{500, 500, -1}));
  EXPECT_EQ(solved.results.time, 100800);
  EXPECT_NEAR(centre_of(solved)[0], end_of_top_puff_m, 100);
}

TEST(RomsFile, OfDepthAveragesAloneHasOneLevel) {
  const CaseFolder folder;
  ModelFile file = roms_channel();
  file.variables["ubar"] = {{"ocean_time", "eta_u", "xi_u"}, ModelFile::constant(25), {{"units", "cm/s"}}};
  file.variables["vbar"] = {{"ocean_time", "eta_v", "xi_v"}, ModelFile::constant(0)};
  file.write(folder.path("both.nc"));
  file.split_off({"u", "v"});
  file.write(folder.path("his.nc"));
  for (const char* flow : {"file = 'his.nc'", "file = 'both.nc', variables = { u = 'ubar', v = 'vbar' }"})
    EXPECT_NEAR(puff_position_m(folder, puff_in_model(flow, "1")), 6000 + 0.25 * 14400, 100);
}

// The heights are those of ROMS's set_depth, midway between the faces of the lowest level.
TEST(RomsFile, HasItsLevelsWhereEitherTransformPutsThem) {
  const CaseFolder folder;
  const double h = 20, hc = 5, zeta = 0.5, s = -0.875, curve = -0.8;
  const double older = hc * s + (h - hc) * curve;
  const std::array heights{older + zeta * (1 + older / h),
                           zeta + (zeta + h) * (hc * s + h * curve) / (hc + h)};
  for (const int form : {0, 1, 2, 3}) {
    ModelFile file = roms_channel();
    file.variables["zeta"].values = ModelFile::constant(zeta);
    file.variables["Vtransform"].values = ModelFile::constant(1 + form % 2);
    if (form > 1) {  // as CROCO writes it
      file.split_off({"Vtransform", "hc", "Cs_w", "s_w"});
      file.numbers = {
          {"hc", {hc}}, {"sc_w", {-1, -0.75, -0.5, -0.25, 0}}, {"Cs_w", {-1, -0.6, -0.3, -0.1, 0}}};
      if (form == 3) file.texts["VertCoordType"] = "NEW";
      file.variables["u"].dimensions[2] = "eta_rho";
      file.variables["v"].dimensions[3] = "xi_rho";
    }
    file.write(folder.path("his.nc"));
    solve(puff_in_model() + "time = { end = 1 }",
          {.options = {.output = folder.path("out.nc")}, .file = folder.path("case.toml")});
    EXPECT_NEAR(values_of(folder.path("out.nc"), "z")[0], heights.at(form % 2), 1e-5) << form;
    EXPECT_EQ(NetcdfReader(folder.path("out.nc")).text("s", "standard_name"),
              "ocean_s_coordinate_g" + std::to_string(1 + form % 2));
  }
}

TEST(RomsFile, LeavesDryWhatItsMaskSaysAndKeepsAUniformConcentration) {
  const CaseFolder folder;
  ModelFile file = roms_channel();
  const auto is_dry = [](int j, int record) { return j == 1 && record == 1; };
  file.variables["h"].values = [](int, int j, int, int) { return j == 1 ? 0.5 : 20; };
  file.variables["wetdry_mask_rho"] = {file.variables["zeta"].dimensions,
                                       [=](int, int j, int n, int) { return !is_dry(j, n); }};
  file.variables["zeta"].values = [=](int, int j, int n, int) { return is_dry(j, n) ? NAN : -0.5 * n; };
  file.write(folder.path("his.nc"));
  const std::string text =
      "flow = { file = 'his.nc' }\nspecies = [{ name = 'A', initial = 1 }]\n"
      "boundary = { x = { type = 'outflow', values = { A = 1 } } }";
  const Solved solved =
      solve(text, {.options = {.output = folder.path("out.nc")}, .file = folder.path("case.toml")});
  EXPECT_THAT(solved.field, testing::Each(testing::DoubleNear(1, 1e-8)));
  const std::vector<double> values = values_of(folder.path("out.nc"), "A"),
                            level = values_of(folder.path("out.nc"), "level");
  EXPECT_EQ(values[0], 1);
  EXPECT_TRUE(std::isnan(values[24 * 3 * 4]) && std::isnan(level[24 * 3]));
  EXPECT_EQ(level[24 * 4], -0.5);

  file.split_off({"wetdry_mask_rho"});
  file.write(folder.path("unmasked.nc"));
  EXPECT_THAT(folder.refusal(edited(text, "his.nc", "unmasked.nc")),
              AllOf(HasSubstr("'zeta' has no value"), HasSubstr("2020-03-01 04:00"), HasSubstr("\"dry\"")));
}

// The curves at s = -0.75 are from the formulas in ROMS's set_scoord, for theta_s = 3 and theta_b = 0.5.
TEST(RomsFile, WithoutItsCurveWorksThatOutFromVstretching) {
  const CaseFolder folder;
  for (const auto& [kind, curve] : {std::pair{1, -0.659566666}, {2, -0.610394441}, {4, -0.480052411}}) {
    ModelFile file = roms_channel();
    file.split_off({"Cs_w", "s_w"});
    file.list("s_rho", "s_rho", {-0.875, -0.625, -0.375, -0.125});
    file.numbers = {{"Vstretching", {1.0 * kind}}, {"theta_s", {3}}, {"theta_b", {0.5}}};
    file.write(folder.path("his.nc"));
    const CaseFile problem = parse_case(puff_in_model(), {.file = folder.path("case.toml")});
    EXPECT_NEAR(problem.flow_file->terrain().curve.at(1), curve, 1e-8) << kind;
  }
}

TEST(RomsFile, MayStartOnADayThatOnlyTheCalendarOfAnOlderVersionHas) {
  const CaseFolder folder;
  for (const char* name : {"365.25_day", "360.0 days in every year"}) {
    ModelFile file = roms_channel();
    file.variables["ocean_time"].texts = {{"units", "seconds since 1900-02-28"}, {"calendar", name}};
    file.write(folder.path("his.nc"));
    EXPECT_THAT(parse_case(puff_in_model(), {.file = folder.path("case.toml")}).time_units.text(),
                HasSubstr("1900-02-29"));
  }
}

TEST(RomsFile, WithoutItsMaskIsRefusedUnlessTheSurfaceMarksItsLand) {
  const CaseFolder folder;
  const auto is_land = [](int i, int j) { return i == 9 && j == 1; };
  ModelFile file = roms_channel();
  file.split_off({"mask_rho"});
  file.texts["CPP-options"] = "REGIONAL MASKING SOLVE3D";
  for (const double on_land : {0.0, double{NAN}}) {
    file.variables["zeta"].values = [=](int i, int j, int, int) { return is_land(i, j) ? on_land : 0.1; };
    file.variables["v"].values = ModelFile::constant(0);
    file.write(folder.path("his.nc"));
    const std::string text =
        "flow = { file = 'his.nc' }\ntime = { end = 1 }\nspecies = [{ name = 'A', initial = 1 }]";
    if (on_land == 0)
      EXPECT_THAT(folder.refusal(text), AllOf(HasSubstr("'mask_rho'"), HasSubstr("flow.grid_file")));
    else
      EXPECT_NEAR(folder.solved(text).results.budgets[0].initial, (24 * 3 - 1) * 20.1e6, 1);
  }
  file.variables["mask_u"] = {{"eta_u", "xi_u"}, ModelFile::constant(1)};
  file.write(folder.path("his.nc"));
  EXPECT_THAT(folder.refusal(puff_in_model()), HasSubstr("'mask_rho'"));
}

// The sea stands at 1.5 m. One row is a flat at 1 m, and half of it a bank at 2 m, which keeps 0.1 m of
// water.
TEST(CrocoFile, FloodsItsFlatsWhetherZetaThereIsALevelOrADepth) {
  const CaseFolder folder;
  const auto bed = [](int i, int j) { return j != 1 ? 20 : i <= 12 ? -1 : -2; };
  for (const bool as_depth : {false, true}) {
    ModelFile file = roms_channel();
    file.variables["Dcrit"] = {{}, ModelFile::constant(0.1)};
    file.variables["u"].values = ModelFile::constant(0);
    file.variables["h"].values = [=](int i, int j, int, int) { return bed(i, j); };
    file.variables["zeta"].values = [=](int i, int j, int, int) {
      return std::max(1.5, 0.1 - bed(i, j)) + (as_depth && j == 1 ? bed(i, j) : 0);
    };
    file.write(folder.path("his.nc"));
    const Solved solved = folder.solved(
        "flow = { file = 'his.nc' }\ntime = { end = 1 }\nspecies = [{ name = 'A', initial = 1 }]");
    EXPECT_NEAR(solved.results.budgets[0].initial, (48 * 21.5 + 12 * 0.5 + 12 * 0.1) * 1e6, 1) << as_depth;
  }
}

TEST(CrocoFile, FromXiosLendsVariablesWhateverItCallsTheirRhoPoints) {
  const CaseFolder folder;
  ModelFile file = roms_channel();
  file.dimensions.insert({{"x_w", 26}, {"y_w", 5}});
  file.variables["AKt"] = {{"ocean_time", "s_w", "y_w", "x_w"}, [](int i, int, int, int) { return i; }};
  file.write(folder.path("his.nc"));
  const Solved solved = folder.solved(
      "flow = { file = 'his.nc' }\ntime = { end = 1 }\nspecies = [{ name = 'A', initial = { variable = 'AKt' "
      "} }]");
  EXPECT_NEAR(solved.results.budgets[0].initial, 12.5 * 24 * 3 * 20e6, 1);
}

// The centres lie 1 km apart, or 0.009 degrees, and the top one 1.3 m down.
TEST(Zone, ThatHoldsNoCentreOfACurvedGridOrOfItsLevelsIsRefused) {
  const CaseFolder folder;
  ModelFile file = roms_channel();
  file.variables["lon_rho"].values = [](int i, int, int, int) { return 290 + 1000 * i / metres_in_a_degree; };
  file.write(folder.path("his.nc"));
  const auto loaded = [](const std::string& rate) {
    return "flow = { file = 'his.nc' }\ntime = { end = 1 }\nspecies = [{ name = 'A' }]\nload = [{ species = "
           "'A', rate = '" +
           rate + "' }]";
  };
  for (const char* rate : {"(x - 290.05)^2 + y^2 < 1e-6", "z > -1", "z < -15 and abs(x - 290.05) < 1e-3"})
    EXPECT_THAT(folder.refusal(loaded(rate)), HasSubstr("holds no cell's centre")) << rate;
  EXPECT_THAT(folder.refusal(loaded("abs(x + 69.9) < 0.05")), HasSubstr("from 0 to 360"));
  // These lie beside the grid, under its bed and above its surface.
  EXPECT_NEAR(folder.mass(loaded("(y > 0.02) + (z < -21) + (z > 1) + 1e-9")), 24 * 3 * 20e-3, 1e-4);
}

TEST(RomsFile, KeepsTheCorrectionFromLeakingThroughItsWalls) {
  const CaseFolder folder;
  for (const bool masked : {true, false}) {
    ModelFile file = roms_channel();
    file.variables["u"].values = [](int i, int, int, int) { return 0.3 + 0.002 * i; };
    if (!masked) {
      file.split_off({"mask_rho", "mask_v", "zeta"});
      file.variables["v"].values = ModelFile::constant(0);
    }
    file.write(folder.path("his.nc"));
    const Solved solved = folder.solved(
        "flow = { file = 'his.nc' }\ntime = { end = 3600 }\nspecies = [{ name = 'A', initial = 1 }]\n"
        "boundary = { x_min = { type = 'outflow', values = { A = 1 } } }");
    EXPECT_GT(solved.results.water.correction, 0.01);
    EXPECT_THAT(solved.field, testing::Each(testing::DoubleNear(1, 1e-8))) << masked;
  }
}

/// A tide of 12 hours and 1 m in the channel, which is closed at its high end. The file's level is
/// `level_share` times the one that its velocities balance.
ModelFile tide_in_channel(int hours_apart, double level_share = 1) {
  constexpr double frequency = 2 * std::numbers::pi / 43200;
  std::vector<double> times;
  for (int hour = 0; hour <= 12; hour += hours_apart) times.push_back(3600.0 * hour);
  ModelFile file = roms_channel();
  file.list("ocean_time", "ocean_time", times, {{"units", "seconds since 2020-02-28"}});
  const auto level = [=](int record) { return level_share * std::cos(frequency * times.at(record)); };
  file.variables["zeta"].values = [=](int, int, int record, int) { return level(record); };
  file.variables["u"].values = [=](int i, int, int, int record) {
    return -frequency * std::sin(frequency * times.at(record)) * 1000 * (24 - i) / (20 + level(record));
  };
  return file;
}

constexpr const char* uniform_in_tide =
    "flow = { file = 'his.nc' }\nspecies = [{ name = 'A', initial = 1 }]\n"
    "boundary = { x_min = { type = 'outflow', values = { A = 1 } }, x_max = 'no_flux' }";

/// With records a phase p apart, from slack water on, the first half of an interval fills
/// (1 - cos p) / 2p of what the peak flow would in all of it, while the velocities bring sin(p) / 8.
TEST(RomsFile, RunsATideThatIsRightButForTheTimeBetweenItsRecords) {
  const CaseFolder folder;
  for (const int hours : {1, 2, 3}) {
    tide_in_channel(hours).write(folder.path("his.nc"));
    const Solved solved = folder.solved(uniform_in_tide);
    const double phase = std::numbers::pi * hours / 6;
    const double lag = (1 - std::cos(phase)) / (2 * phase) - std::sin(phase) / 8;
    const double strongest = hours == 2 ? std::sin(phase) : (1 + std::cos(phase)) / 2;
    EXPECT_EQ(solved.results.time, 43200);
    EXPECT_NEAR(solved.results.water.correction, lag / strongest, 0.1 * lag / strongest) << hours;
    EXPECT_THAT(solved.field, testing::Each(testing::DoubleNear(1, 1e-8))) << hours;
  }
}

TEST(RomsFile, IsRefusedWithItsOwnRemediesIfItsLevelDoesNotFollowItsTide) {
  const CaseFolder folder;
  for (const double level_share : {0.2, -1.0}) {
    tide_in_channel(2, level_share).write(folder.path("his.nc"));
    EXPECT_THAT([&] { std::ignore = folder.solved(uniform_in_tide); },
                testing::ThrowsMessage<InputError>(
                    AllOf(HasSubstr("would need a correction"), HasSubstr(") and t = "),
                          HasSubstr("records closer in time"), testing::Not(HasSubstr("flow.discharge")))));
  }
}

TEST(RomsFile, LendsItsOwnVariablesAndPlacesPointsByLongitudeAndDepth) {
  const CaseFolder folder;
  ModelFile file = roms_channel();
  file.variables["salt"] = {{"ocean_time", "s_rho", "eta_rho", "xi_rho"},
                            [](int i, int, int k, int) { return i + 100 * k; }};
  file.write(folder.path("his.nc"));
  // The faces of the levels lie 20, 12.6, 6.8, 2.6 and 0 m down. The point is 7.25 km east.
  const std::string text =
      "flow = { file = 'his.nc' }\ntime = { end = 1 }\nspecies = [{ name = 'A', initial = { variable = "
      "'salt' } }]\n"
      "probe = [{ at = [0.0652008, 0], depth = 9.7 }]";
  EXPECT_NEAR(folder.solved(text).probe(0, 0, 0), 107.25, 1e-3);
  EXPECT_THAT(folder.refusal(edited(text, "9.7", "21")), HasSubstr("only 20 deep"));
  EXPECT_THAT(folder.refusal(edited(text, "0.0652008, 0", "0, 0.0652008")), HasSubstr("x is the longitude"));
}

TEST(RomsFile, ThatCannotBeReadRightlyIsRefusedByName) {
  const CaseFolder folder;
  const std::pair<std::function<void(ModelFile&)>, const char*> faults[] = {
      {[](ModelFile& file) { file.dimensions["s_rho"] = 1; }, "only some of its levels"},
      {[](ModelFile& file) { file.dimensions["xi_u"] = 12; }, "not the faces"},
      {[](ModelFile& file) { file.split_off({"Vtransform"}); }, "flow.vertical_transform"},
      {[](ModelFile& file) { file.split_off({"Cs_w"}); }, "'Cs_w'"},
      {[](ModelFile& file) { file.variables["pm"].values = ModelFile::constant(2e-3); }, "stride"},
      {[](ModelFile& file) { file.variables["u"].texts["units"] = "m2/s"; }, "m2/s"},
      {[](ModelFile& file) { file.variables["u"].values = ModelFile::constant(1e37); }, "'u' has no value"},
      {[](ModelFile& file) { file.variables["ocean_time"].texts.clear(); }, "flow.time_units"}};
  for (const auto& [spoil, cause] : faults) {
    ModelFile file = roms_channel();
    spoil(file);
    file.write(folder.path("his.nc"));
    EXPECT_THAT(folder.refusal(puff_in_model()), AllOf(HasSubstr("his.nc"), HasSubstr(cause)));
  }
  roms_channel().write(folder.path("his.nc"));
  EXPECT_THAT(folder.refusal(puff_in_model() + "time = { end = 2e4 }"), HasSubstr("to 2020-03-01 04:00:00"));
  EXPECT_THAT(folder.refusal(puff_in_model() + "grid = { size = [9, 9, 1] }"), HasSubstr("gives the grid"));
  EXPECT_THAT(folder.refusal(puff_in_model("file = 'his.nc', u = 1")), HasSubstr("gives the flow"));
  EXPECT_THAT(folder.refusal(puff_in_model("file = 'avg_*.nc'")), HasSubstr("no file matches"));
}

}  // namespace
}  // namespace multigrain::multisplit
