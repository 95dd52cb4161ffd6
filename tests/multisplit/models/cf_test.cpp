#include "model_file.hpp"

namespace multigrain::multisplit {
namespace {

std::vector<double> evenly(int count, double first, double step) {
  std::vector<double> values(count);
  for (int n = 0; n < count; ++n) values[n] = first + n * step;
  return values;
}

/// A steady flow over x and y, by the dimensions `outer` before those.
void add_flow(ModelFile& file, app::Words outer, ModelFile::Values east, ModelFile::Values north) {
  outer.insert(outer.end(), {"y", "x"});
  file.variables["uo"] = {
      outer, std::move(east), {{"standard_name", "eastward_sea_water_velocity"}, {"units", "m s-1"}}};
  file.variables["vo"] = {
      outer, std::move(north), {{"standard_name", "northward_sea_water_velocity"}, {"units", "m s-1"}}};
}

/// 24 x 20 cells of 1 km, 30 m deep.
ModelFile projected_sea() {
  ModelFile file;
  file.list("x", "x", evenly(24, 0.5, 1), {{"standard_name", "projection_x_coordinate"}, {"units", "km"}});
  file.list("y", "y", evenly(20, 0.5, 1), {{"standard_name", "projection_y_coordinate"}, {"units", "km"}});
  file.variables["bathymetry"] = {
      {"y", "x"}, ModelFile::constant(30), {{"standard_name", "sea_floor_depth_below_geoid"}}};
  return file;
}

std::string puff_for_10000_s(const std::string& initial, const std::string& flow = "") {
  return "flow = { file = 'cf.nc'" + flow +
         " }\ntime = { end = 1e4 }\nsolver = { rtol = 1e-3 }\nspecies = [{ name = 'A', initial = '" +
         initial + "' }]\n";
}
const std::string puff_at_8_km = "exp(-((x - 8000)^2 + (y - 8000)^2) / 4e6)";

TEST(CfFile, OnFixedLevelsMovesASpillAlikeWhicheverWayItsAxesRun) {
  const CaseFolder folder;
  for (const bool flipped : {false, true}) {
    ModelFile file;
    // At 60 degrees north these cells are 1 km square. The flipped grid also counts its longitudes from 0 to
    // 360.
    const double step = 1000 / metres_in_a_degree;
    std::vector<double> east = flipped ? evenly(24, 36 * step, -2 * step) : evenly(24, -10 * step, 2 * step);
    for (double& longitude : east) longitude += flipped && longitude < 0 ? 360 : 0;
    file.list("x", "x", east, {{"units", "degrees_east"}});
    file.list("y", "y", flipped ? evenly(20, 60 + 12 * step, -step) : evenly(20, 60 - 7 * step, step),
              {{"units", "degrees_north"}});
    file.list("lev", "lev",
              flipped ? std::vector{-50.0, -20.0, -10.0, 0.0} : std::vector{0.0, 10.0, 20.0, 50.0},
              {{"positive", flipped ? "up" : "down"}, {"units", "m"}});
    const auto by_level = [=](double top) {
      return [=](int, int, int k, int) {
        return std::array<double, 4>{top, 0, 0, NAN}.at(flipped ? 3 - k : k);
      };
    };
    add_flow(file, {"lev"}, by_level(0.6), by_level(0.3));
    file.write(folder.path("cf.nc"));
    const Solved solved =
        solve(puff_for_10000_s(
                  "(z > -5) * exp(-(((mod(x + 180, 360) - 180) * 55.6 - 1)^2 + ((y - 60) * 111.2)^2) / 4)"),
              {.options = {.output = folder.path("out.nc")}, .file = folder.path("case.toml")});
    const std::vector<double> longitudes = values_of(folder.path("out.nc"), "lon");
    double moment = 0, total = 0;
    for (std::size_t n = 0; n < solved.field.size(); ++n) {
      moment += solved.field[n] * std::remainder(longitudes[n % longitudes.size()], 360);
      total += solved.field[n];
    }
    EXPECT_NEAR(moment / total * metres_in_a_degree / 2, 7000, 100) << flipped;
    EXPECT_NEAR((centre_of(solved)[1] - 60) * metres_in_a_degree, 3000, 100) << flipped;
    EXPECT_EQ(values_of(folder.path("out.nc"), "depth")[0], 35);  // midway to the level without values
  }
}

TEST(CfFile, ThatLacksTheUpperLevelsOrARunsLengthIsRefused) {
  const CaseFolder folder;
  ModelFile file = projected_sea();
  add_flow(file, {"depth"}, ModelFile::constant(0.1), ModelFile::constant(0));
  file.list("depth", "depth", {15, 20, 25}, {{"units", "m"}});
  file.write(folder.path("cf.nc"));
  EXPECT_THAT(folder.refusal(puff_for_10000_s("1")), testing::HasSubstr("begins 15 m down"));
  file.list("depth", "depth", {5, 15, 25}, {{"units", "m"}});
  file.write(folder.path("cf.nc"));
  EXPECT_THAT(folder.refusal(edited(puff_for_10000_s("1"), "time = { end = 1e4 }", "")),
              testing::HasSubstr("give the run's length in time.end"));
}

TEST(CfFile, KnowsLongitudesByRomsOwnStandardNames) {
  const CaseFolder folder;
  ModelFile file;
  file.list("x", "x", evenly(8, 5, 0.01),
            {{"units", "degree_east"}, {"standard_name", "grid_longitude_at_cell_center"}});
  file.list("y", "y", evenly(6, 60, 0.01),
            {{"units", "degree_north"}, {"standard_name", "grid_latitude_at_cell_center"}});
  add_flow(file, {}, ModelFile::constant(0), ModelFile::constant(0));
  file.write(folder.path("cf.nc"));
  EXPECT_NEAR(centre_of(folder.solved(puff_for_10000_s("1") + "grid = { depth = 1 }"))[0], 5.035, 1e-9);
}

TEST(CfFile, OnSigmaLevelsTakesItsBedAndSurfaceFromTheFormula) {
  const CaseFolder folder;
  ModelFile file = projected_sea();
  file.variables["bathymetry"].texts.clear();
  file.variables["elevation"] = {{"y", "x"}, ModelFile::constant(2)};
  file.list("sigma", "sigma", {-0.125, -0.375, -0.625, -0.875},
            {{"standard_name", "ocean_sigma_coordinate"},
             {"formula_terms", "sigma: sigma eta: elevation depth: bathymetry"}});
  add_flow(
      file, {"sigma"}, [](int, int, int k, int) { return 0.8 - 0.2 * k; }, ModelFile::constant(0));
  file.write(folder.path("cf.nc"));
  // The second level from the top lies between z = -6 and -14.
  const Solved solved = folder.solved(puff_for_10000_s("(abs(z + 10) < 1) * " + puff_at_8_km));
  EXPECT_NEAR(centre_of(solved)[0], 14000, 100);
  EXPECT_NEAR(solved.results.budgets[0].initial, 8 * std::numbers::pi * 4e6, 1e4);
}

TEST(CfFile, OnATurnedGridHasItsEastwardAndNorthwardVelocitiesTurnedToo) {
  const CaseFolder folder;
  ModelFile file = projected_sea();
  const double cosine = 0.8 * 1000 / metres_in_a_degree, sine = 0.6 * 1000 / metres_in_a_degree;
  file.variables["lon"] = {{"y", "x"},
                           [=](int i, int j, int, int) { return cosine * (i - 7) - sine * (j - 12); },
                           {{"units", "degrees_east"}}};
  file.variables["lat"] = {{"y", "x"},
                           [=](int i, int j, int, int) { return sine * (i - 7) + cosine * (j - 12); },
                           {{"units", "degrees_north"}}};
  add_flow(file, {}, ModelFile::constant(0.5), ModelFile::constant(0));
  file.write(folder.path("cf.nc"));
  const std::string puff = "exp(-(x^2 + y^2) * 3000)";
  const auto expect_at = [&](const std::string& keys, double east_m, double north_m) {
    const auto [x, y] = centre_of(folder.solved(puff_for_10000_s(puff, keys)));
    EXPECT_NEAR(x * metres_in_a_degree, east_m, 100);
    EXPECT_NEAR(y * metres_in_a_degree, north_m, 100);
  };
  expect_at("", 5000, 0);

  file.variables["uo"].texts.erase("standard_name");
  file.write(folder.path("cf.nc"));
  const std::string named = ", variables = { u = 'uo', v = 'vo' }";
  EXPECT_THAT(folder.refusal(puff_for_10000_s(puff)), testing::HasSubstr("flow.variables"));
  EXPECT_THAT(folder.refusal(puff_for_10000_s(puff, named)), testing::HasSubstr("flow.directions"));
  expect_at(named + ", directions = 'grid'", 4000, 3000);
}

TEST(CfFile, OfSurfaceCurrentsNeedsTheLayersThickness) {
  const CaseFolder folder;
  ModelFile file = projected_sea();
  file.list("depth", "depth", {0.5}, {{"units", "m"}});
  add_flow(file, {"depth"}, ModelFile::constant(0), [](int i, int, int, int) { return i < 20 ? 0.4 : NAN; });
  file.variables["uo"].values = [](int i, int, int, int) { return i < 20 ? 0 : NAN; };
  file.write(folder.path("cf.nc"));
  EXPECT_THAT(folder.refusal(puff_for_10000_s("1")), testing::HasSubstr("grid.depth"));
  EXPECT_NEAR(folder.solved(puff_for_10000_s("1") + "grid = { depth = 2 }").results.budgets[0].initial,
              2 * 20e3 * 20e3, 1);
}

TEST(CfFile, TakesItsLandFromAMaskThoughItsVelocitiesThereAreZero) {
  const CaseFolder folder;
  for (const bool marks_land : {false, true}) {
    ModelFile file = projected_sea();
    add_flow(file, {}, ModelFile::constant(0), ModelFile::constant(0));
    file.variables["lsm"] = {{"y", "x"},
                             [=](int i, int, int, int) { return (i < 4) == marks_land; },
                             {{"standard_name", marks_land ? "land_binary_mask" : "sea_binary_mask"}}};
    file.write(folder.path("cf.nc"));
    EXPECT_NEAR(folder.mass(puff_for_10000_s("1")), 30 * 20e3 * 20e3, 1);
  }
}

TEST(CfFile, ThatCannotBeReadRightlyIsRefusedByName) {
  const CaseFolder folder;
  const std::pair<std::function<void(ModelFile&)>, const char*> faults[] = {
      {[](ModelFile& file) {
         file.dimensions["xq"] = 25;
         file.variables["uo"].dimensions[1] = "xq";
       },
       "different points"},
      {[](ModelFile& file) {
         file.dimensions["member"] = 2;
         add_flow(file, {"member"}, ModelFile::constant(0), ModelFile::constant(0));
       },
       "'member'"},
      {[](ModelFile& file) {
         file.list("s", "s", {1, 2}, {{"standard_name", "ocean_double_sigma_coordinate"}});
         add_flow(file, {"s"}, ModelFile::constant(0), ModelFile::constant(0));
       },
       "ocean_double_sigma_coordinate"},
      {[](ModelFile& file) {
         file.variables["crs"] = {{}, ModelFile::constant(0), {{"grid_mapping_name", "mercator"}}};
         file.variables["uo"].texts["grid_mapping"] = "crs";
       },
       "mercator"},
      {[](ModelFile& file) {
         file.variables["lon"] = {{"y", "x"}, [](int i, int j, int, int) { return 0.01 * (i + j); }};
         file.variables["lat"] = {{"y", "x"}, [](int, int j, int, int) { return 0.01 * j; }};
       },
       "right angles"},
      {[](ModelFile& file) { file.variables["uo"].dimensions = file.variables["vo"].dimensions = {"x"}; },
       "unstructured"}};
  for (const auto& [spoil, cause] : faults) {
    ModelFile file = projected_sea();
    add_flow(file, {}, ModelFile::constant(0), ModelFile::constant(0));
    spoil(file);
    file.write(folder.path("cf.nc"));
    EXPECT_THAT(folder.refusal(puff_for_10000_s("1")),
                testing::AllOf(testing::HasSubstr("cf.nc"), testing::HasSubstr(cause)));
  }
}

// After Parcels-code/Parcels#1763. The top quarter of 10 m moves at 0.875 m/s, from 300 m, for 1000 s.
TEST(SigmaField, LiesOverAFlatBedOrFollowsTheCasesOwn) {
  const CaseFolder folder;
  ModelFile file;
  file.list("s_rho", "s_rho", {-0.875, -0.625, -0.375, -0.125},
            {{"positive", "up"},
             {"standard_name", "ocean_sigma_coordinate"},
             {"formula_terms", "sigma: s_rho eta: zeta depth: h"}});
  file.list("u", "s_rho", {0.125, 0.375, 0.625, 0.875}, {{"units", "m s-1"}});
  file.variables.insert({{"h", {{}, ModelFile::constant(10)}}, {"zeta", {{}, ModelFile::constant(0)}}});
  file.write(folder.path("sigma.nc"));
  const std::string text = R"toml(
    grid = { size = [200, 1, 4], x = [0, 2000], z = [-10, 0] }
    time = { end = 1000 }
    flow = { u = { file = "sigma.nc", variable = "u" } }
    boundary = { x = "outflow" }
    species = [{ name = "c", initial = "exp(-((x - 300) / 60)^2) * (z > -2.5)" }]
    solver = { rtol = 1e-3 }
  )toml";
  const std::string over_a_bed = edited(text, "z = [-10, 0]", "depth = 10");
  EXPECT_NEAR(centre_of(folder.solved(text))[0], 1175, 1);
  EXPECT_NEAR(centre_of(folder.solved(over_a_bed))[0], 1175, 1);

  file.variables["s_rho"].texts = {{"positive", "up"}, {"units", "m"}};
  file.write(folder.path("sigma.nc"));
  EXPECT_THAT(folder.refusal(over_a_bed), testing::HasSubstr("fixed heights"));
}

}  // namespace
}  // namespace multigrain::multisplit
