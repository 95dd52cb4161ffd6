// The units that files state, converted to the case's.
#include "multisplit/files/units/units.hpp"

#include "case_folder.hpp"

namespace multigrain::multisplit {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Where the centre of a puff that starts at 1000 m ends, with the velocity "v" of "f.nc".
double centre_of_puff(const CaseFolder& folder, const std::string& time, const std::string& flow) {
  const Solved solved = folder.solved(
      "grid = { size = [1000, 1, 1], x = [0, 10000] }\nboundary = { x = 'outflow' }\n"
      "species = [{ name = 'c', initial = 'exp(-((x - 1000) / 300)^2)' }]\ntime = { " +
      time + " }\n" + flow);
  EXPECT_NEAR(*std::max_element(solved.field.begin(), solved.field.end()), 1, 0.03);
  return centre_of(solved)[0];
}

TEST(StatedUnits, OfAVelocityAreConverted) {
  const CaseFolder folder;
  const auto write = [&](double speed, const char* units) {
    folder.write_netcdf("f.nc", {{"x", {"x"}, {0, 10000}}, {"v", {"x"}, {speed, speed}, {{"units", units}}}});
  };
  const std::string direct = "flow.u = { file = 'f.nc', variable = 'v' }";
  write(0.1, "m s-1");
  EXPECT_NEAR(centre_of_puff(folder, "end = 10, units = 'hours'", direct), 4600, 1);
  write(10, "cm s-1");
  EXPECT_NEAR(centre_of_puff(folder, "end = 5000", direct), 1500, 1);
  EXPECT_NEAR(
      centre_of_puff(folder, "end = 5000", "define.U = { file = 'f.nc', variable = 'v' }\nflow.u = '2 * U'"),
      2000, 1);
  EXPECT_NEAR(centre_of_puff(folder, "end = 5000", edited(direct, "'v'", "'v', units = 'mm/s'")), 1050, 1);
}

TEST(StatedUnits, ThatCannotBeConvertedAreRefused) {
  const CaseFolder folder;
  for (const char* units : {"kg", "s/m", "ms-1", "paces per tide"}) {
    folder.write_netcdf("f.nc", {{"x", {"x"}, {0, 1}}, {"v", {"x"}, {0, 0}, {{"units", units}}}});
    const std::string text =
        "time = { end = 1 }\nspecies = [{ name = 'A' }]\nflow.u = { file = 'f.nc', variable = 'v' }";
    EXPECT_THAT(folder.refusal(text), AllOf(HasSubstr(units), HasSubstr("'units'")));
    EXPECT_EQ(folder.refusal(edited(text, "'v'", "'v', units = ''")), "accepted");
  }
}

TEST(StatedUnits, OfALoadFollowThoseOfItsSpecies) {
  const CaseFolder folder;
  for (const char* csv :
       {"time,load (kg/d)\n0,48\n1,48", "time,load\nh,g/h\n0,2000\n1,2000", "time,load_kg_per_h\n0,2\n1,2",
        "TIME,LOAD [KG/H]\n0,2\n1,2", "time,kg h-1\n0,2\n1,2", "time,load (kg/h) measured\n0,2\n1,2",
        "time,load_kg_day\n0,48\n1,48", "time,load（kg/d）\n0,48\n1,48",
        "Loads in g/h\ntime,load\n0,2000\n1,2000"}) {
    folder.write("s.csv", csv);
    const std::string text =
        edited(tank_fed_by("file = 's.csv'", "end = 1, units = 'hours'", "units = 'mg/L'"),
               "rate =", "at = [0, 0, 0], rate =");
    EXPECT_THAT(folder.mass(text), within_a_millionth_of(2000)) << csv;
  }
}

TEST(StatedUnits, ThatATableOnlyMentionsAreNotTakenOrIgnored) {
  const CaseFolder folder;
  const auto tank = [](const std::string& keys, const std::string& species) {
    return edited(tank_fed_by("file = 's.csv'" + keys, "end = 1, units = 'hours'", species),
                  "rate =", "at = [0, 0, 0], rate =");
  };
  for (const char* csv :
       {"Load in kg/d\ntime,load\n0,48\n1,48", "# units: h, kg per day\ntime,load\n0,48\n1,48",
        "time,load,unit\n0,48,kg/d\n1,48,kg/d"}) {
    folder.write("s.csv", csv);
    EXPECT_THAT(folder.refusal(tank("", "units = 'mg/L'")), HasSubstr("its file mentions 'kg/d")) << csv;
    EXPECT_THAT(folder.mass(tank(", units = 'kg/d'", "units = 'mg/L'")), within_a_millionth_of(2000)) << csv;
    EXPECT_THAT(folder.mass(tank(", units = ''", "units = 'mg/L'")), within_a_millionth_of(48)) << csv;
  }
  // A species without a unit takes any amount, but only in the case's unit of time.
  EXPECT_THAT(folder.refusal(tank(", units = 'kg/d'", "")), HasSubstr("give the species A its 'units'"));
  EXPECT_THAT(folder.mass(tank(", units = 'g/h'", "")), within_a_millionth_of(48));
}

TEST(StatedUnits, OfADischargeMayEndItsHeading) {
  const CaseFolder folder;
  const std::string text =
      "time = { end = 1, units = 'hours' }\nspecies = [{ name = 'A' }]\ndefine = { q = { file = 's.csv' } "
      "}\nload = [{ species = 'A', rate = '1 * q' }]";
  for (const auto& [heading, per_hour] : {std::pair{"discharge_cfs", 3600 * std::pow(0.3048, 3)},
                                          {"Q_m3s", 3600},
                                          {"Q_m3_s", 3600},
                                          {"probe_m", 1}}) {
    folder.write("s.csv", std::string("time,") + heading + "\n0,1\n1,1");
    EXPECT_THAT(folder.mass(text), within_a_millionth_of(per_hour)) << heading;
  }
}

TEST(StatedZones, InANoteMustBeSettledByTheCase) {
  const CaseFolder folder;
  const auto tank = [](const std::string& keys) {
    return tank_fed_by("file = 's.csv'" + keys, "end = 10, units = 'hours since 2024-01-15 05:00'");
  };
  const std::string rows = "\ndate,load\n2024-01-15 00:00,0\n2024-01-15 20:00,20";
  for (const char* note :
       {"# Time zone: EST", "Times are in EST.", "All dates in America/New_York", "time: CST"}) {
    folder.write("s.csv", note + rows);
    EXPECT_THAT(folder.refusal(tank("")), HasSubstr("'time_zone'")) << note;
    EXPECT_THAT(folder.mass(tank(", time_zone = 'EST'")), within_a_millionth_of(50)) << note;
  }
  for (const char* note : {"Times are in UTC", "WEST OUTFALL", "# saved 2024-02-01 09:00 EST"}) {
    folder.write("s.csv", note + rows);
    EXPECT_THAT(folder.mass(tank("")), within_a_millionth_of(100)) << note;
  }
}

TEST(StatedUnits, MustAgreeAmongTheFilesOfASpeciesThatHasNone) {
  const CaseFolder folder;
  folder.write("a.csv", "time,load (g/s)\n0,1\n1,1");
  folder.write("b.csv", "time,load (kg/s)\n0,1\n1,1");
  const std::string text = edited(tank_fed_by("file = 'a.csv'", "end = 1"), "} }]",
                                  "} }, { species = 'A', rate = { file = 'b.csv' } }]");
  EXPECT_THAT(folder.refusal(text), HasSubstr("give that species its 'units'"));
}

TEST(StatedUnits, OfADefinitionAreNotTakenForOthersThatLookAlike) {
  const CaseFolder folder;
  const std::string text =
      "time = { end = 1, units = 'hours' }\ndefine.D = { file = 's.csv' }\n"
      "species = [{ name = 'A', units = 'mmol/m3', initial = 'D + 0.5' }]";
  const std::pair<std::string, double> cases[] = {{"Pa", 2},     {"mS/cm", 2},    {"uM", 2},    {"mM", 2000},
                                                  {"M/S", 7200}, {"m3/Min", 120}, {"Bq/m3", 2}, {"ha", 2e4}};
  for (const auto& [unit, value] : cases) {
    folder.write("s.csv", "time,D (" + unit + ")\n0,2\n1,2");
    EXPECT_THAT(folder.mass(text), within_a_millionth_of(value + 0.5)) << unit;
  }
  for (const std::string unit : {"ms-1", "mm/a", "mb", "gal/min", "Sv"}) {
    folder.write("s.csv", "time,D (" + unit + ")\n0,2\n1,2");
    EXPECT_THAT(folder.refusal(text), HasSubstr("'units'")) << unit;
  }
}

TEST(StatedUnits, OfSalinityConvertToNoRatio) {
  for (const char* other : {"1e-3", "g/kg", "ppt"}) EXPECT_FALSE(conversion(other, "psu")) << other;
  EXPECT_FALSE(conversion("ppt", "g/kg"));
  EXPECT_TRUE(conversion("PSU", "psu"));
}

TEST(StatedUnits, OfActivityConvertAmongThemselves) {
  EXPECT_THAT(conversion("pCi/L", "kBq m-3").value().scale, within_a_millionth_of(0.037));
}

TEST(StatedUnits, OfTimesInATableAreConverted) {
  const CaseFolder folder;
  for (const std::string header :
       {"time (h),load", "time_h,load", "Time in hours,load", "t [hr],load", "time/h,load", "hours,load",
        "time-h,load", "time（h）,load", "Time..h.,load", "hours since start,load",
        "time [h] from start,load", "time,load\n# h,g/s", "# time_h,load", "time,load\nh,"}) {
    folder.write("s.csv", header + "\n0,0\n1,10\n2,10\n3,0");
    EXPECT_THAT(folder.mass(tank_fed_by("file = 's.csv'", "end = 14400")), within_a_millionth_of(72000))
        << header;
  }
  EXPECT_THAT(folder.mass(tank_fed_by("file = 's.csv', time_units = 'min'", "end = 14400")),
              within_a_millionth_of(1200));
  folder.write("s.csv", "time (tides),load\n0,0\n1,0");
  EXPECT_THAT(folder.refusal(tank_fed_by("file = 's.csv'", "end = 1")), HasSubstr("'time_units'"));
}

TEST(StatedUnits, InARowBelowTheHeaderLeaveItTheHeader) {
  const CaseFolder folder;
  const std::string time = "end = 400, units = 'hours since 2024-07-01 06:00:00'";
  folder.write("s.csv", "flow,time\nm3/s,\n10,0\n50,100\n300,400");
  EXPECT_THAT(folder.mass(tank_fed_by("file = 's.csv'", time)), within_a_millionth_of(55500));
  folder.write("s.csv", "time (days),flow\n,m3/s\n0,1\n1,5\n17,1");
  EXPECT_THAT(folder.mass(tank_fed_by("file = 's.csv'", time)),
              within_a_millionth_of(24 * 3 + 376 * (5 - 2 * 376.0 / 384)));
  folder.write("s.csv", "time,flow\nUTC,m3/s\n2024-07-01 06:00,1\n2024-08-01 06:00,1");
  EXPECT_THAT(folder.mass(tank_fed_by("file = 's.csv', column = 'flow'", time)), within_a_millionth_of(400));
}

TEST(StatedUnits, OfCoordinatesAreConverted) {
  const CaseFolder folder;
  folder.write_netcdf("f.nc", {{"x", {"x"}, {0, 4, 10}, {{"units", "km"}}}, {"v", {"x"}, {0, 4, 10}}});
  EXPECT_NEAR(folder.solved(reach_started_from_file()).probe(0, 0, 0), 5, 1e-12);
  folder.write_netcdf("f.nc", {{"xc", {"x"}, {0, 500, 1000, 2000, 10000}, {{"units", "m"}, {"axis", "X"}}},
                               {"v", {"x"}, {0, 0.5, 1, 2, 10}, {{"coordinates", "xc"}}}});
  EXPECT_NEAR(folder.solved(reach_started_from_file()).probe(0, 0, 0), 5, 1e-12);
}

TEST(StatedUnits, OfCoordinatesThatAreNoLengthsAreRefused) {
  const CaseFolder folder;
  const std::pair<std::map<std::string, std::string>, const char*> cases[] = {
      {{{"axis", "Z"}, {"units", "hPa"}, {"standard_name", "air_pressure"}}, "hPa"},
      {{{"axis", "X"}, {"standard_name", "x_grid_index_at_u_location"}}, "x_grid_index"},
      {{{"axis", "X"}, {"units", "degrees_east"}}, "degrees_east"},
      {{{"positive", "up"}, {"standard_name", "ocean_sigma_coordinate"}, {"formula_terms", "sigma: s"}},
       "ocean_sigma_coordinate"}};
  for (const auto& [attributes, cause] : cases) {
    folder.write_netcdf("f.nc", {{"s", {"s"}, {0.25, 0.75}, attributes}, {"v", {"s"}, {3, 3}}});
    EXPECT_THAT(folder.refusal(reach_started_from_file()), AllOf(HasSubstr(cause), HasSubstr("spread")));
    EXPECT_THAT(folder.mass(reach_started_from_file("spread = ['x', 'z']")), within_a_millionth_of(30000));
  }
}

TEST(FieldOutput, DescribesItsAxesAsCfAsksAndIsReadBackUndated) {
  const CaseFolder folder;
  solve(
      "time = { end = 2, units = 'hours' }\nspecies = [{ name = 'A' }]\nload = [{ species = 'A', rate = 3 }]",
      {.options = {.output = folder.path("f.nc")}});
  const NetcdfReader output(folder.path("f.nc"));
  EXPECT_EQ(output.text("x", "standard_name"), "projection_x_coordinate");
  EXPECT_EQ(output.text("y", "standard_name"), "projection_y_coordinate");
  EXPECT_EQ(output.text("z", "standard_name"), "height");
  EXPECT_THAT(output.text("time", "units"), testing::StartsWith("hours since 1970-01-01"));
  EXPECT_THAT(folder.mass(tank_fed_by("file = 'f.nc', variable = 'A'",
                                      "end = 120, units = 'minutes since 2024-06-01'")),
              within_a_millionth_of(360));
}

}  // namespace
}  // namespace multigrain::multisplit
