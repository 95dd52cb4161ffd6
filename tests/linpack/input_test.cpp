#include <gmock/gmock.h>
#include <multigrain/core/error.hpp>

#include <regex>

#include "linpack/files/hpl_input.hpp"
#include "linpack/solver/sizing.hpp"

namespace multigrain::linpack {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string clean_file =
    "title\n\nout.txt name\n8 device\n2 sizes\n100 250 999 Ns\n1 blocks\n32 NBs\n1 PMAP\n2 grids\n1 2 Ps\n"
    "4 3 Qs\n8.5 threshold\n3 panels\n0 1 2 PFACTs\n1 criteria\n";

HplInput read_changed(const std::string& pattern, const std::string& replacement) {
  return read_hpl_input({"HPL.dat", std::regex_replace(clean_file, std::regex(pattern), replacement)});
}

TEST(HplInput, GivesTheSameSettingsHoweverItWasTyped) {
  for (const auto& [pattern, replacement] : {std::pair{"title", "title"},
                                             {"\n", "\r\n"},
                                             {"title", "\xEF\xBB\xBFtitle"},
                                             {" ", "\t \t"},
                                             {"100 250", "  100, 250,"},
                                             {"100 250", "1e2\xC2\xA0 250"},
                                             {"1 PMAP", "\n# by columns\n1"}}) {
    SCOPED_TRACE(replacement);
    const HplInput input = read_changed(pattern, replacement);
    EXPECT_EQ(input.output_file, "out.txt");
    EXPECT_THAT(input.series.sizes, ElementsAre(100, 250));
    EXPECT_THAT(input.series.blocks, ElementsAre(32));
    EXPECT_EQ(input.series.mapping, Mapping::column_major);
    EXPECT_THAT(input.series.grids, ElementsAre(testing::FieldsAre(1, 4), testing::FieldsAre(2, 3)));
    EXPECT_EQ(input.series.threshold, 8.5);
  }
}

TEST(HplInput, NamesTheTuningLinesThatItHas) {
  EXPECT_EQ(read_changed("title", "title").ignored, "lines 14 to 16 (PFACT, NBMIN)");
  EXPECT_EQ(read_changed("3 panels[^]*", "").ignored, "");
}

TEST(HplInput, AFaultIsRefusedWithItsLineAndSetting) {
  const auto expect_refusal = [](const char* pattern, const char* replacement, const char* message) {
    EXPECT_THAT([&] { read_changed(pattern, replacement); }, ThrowsMessage<InputError>(HasSubstr(message)));
  };
  expect_refusal("2 sizes", "4", "HPL.dat: line 6, Ns: it has 3 of the 4 values");
  expect_refusal("100 250", "10,000 250", "line 6, Ns: ");
  expect_refusal("32 NBs", "0", "line 8, NBs: ");
  expect_refusal("1 PMAP", "2", "line 9, PMAP: ");
  expect_refusal("8.5", "8,5", "line 13, the threshold: ");
  expect_refusal("title\n", "", "after two lines of title");
  expect_refusal("4 3 Qs[^]*", "", "it ends before its line for Qs");
}

TEST(Sizing, GridsVarySlowestAndBlocksFastest) {
  std::string order;
  for (const Problem& problem :
       problems_of({.sizes = {7, 8}, .blocks = {1, 2}, .grids = {{1, 3}, {1, 4}}}, {}))
    order += std::to_string(100 * problem.grid.q + 10 * problem.n + problem.nb) + " ";
  EXPECT_EQ(order, "371 372 381 382 471 472 481 482 ");
}

TEST(Sizing, AnOpenSizeIsTheMostWholeBlocksThatFit) {
  const auto fits = [](const Problem& problem) { return problem.n <= 300'000; };
  const Problem problem = problems_of({}, {.ranks = 8, .gpus = true, .fits = fits}).at(0);
  EXPECT_EQ(problem.n, 300'000 / problem.nb * problem.nb);
  EXPECT_THAT(problem.grid, testing::FieldsAre(2, 4));
  EXPECT_THROW(problems_of({}, {.fits = [](const Problem&) { return false; }}), InputError);
}

}  // namespace
}  // namespace multigrain::linpack
