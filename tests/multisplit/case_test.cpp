#include "multisplit/model/switches.hpp"
#include "solve.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

using test::refusal_of;
using testing::HasSubstr;

const std::string one_species = "time = { end = 100 }\nspecies = [{ name = 'A' }]\n";

TEST(CaseFiles, MistakesAreRefusedWithTheirKey) {
  const std::pair<const char*, const char*> cases[] = {
      {"difusivity = { x = 1 }", "case.toml:3: difusivity: unknown key; did you mean 'diffusivity'"},
      {"format = 2", "newer Multigrain"},
      {"grid = { size = [4, 4] }", "grid.size: expected the cells along x, y and z"},
      {"grid = { x = [1, 1] }", "grid.x: expected [low, high]"},
      {"grid = { water = 't > 1' }", "grid.water: this value may not depend on time"},
      {"flow = { u = 'A' }", "flow.u: this value may not depend on concentrations"},
      {"flow = { u = '1 / 0' }", "flow.u: its value is not a finite number"},
      {"flow = { v = 'sqrt(x - 2)' }", "flow.v: its value at (0.5, 0.5, 0.5) is"},
      {"diffusivity = { z = 'x - 2' }", "diffusivity.z: its value at (0.5, 0.5, 0.5) is -1.5"},
      {"define = { p = 'q', q = 'p + 1' }", "define.q: 'p' is defined by itself"},
      {"define = { speed = 1 }\nflow = { u = 'sped' }", "unknown name 'sped'; did you mean 'speed'"},
      {"flow = { u = '1.05^(T - 20)' }", "write t for the time, or define T"},
      {"diffusivity = { x = 'Dx' }", "unknown name 'Dx'"},
      {"define = { x = 1 }", "define.x: the name 'x' has a fixed meaning"},
      {"reaction = [{ equation = 'A -> B', k = 1 }]", "reaction[0].equation: unknown species 'B'"},
      {"reaction = [{ equation = 'A ->' }]", "give either 'k'"},
      {"reaction = [{ equation = 'A <->', k = 1 }]", "'k_reverse' is missing"},
      {"boundary = { x_min = 'periodic' }", "write x = \"periodic\""},
      {"boundary = { x = { type = 'no_flux', values = { A = 1 } } }", "only 'fixed' and 'outflow'"},
      {"grid = { scheme = 'central' }\nboundary = { x = 'outflow' }", "the central scheme has mirrored"},
      {"probe = [{ at = [2, 0, 0] }]", "probe[0].at[0]: outside the grid"},
      {"grid = { size = [2, 1, 1], water = 'x < 0.5' }\nload = [{ species = 'A', at = [0.9, 0, 0], rate = 1 "
       "}]",
       "load[0].at: on this grid that cell is land"},
      {"load = [{ species = 'A', rate = { points = [[2, 1], [1, 0]] } }]", "sort the rows by time"},
      {"load = [{ species = 'A', rate = { file = 'absent.csv' } }]", "absent.csv"},
      {"load = [{ species = 'A', rate = { points = [[0, 1]], period = 1e-9 } }]", "switches more than"},
      {"flow.u = { file = 'a.nc4', varable = 'u' }", "did you mean 'variable'"},
      {"flow.u = '0,5'", "decimal point"},
      {"flow.u = '2 × x'", "plain -, * and /"},
      {"grid = { x = [-1e308, 1e308] }", "grid.x: too long or too short"},
      {"output = { every = 1e-9 }", "more than a million times"},
      {"solver = { rtol = 0 }", "solver.rtol: expected a number from"}};
  for (const auto& [lines, message] : cases) {
    const std::string text = one_species + lines;
    EXPECT_THAT(refusal_of([&] { return solve(text); }), HasSubstr(message));
  }
}

TEST(CaseFiles, KeysAndKeywordsMayHaveAnyLetterCase) {
  const Case problem = parse_case(
      "[Time]\nEND = 5\n[[Species]]\nName = 'CO'\n[[Species]]\nName = 'Co'\n[Boundary]\nX_Max = 'Outflow'");
  EXPECT_EQ(problem.end, 5);
  EXPECT_EQ(problem.species.size(), 2);
  EXPECT_EQ(problem.mesh.boundary[0][1], BoundaryKind::outflow);
}

TEST(CaseFiles, CoordinatesMayBeInCapitalsUnlessThoseAreDefined) {
  const std::string text =
      "time = { end = 1 }\ngrid = { x = [0, 3] }\nspecies = [{ name = 'A', initial = 'SIN(X) + DX * Y' }]\n";
  EXPECT_NEAR(solve(text).field[0], std::sin(1.5) + 3 * 0.5, 1e-12);
  EXPECT_NEAR(solve(text + "define = { Y = 2 }").field[0], std::sin(1.5) + 3 * 2, 1e-12);
}

