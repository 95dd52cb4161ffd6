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

TEST(Csv, IsNotMisledByNotesQuotesOrExportDetails) {
  for (const char* text : {
           "time,load,note\n0,1.5\n1,2\n2,2,\"off; then on\"",
           "time,load,note\n0,1.5\n1,2\n2,2,off; then on",
           "time;load\n0;1,5\n1;2\n2;2\nSource: the agency, by post",
           "Station,4711\nYear,2026\nPeriod,2026-01-01,2026-02-01\ntime,load\n0,1.5\n1,2\n2,2",
           "The 12\" pipe\ntime,load,\"note,\nif any\"\n0,1.5,\"two\nlines\"\n1,2\n2,2",
           "time,load\n0,\"1,5\"\n1,2\n2,2",
           "time;load\n0;150 %\n1;200 %\n2;2",
       }) {
    const CsvTable table = parse_csv(text, "f");
    EXPECT_EQ(table.header.at(1), "load") << text;
    ASSERT_EQ(table.rows.size(), 3) << text;
    EXPECT_EQ(table.number(table.rows[0], 1), 1.5) << text;
    EXPECT_EQ(table.number(table.rows[2], 1), 2) << text;
  }
}

TEST(Csv, KeepsAFirstRowThatOpensAndEndsWithoutANumber) {
  for (const char* text : {"site,time,load,note\nA,0,1.5,checked\nA,1,2",
                           "time,load\n2026-01-01,n/a\n2026-01-02,2", "time,load\n\"1,200\",\"3,400\"\n1,2"})
    EXPECT_EQ(parse_csv(text, "f").rows.size(), 2) << text;
}

TEST(Csv, KeepsRowsWithGapsBelowTheHeader) {
  for (const char* text :
       {"time,flow\n0,n/a\n1800,n/a\ntime,flow\n3600,2", "time,flow\n0,\nnote,gauge moved\n1,2\n2,3",
        "time,flow\n2026-01-01,n/a\ntime,flow\n2026-01-02,2\n2026-01-03,3"}) {
    const CsvTable table = parse_csv(text, "f");
    EXPECT_EQ(table.header, (Words{"time", "flow"})) << text;
    EXPECT_EQ(table.rows.size(), 4) << text;
  }
  EXPECT_EQ(parse_csv("Loads,May\n2026-05-01,2026-05-31\ntime,flow\n0,1", "f").rows.size(), 1);
}

TEST(Csv, WarnsOfRowsThatOpenWithASpreadsheetsError) {
  for (const std::string error : {"#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#WERT!", "########"}) {
    for (const std::string& rows :
         {error + ",1\n5,2\n9,3", "0,1\n" + error + ",2\n9,3", "0,1\n5,2\n" + error + ",3"}) {
      const CsvTable table = parse_csv("time,flow\n" + rows, "f");
      EXPECT_EQ(table.header, (Words{"time", "flow"})) << rows;
      EXPECT_EQ(table.rows.size(), 2) << rows;
      EXPECT_THAT(table.warnings, testing::ElementsAre(testing::HasSubstr("opens with '" + error + "'")));
    }
  }
  for (const std::string remark : {"########", "####,,", "## Part 2", "#5,2", "# N/A,2", "#TODO!",
                                   "#Check!,2", "####\tOutfall\t####", "###\tversion\t2", "##,2024 export"}) {
    const CsvTable table = parse_csv(remark + "\ntime\tq\n0\t1\n9\t3", "f");
    EXPECT_EQ(table.rows.size(), 2) << remark;
    EXPECT_THAT(table.warnings, testing::IsEmpty()) << remark;
  }
}

TEST(Csv, KeepsLinesOfNumbersWithinACellInQuotes) {
  for (const char* text : {"time,q,note\n0,1,\"samples:\n12, 14, 15\nok\"\n5,2,x",
                           "time,q,note\n0,1,\"pump on\nreadings 1,2,3, ok\"\n5,2,x",
                           "\"Outfall 3\n51.5, -0.12, 2024\"\ntime,q\n0,1\n5,2"}) {
    const CsvTable table = parse_csv(text, "f");
    EXPECT_EQ(table.rows.size(), 2) << text;
    EXPECT_THAT(table.warnings, testing::IsEmpty()) << text;
  }
  const CsvTable table = parse_csv("time,q,note\n0,3,\"new\n5,4,was 6\"\n9,5", "f");
  EXPECT_EQ(table.rows.size(), 2);
  EXPECT_THAT(table.warnings,
              testing::ElementsAre(testing::HasSubstr("f:2: a cell in quotes takes in lines")));
}

TEST(Csv, TakesInchAndDittoMarksAsText) {
  for (const char* text :
       {"pipe,time,flow\n6\" pipe,0,3\n8\" pipe,5,4\nx,9,5", "pipe,time,flow\nx,0,3,\"\nx,5,4,\"\nx,9,5",
        "pipe,time,flow\n\",0,3\n\",5,4\nx,9,5", "pipe,time,flow\nthe \"old, long\" one,0,3\nx,5,4\nx,9,5",
        "pipe,time,flow\n\"6\"\" pipe, old\",0,3\n\"6\" pipe\",5,4\nx,9,5"}) {
    const CsvTable table = parse_csv(text, "f");
    std::vector<double> flows;
    for (const CsvRow& row : table.rows) flows.push_back(table.number(row, 2));
    EXPECT_THAT(flows, testing::ElementsAre(3, 4, 5)) << text;
  }
  EXPECT_EQ(parse_csv("time,6\" pipe,\"8\"\" pipe\"\n0,1,2", "f").header,
            (Words{"time", "6\" pipe", "8\" pipe"}));
}

TEST(Csv, TakesDatesAboveRowsOfNumbersForATitle) {
  for (const char* text : {"2026-01-01;2026-02-01\n0;1", "From,01.01.2026,to,01.02.2026\nA,0,1"})
    EXPECT_EQ(parse_csv(text, "f").rows.size(), 1) << text;
}

TEST(Csv, ReadsNoBreakSpacesAndTheTypographicMinus) {
  const CsvTable table = parse_csv("7\u00A0200;−1\u202F234,5", "f");
  EXPECT_EQ(table.number(table.rows[0], 0), 7200);
  EXPECT_EQ(table.number(table.rows[0], 1), -1234.5);
}

TEST(Csv, WarnsOfAMarkThatMayPartThousands) {
  const auto checked = [](const char* text) { return parse_csv(text, "f").check_thousands(0); };
  EXPECT_THAT(checked("900;1\n7.200;2"),
              testing::StartsWith("f:2: column 1: the '.' in 7.200 may mark decimals or thousands"));
  EXPECT_THAT(checked("900\t1\n7,200\t2"), testing::HasSubstr("the ',' in 7,200"));
  EXPECT_THAT(checked("1.125;1\n7.375;2"), testing::HasSubstr("is read as decimals"));
  for (const char* text : {"900;1\n7,200;2", "900\t1\n7.200\t2", "0.000;1\n7.200;2", "900;1.5\n7.200;2"})
    EXPECT_EQ(checked(text), "") << text;
}

TEST(Csv, RefusesTooManyLinesBeforeReadingThem) {
  EXPECT_THAT(test::refusal_of([] { return parse_csv(std::string(most_csv_lines + 1, '\n'), "f"); }),
              testing::HasSubstr("over 10000000 lines"));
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
