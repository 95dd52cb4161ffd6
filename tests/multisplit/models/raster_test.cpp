#include "model_file.hpp"

namespace multigrain::multisplit {
namespace {

const std::string raster_header =
    "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 6000000\ncellsize 10\nNODATA_value -9999\n";
/// Under a level of 100 it holds 100 m2 x (1.5 + 2 + 4 + 0.25) m, and one cell is a bank.
const std::string raster_rows = "98.5 98 -9999\n96 99.75 101\n";

std::string pond_over(const std::string& grid, const std::string& initial = "1") {
  return "grid = { " + grid +
         " }\nflow = { level = 100 }\ntime = { end = 1 }\nspecies = [{ name = 'A', initial = '" + initial +
         "' }]\n";
}

TEST(BedRaster, GivesTheExtentTheCellsAndTheLand) {
  const CaseFolder folder;
  folder.write("bed.asc", raster_header + raster_rows);
  const std::string bed = "bed = { file = 'bed.asc' }";
  const Solved solved = folder.solved(pond_over(bed));
  EXPECT_EQ(solved.problem.mesh.cells, (CellIndex{3, 2, 1}));
  EXPECT_EQ(solved.problem.mesh.high, (Point{500030, 6000020, 0}));
  EXPECT_NEAR(solved.results.budgets[0].final, 775, 1e-9);
  EXPECT_NEAR(folder.mass(pond_over(bed, "y > 6000010")), 350, 1e-9);  // the first row is the northern one
  EXPECT_NEAR(folder.mass(pond_over(bed + ", x = [500000, 500010]")), 550, 1e-9);
  // A definition serves too, and no maximum hides the cell without data.
  EXPECT_NEAR(
      folder.mass(pond_over("depth = 'max(-ground, -99)'") + "define = { ground = { file = 'bed.asc' } }"),
      950, 1e-9);
  // On a finer grid that cell is land exactly as far as it reaches.
  EXPECT_NEAR(folder.mass(pond_over("size = [12, 8, 1], depth = 'min(ground, -99)'") +
                          "define = { ground = { file = 'bed.asc' } }"),
              500, 1e-9);
}

TEST(BedRaster, IsReadAlikeHoweverItWasSaved) {
  const CaseFolder folder;
  const std::string forms[] = {
      "NCOLS\t3\r\nNROWS\t2\r\nXLLCENTER\t500005\r\nYLLCENTER\t6000005\r\nCELLSIZE\t10\r\n 98.5 98\r\n -9999 "
      "96\r\n 99.75 101\r\n\r\n",
      "ncols 3\nnrows 2\nxllcorner 500000,0\nyllcorner 6000000,0\ncellsize 10\nNODATA_value -9999\n98,5 98 "
      "-9999\n96 99,75 101",
      "ncols,3,\nnrows,2,\nxllcorner,500000,\nyllcorner,6000000,\ncellsize,10,\nNODATA_value,nan,\n98.5,98,"
      "nan\n96,99.75,101\n",
      "\xEF\xBB\xBFSurvey of 2024\nncols 3\nnrows 2\nxllcorner 5e5\nyllcorner 6e6\ndx 10\ndy "
      "10\nNODATA_value -3.4028234663852886e+38\n"
      "98.5 98 -3.402823e+38\n96 99.75 101\n"};
  for (const std::string& form : forms) {
    folder.write("bed.txt", form);
    EXPECT_NEAR(folder.mass(pond_over("bed = { file = 'bed.txt' }", "y > 6000010 or x < 500010")), 750, 1e-9)
        << form;
  }
}

TEST(BedRaster, InDegreesOrCutShortIsRefusedAndInFeetIsConverted) {
  const CaseFolder folder;
  const std::string text = pond_over("bed = { file = 'bed.asc' }");
  const std::pair<std::string, const char*> faults[] = {
      {raster_header + "98.5 98 -9999\n96 99.75\n", "bed.asc:8: this row has 2 values"},
      {raster_header + "98.5 98 -9999\n", "it has 3 values"},
      {raster_header + "98.5 98 deep\n96 99.75 101\n", "'deep'"},
      {raster_header + "98.5 98 -32768\n96 99.75 101\n", "missing = [-32768]"},
      {edited(raster_header, "cellsize 10\n", "") + raster_rows, "'cellsize'"},
      {"ncols 3\nnrows 2\nxllcorner -116.2\nyllcorner 48.7\ncellsize 0.0001\n" + raster_rows, "degrees"}};
  for (const auto& [raster, cause] : faults) {
    folder.write("bed.asc", raster);
    EXPECT_THAT(folder.refusal(text), testing::HasSubstr(cause));
  }
  folder.write("bed.asc", raster_header + raster_rows);
  folder.write("bed.prj", R"(PROJCS["Idaho",GEOGCS["NAD83",UNIT["Degree",0.01745]],UNIT["Foot",0.3048]])");
  EXPECT_NEAR(folder.mass(text), 775 * 0.3048 * 0.3048, 1e-6);
  folder.write("bed.prj", R"(GEOGCS["WGS 84",UNIT["Degree",0.01745]])");
  EXPECT_THAT(folder.refusal(text), testing::HasSubstr("in degrees"));
}

TEST(BedRaster, InNetcdfSaysWhetherItHoldsElevations) {
  const CaseFolder folder;
  folder.write_netcdf("bed.nc", {{"x", {"x"}, {5, 15, 25}},
                                 {"y", {"y"}, {15, 5}},
                                 {"z0", {"y", "x"}, {98.5, 98, NAN, 96, 99.75, 101}, {{"positive", "up"}}}});
  EXPECT_NEAR(folder.mass(pond_over("bed = { file = 'bed.nc', variable = 'z0' }")), 775, 1e-9);
  EXPECT_THAT(folder.refusal(pond_over("depth = { file = 'bed.nc', variable = 'z0' }")),
              testing::HasSubstr("grid.bed"));
}

// The bed falls by 0.1 m in each metre of x, and the turned square of 50 m2 has its middle at x = 15.
TEST(BedRaster, IsLaidOnACurvilinearGridByPosition) {
  const CaseFolder folder;
  folder.write("bed.asc",
               "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\n99.5 98.5 97.5\n99.5 98.5 97.5\n");
  EXPECT_NEAR(
      folder.mass(pond_over(
          "size = [4, 4, 1], x = '15 + 5 * (i - j)', y = '5 + 5 * (i + j)', bed = { file = 'bed.asc' }")),
      75, 1e-9);
}

}  // namespace
}  // namespace multigrain::multisplit