TEST(LoadSeries, TakeTheirTimesFromTheColumnThatTheCaseNames) {
  const test::Scratch scratch;
  scratch.write("loads.csv", "a,b,flow\n0,0,0\n1,100,4\n");
  const Solved solved = solve(
      one_species +
          "load = [{ species = 'A', rate = { file = 'loads.csv', time_column = 'b', column = 'flow' } }]",
      {.file = scratch.path("case.toml")});
  EXPECT_NEAR(solved.field[0], 200, 0.1);
}

TEST(LoadSeries, ComeFromCsvAsSpreadsheetsSaveIt) {
  const test::Scratch scratch;
  scratch.write("loads.csv",
                "\xEF\xBB\xBFOutfall 3\r\nFlow;Time (s);BOD\r\n\r\n9;0;0\r\n9;40;2,5\r\n9;100;2,5\r\n");
  const Solved solved =
      solve(one_species +
                "load = [{ species = 'A', at = [0, 0, 0], rate = { file = 'loads.csv', column = 'bod' } }]\n"
                "solver = { rtol = 1e-7 }",
            {.file = scratch.path("case.toml")});
  EXPECT_NEAR(solved.field[0], 40 * 2.5 / 2 + 60 * 2.5, 2e-4);
}

/// `keys` go beside the file's name.
Series series_from(const std::string& csv, const std::string& keys = "",
                   const std::string& units = "seconds") {
  const test::Scratch scratch;
  scratch.write("s.csv", csv);
  return read_series(app::parse_toml("file = 's.csv'\n" + keys, scratch.path("case.toml")),
                     parse_time_units(units));
}

TEST(LoadSeries, FindTheirColumnsByHeading) {
  const std::pair<const char*, const char*> cases[] = {
      {"Flow,Time\nm3/s,[s]\n3,0\n4,10", ""},
      {"time,BOD,flow\ns,mg/l,m3/s\n0,9,3\n10,9,4", "column = 'Flow'"},
      {"Loads,May,June\nhours,BOD,flow\n0,9,3\n10,9,4", "column = 'flow'"},
      {"time,flow\n0,3.0,1\n10,4,1", "column = 'flow'"},
      {"time,note,flow\n0,new,3\n10,,4", ""},
      {"time,CO,Co\n0,9,3\n10,9,4", "column = 'Co'"},
      {"time,101,102\n0,9,3\n10,9,4", "column = '102'"},
      {"time,\"Abfluß\nMühle\"\n0,3\n10,4", "column = 'ABFLUß MÜHLE'"},
      {"site,time,flow,note\nA,0,3,new\nA,10,4", "column = 'flow'"}};
  for (const auto& [csv, keys] : cases) {
    const Series series = series_from(csv, keys);
    EXPECT_THAT(series.times, testing::ElementsAre(0, 10)) << csv;
    EXPECT_THAT(series.values, testing::ElementsAre(3, 4)) << csv;
  }
}

TEST(LoadSeries, MayHaveDatesForTimes) {
  const char* csv = "Date;Flow\n2024-02-28;1\n2024-03-01 06:30;2\n2024-03-01T12:00:00+02:00;3";
  EXPECT_THAT(series_from(csv, "", "hours since 2024-02-28").times, testing::ElementsAre(0, 54.5, 58));
  EXPECT_THAT(refusal_of([&] { return series_from(csv); }), HasSubstr("s.csv:2: dates need an origin"));
}

TEST(LoadSeries, DatesWithoutAZoneAreInThatOfTheOrigin) {
  const char* csv =
      "time,flow\n2024-06-01 00:00,1\n2024-06-01 0115,1\n2024-06-01T011530,1\n2024-06-01 "
      "00:00Z,1\n2024-06-01 00:00 -01,1";
  EXPECT_THAT(series_from(csv, "", "seconds since 2024-06-01 00:00 +02:00").times,
              testing::ElementsAre(0, 4500, 4530, 7200, 10800));
}

TEST(LoadSeries, AreReadWithAWarningWhereTheyMayMeanSomethingElse) {
  const std::array<const char*, 3> cases[] = {
      {"0;2\n3600;1.250", "", "1.250 may mark decimals or thousands"},
      {"time,flow,flow\n0,2,9\n3600,1.25,9", "column = 'flow'", "headed 'flow', and column 2 is read"},
      {"time,flow\nh,m3/s\n0,2\n3600,1.25", "", "marked 'h', but are read as seconds"},
      {"time (min),flow\n0,2\n3600,1.25", "", "marked 'time (min)'"}};
  for (const auto& [csv, keys, warning] : cases) {
    const Series series = series_from(csv, keys);
    EXPECT_THAT(series.times, testing::ElementsAre(0, 3600)) << csv;
    EXPECT_THAT(series.values, testing::ElementsAre(2, 1.25)) << csv;
    EXPECT_THAT(series.warnings, testing::ElementsAre(HasSubstr(warning)));
  }
  EXPECT_THAT(series_from("time,flow\nh,m3/s\n0,2", "", "hours").warnings, testing::IsEmpty());
}

