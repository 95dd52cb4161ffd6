#include "common/csv.hpp"

#include <gmock/gmock.h>

#include "support/refusal.hpp"

namespace multigrain::app {
namespace {

TEST(Csv, ReadsTheSameTableHoweverItWasSaved) {
  for (const char* text : {"time,load\n0,1.5\n", "Loads; May, 2026\n\ntime,load,\n,,\n\"0\", 1.5,\n\n",
                           "sep=;\ntime;load\n0;1,5\n;\n", "# made by hand\ntime\tload\n0\t1.5"}) {
    const CsvTable table = parse_csv(text, "f");
    EXPECT_EQ(table.header, (Words{"time", "load"})) << text;
    ASSERT_EQ(table.rows.size(), 1) << text;
    EXPECT_EQ(table.number(table.rows[0], 1), 1.5) << text;
  }
}

TEST(Csv, NamesTheCellThatIsNoNumber) {
  const CsvTable table = parse_csv("t,v\n0,1.o\n1,2\n", "f.csv");
  EXPECT_EQ(test::refusal_of([&] { return table.number(table.rows[0], 1); }),
            "f.csv:2: column 2: expected a number, not '1.o'");
  EXPECT_EQ(test::refusal_of([] { return parse_csv("t;v\n0;1,5\n7.200;2\n", "f.csv"); }),
            "f.csv:3: numbers have both points and commas; save them without thousands separators");
}

TEST(Csv, KeepsTextAsText) {
  EXPECT_EQ(csv_text("plain"), "plain");
  EXPECT_EQ(csv_text("a,\"b\""), R"("a,""b""")");
  EXPECT_EQ(csv_text("=SUM(A1)"), "\"'=SUM(A1)\"");
}

}  // namespace
}  // namespace multigrain::app
