// Where the times of a CSV series are found, and when their reading is put in doubt.
#include "multisplit/model/series_file.hpp"

#include "solve.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::multisplit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Series table_series(const std::string& csv, const std::string& keys = "",
                    const std::string& units = "hours since 2024-06-01") {
  const test::Scratch scratch;
  scratch.write("s.csv", csv);
  SeriesFiles files;
  return read_series_file(app::parse_toml("file = 's.csv'\n" + keys, scratch.path("case.toml")),
                          parse_time_units(units), files);
}

void expect_three_and_four_at(const std::vector<double>& times, const char* csv, const char* keys) {
  SCOPED_TRACE(csv);
  const Series series = table_series(csv, keys);
  EXPECT_EQ(series.times, times);
  EXPECT_THAT(series.values, ElementsAre(3, 4));
  EXPECT_THAT(series.warnings, IsEmpty());
}

TEST(TimeColumns, AreFoundBehindLabelsAndInTwoParts) {
  const std::pair<const char*, const char*> cases[] = {
      {",t,flow\n0,6,3\n1,30,4", ""},
      {",time,flow\n0,6,3\n1,30,4", ""},
      {",hours,flow\n0,6,3\n1,30,4", "column = 'flow'"},
      {"Unnamed: 0,Date,Flow\n0,2024-06-01 06:00,3\n1,2024-06-02 06:00,4", ""},
      {"\"\",\"t\",\"flow\"\n\"1\",6,3\n\"2\",30,4", ""},
      {"\"time\",\"flow\"\n\"1\",6,3\n\"2\",30,4", "column = 'flow'"},
      {"#,time,flow\n1,6,3\n2,30,4", ""},
      {"# flow,time\n3,6\n4,30", "column = 'flow'"},
      {"# time,BOD,flow\n6,9,3\n30,9,4", "column = 'flow'"},
      {"# Outfall 3, time in hours\n6,3\n30,4", ""},
      {"Station,t,flow\n4711,6,3\n4711,30,4", ""},
      {"Pegel;Zeit;Abfluss\n4711;6;3\n4711;30;4", "column = 3"},
      {"timezone,date,flow\n0,2024-06-01 06:00,3\n0,2024-06-02 06:00,4", "column = 'flow'"},
      {"timestep,time,flow\n0,6,3\n1,30,4", "column = 'flow'"},
      {"id,flow,note\n6,3,6\" pipe\n30,4,8\" pipe", ""},
      {"flow,date\n3,2024-06-01 06:00\n4,2024-06-02 06:00", ""},
      {",BOD,flow\n6,1,3\n30,2,4", "column = 'flow'"},
      {"hours,T,flow\n6,10,3\n30,11,4", "column = 'flow'"},
      {"Date,Time,Flow\n2024-06-01,06:00,3\n2024-06-02,6:00:00,4", ""},
      {"Datum;Uhrzeit;Q\n2024-06-01;06:00;3\n2024-06-02;06:00;4", ""},
      {"date,time,flow\n2024-06-01,0600,3\n2024-06-02,0600,4", "column = 'flow'"},
      {"date,hour,flow\n2024-06-01,6,3\n2024-06-02,6,4", "time_column = ['date', 2]"},
      {"date,start,flow\n2024-06-01,06:00,3\n2024-06-02,06:00,4", "time_column = 'start'"},
      {"2024-06-01,06:00,3\n2024-06-02,06:00,4", ""},
      {"date,time,flow\n2024-06-01,6,3\n2024-06-02,30,4", "column = 'flow'"},
      {"a,b,flow\n0,6,3\n1,30,4", "time_column = 'B'\ncolumn = 'flow'"},
      {"time,flow,since\n0,3,6\n1,4,30", "time_column = 3\ncolumn = 2"},
      {"3,6\n4,30", "time_column = 2"}};
  for (const auto& [csv, keys] : cases) expect_three_and_four_at({6, 30}, csv, keys);
}