TEST(LoadSeries, AreRefusedWhereTheirFormIsAmbiguous) {
  const std::array<const char*, 3> cases[] = {
      {"time,flow\n0,1\n10,2,5", "", "s.csv:3: expected 2 cells, not 3"},
      {"time,flow\n0,1,5\n10,2,5", "column = 'flow'", "part the columns by semicolons"},
      {"time,BOD,flow\n0,1,2", "", "choose one with 'column'"},
      {"time,flow,quality\n0,,1\n10,,1", "", "choose one with 'column'"},
      {"time,flow,quality\n0,n/a,1\n10,NaN,1", "", "choose one with 'column'"},
      {"time,flow\n0,n/a\ntime,flow\n10,2", "", "s.csv:2: column 2: expected a number"},
      {"time;flow\n900;1\n7.200;2", "", "without thousands separators"},
      {"time,flow\n2024-06-01 01:00 15,1", "", "a date with the year first"},
      {"time,flow\n2024-06-01 115,1", "", "a date with the year first"},
      {"time,flow\n01/02/2024,1", "", "a date with the year first"}};
  for (const auto& one : cases)
    EXPECT_THAT(refusal_of([&] { return series_from(one[0], one[1]); }), HasSubstr(one[2]));
}

TEST(LoadSeries, WarnOfNumbersThatMayBeThousands) {
  const test::Scratch scratch;
  scratch.write("s.csv", "0;1.125\n100;1.125");
  const Solved solved = solve(one_species + "load = [{ species = 'A', rate = { file = 's.csv' } }]",
                              {.file = scratch.path("case.toml")});
  EXPECT_NEAR(solved.field[0], 112.5, 1e-9);
  EXPECT_THAT(solved.results.warnings,
              testing::ElementsAre(HasSubstr("1.125 may mark decimals or thousands")));
}

TEST(LoadSeries, CountTheTimesThatTheyShareOnce) {
  Case problem = parse_case(one_species);
  Series series{.values = std::vector(1000, 1.0)};
  for (int n = 0; n < 1000; ++n) series.times.push_back(0.1 * n);
  problem.series.assign(2100, series);
  std::vector<Expr> rates;
  for (int n = 0; n < 2100; ++n) rates.push_back(problem.graph->leaf(Op::series, n, with_time));
  EXPECT_EQ(find_switches(problem, rates).size(), 1000);
}

TEST(TimeUnits, FollowZonesAndCalendars) {
  const auto hours_after = [](const char* from, const char* to, const char* calendar = "") {
    const auto since = [](const char* date) { return parse_time_units(std::string("hours since ") + date); };
    return since(from).from(since(to), 0, parse_calendar(calendar));
  };
  for (const char* date :
       {"2024-6-1 6:0:0.0", "2024-06-01T06:00:00Z", "2024-06-01 00:00 -6:00", "2024-06-01 -600",
        "2024-06-01 11:30:00 +0530", "2024-06-01_06:00:00", "2024-06-01 06:00:00 UTC"})
    EXPECT_EQ(hours_after("2024-06-01", date), 6) << date;
  EXPECT_EQ(hours_after("1582-10-04", "1582-10-15"), 24);
  EXPECT_EQ(hours_after("1582-10-04", "1582-10-15", "proleptic_gregorian"), 11 * 24);
  EXPECT_EQ(hours_after("1900-02-01", "1901-02-01", "julian"), 366 * 24);
  EXPECT_EQ(hours_after("2024-02-01", "2025-03-01", "noleap"), 393 * 24);
  EXPECT_EQ(hours_after("2023-02-01", "2023-03-01", "all_leap"), 29 * 24);
  EXPECT_EQ(hours_after("2024-02-01", "2025-03-01", "360_day"), 390 * 24);
  for (const char* date : {"2024-02-30", "2024-06-01 25:00", "2024-06-01 00:00:nan", "June"})
    EXPECT_THAT(refusal_of([&] { return hours_after(date, date); }), HasSubstr("hours since")) << date;
}

TEST(LoadSeries, RepeatWithTheirPeriod) {
  const Solved solved = solve(one_species +
                              "load = [{ species = 'A', rate = { points = [[0.1, 3], [0.3, 0]], period = 10, "
                              "interpolation = 'step' } }]");
  EXPECT_NEAR(solved.field[0], 10 * 0.2 * 3, 1e-11);
}

TEST(Partitions, LeaveOutRanksWithNoWeightOrNoColumn) {
  const Partition weighted = partition({.cells = {40, 8, 5}}, std::vector{3.0, 0.0, 1.0});
  EXPECT_EQ(weighted.ranks, (std::vector{0, 2}));
  EXPECT_EQ(weighted.blocks[0], (std::vector<Index>{30, 10}));
  EXPECT_EQ(partition({.cells = {2, 2, 50}}, std::vector(7, 1.0)).ranks.size(), 4);
  EXPECT_EQ(partition({.cells = {64, 64, 1}}, std::vector(16, 1.0)).blocks[1].size(), 16);
}

}  // namespace
}  // namespace multigrain::multisplit