TEST(TimeColumns, StayFirstBesideColumnsThatOnlyResembleThem) {
  const std::pair<const char*, const char*> cases[] = {
      {"date,run time,q\n2024-06-01,13:30,3\n2024-06-02,04:00,4", "column = 'q'"},
      {"date,peak time,q\n2024-06-01,13:30,3\n2024-06-02,04:00,4", "column = 'q'"},
      {"date,HR,q\n2024-06-01,8,3\n2024-06-02,12,4", "column = 'q'\ntime_column = 'date'"},
      {"date,hour\n2024-06-01,3\n2024-06-02,4", ""},
      {",q,travel time\n0,3,12\n24,4,13", "column = 'q'"},
      {"timestep,q,time_to_peak\n0,3,5\n24,4,6", "column = 'q'"},
      {"h,q,T\n0,3,12\n24,4,13", "column = 'q'"},
      {"Site:,Outfall 3\n0,1,3\n24,2,4", "column = 3"},
      {"Station,Kingston,Thames\n0,1,3\n24,2,4", "column = 3"},
      {"# station,Thames,Kingston\n0,1,3\n24,2,4", "column = 3"},
      {"#interval,timeseries\n0,3\n24,4", ""},
      {"gauge,time,note\n3,0,ok\n4,24,ok", ""}};
  for (const auto& [csv, keys] : cases) expect_three_and_four_at({0, 24}, csv, keys);
  for (const char* csv :
       {"0,1,5\n1,2,6", "Tag,Q,c\n0,1,5\n1,2,6", "hour,date,q\n0,2024-06-01,5\n1,2024-06-01,6"}) {
    const Series series = table_series(csv, "column = 3", "hours");
    EXPECT_THAT(series.times, ElementsAre(0, 1)) << csv;
    EXPECT_THAT(series.warnings, IsEmpty()) << csv;
  }
}

TEST(TimeColumns, JoinADateThatRepeatsToItsClock) {
  for (const char* csv :
       {"date,hour,q\n2024-06-01,6,3\n2024-06-01,7,3\n2024-06-01,8,3\n2024-06-02,1,3",
        "time,date,q\n0600,2024-06-01,3\n0700,2024-06-01,3\n0800,2024-06-01,3\n0100,2024-06-02,3"})
    EXPECT_THAT(table_series(csv, "column = 'q'").times, ElementsAre(6, 7, 8, 25)) << csv;
}

TEST(TimeColumns, ThatAreGuessedGetAWarning) {
  const std::tuple<const char*, const char*, double> cases[] = {
      {",Stunde,Q\n0,6,3\n1,30,4", "column = 'Q'", 1},
      {",hours,Q\n4,6,3\n7,30,4", "column = 'Q'", 7},
      {",Q,sampled\n0,1,2024-06-03\n24,2,2024-06-05", "column = 'Q'", 24},
      {"# Q,time\n3,6\n4,30", "", 4},
      {"Station,Stunde,Q\n4711,6,3\n4711,30,4", "", 30},
      {"4711,6,3\n4711,7,3\n4711,30,4", "column = 3", 30},
      {"date,HR,Q\n2024-06-01,8,3\n2024-06-02,12,4", "column = 'Q'", 24},
      {"time,date,Q\n1000,2024-06-01,1\n1200,2024-06-01,2", "column = 'Q'", 1200},
      {"year,month,Q\n2024,6,3\n2024,7,4\n2024,8,4", "column = 'Q'", 2024},
      {"time,Q\n1,6.0,3\n2,30,4", "column = 'Q'", 2}};
  for (const auto& [csv, keys, last] : cases) {
    SCOPED_TRACE(csv);
    const Series series = table_series(csv, keys);
    EXPECT_EQ(series.times.back(), last);
    EXPECT_THAT(series.warnings, testing::Contains(HasSubstr("time_column")));
  }
}

TEST(TimeColumns, ThatCannotBeReadAreRefused) {
  const std::array<const char*, 3> cases[] = {
      {"date,hour,flow\n2024-06-01,1,1", "time_column = [1]", "two for the date and the clock"},
      {"date,time,flow\n2024-06-01,1:30 PM,1", "", "not '2024-06-01 1:30 PM'"},
      {"date,time,flow\n2024-06-01,01:30,1\n2024-06-01,,1", "", "s.csv:3: column 2: the cell is empty"},
      {"a,b\n5,0\n4,1", "", "or set 'time_column'"},
      {",flow\n0,1", "time_column = 'hour'", "time_column: 'hour' is not known"},
      {"time,flow\n0,1", "time_column = 2\ncolumn = 2", "that column holds the times"}};
  for (const auto& one : cases)
    EXPECT_THAT(test::refusal_of([&] { return table_series(one[0], one[1]); }), HasSubstr(one[2]));
}

TEST(TimeColumns, WarnOfAnotherUnitInTheirHeading) {
  for (const std::string heading : {"time_h", "time/h", "Time in hours", "TimeHours", "t [min]", "time_ms",
                                    "elapsed days", "# time_h", "seconds since 2020-01-01"})
    EXPECT_THAT(table_series(heading + ",flow\n0,1\n5,2", "", "seconds since 2024-06-01").warnings,
                ElementsAre(HasSubstr("but are read as seconds")))
        << heading;
  for (const std::string heading :
       {"time_h", "times", "time of day", "timestamp", "t", "hours since 2024-06-01"})
    EXPECT_THAT(table_series(heading + ",flow\n0,1\n5,2").warnings, IsEmpty()) << heading;
  for (const std::string heading :
       {"year_day", "Year day", "time in year 2024", "Loads for the year", "Time since 1 d before HW"})
    EXPECT_THAT(table_series(heading + ",flow\n0,1\n5,2").warnings, IsEmpty()) << heading;
  EXPECT_THAT(table_series("Loads of 3 days\n0,1\n5,2").warnings, IsEmpty());
}

TEST(LoadSeries, WarnOfErrorsBelowTheirLastRow) {
  EXPECT_THAT(table_series("time,flow\n0,1\n#REF!,#REF!\n#REF!,#REF!").warnings,
              ElementsAre(HasSubstr("s.csv:3: this row opens with '#REF!' and is passed over, with 1 more")));
}

TEST(LoadSeries, WarnIfTheirTimesMissTheRun) {
  const auto warnings = [](const std::string& csv, const std::string& keys = "") {
    const test::Scratch scratch;
    scratch.write("s.csv", csv);
    return parse_case(
               "time = { end = 86400, units = 'seconds since 2024-07-01' }\nspecies = [{ name = 'A' }]\n"
               "load = [{ species = 'A', rate = { file = 's.csv'" +
                   keys + " } }]",
               {.file = scratch.path("case.toml")})
        .series[0]
        .warnings;
  };
  EXPECT_THAT(
      warnings("20240701,3\n20240702,4"),
      ElementsAre(HasSubstr(
          "s.csv: its times, 20240701 to 20240702, miss the run's, 0 to 86400, so it is 3 throughout")));
  EXPECT_THAT(warnings("2023-07-01,3\n2023-07-02,4"), ElementsAre(HasSubstr("so it is 4 throughout")));
  EXPECT_THAT(warnings("2025-07-01,3", ", interpolation = 'step'"),
              ElementsAre(HasSubstr("so it is 0 throughout")));
  EXPECT_THAT(warnings("45474,3\n45474.5,4\n45475,5"), ElementsAre(HasSubstr("a spreadsheet's day numbers")));
  EXPECT_THAT(warnings("2023-07-01,3\n2023-07-02,4", ", period = 86400"), IsEmpty());
  EXPECT_THAT(warnings("-100,0\n0,2", ", interpolation = 'step'"), IsEmpty());
  for (const char* csv : {"0,3", "-100,0\n0,2", "-5,3\n5,4", "45000,0\n45010,4\n45020,0"})
    EXPECT_THAT(warnings(csv), IsEmpty()) << csv;
}

}  // namespace
}  // namespace multigrain::multisplit
