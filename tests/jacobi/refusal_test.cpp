// Bad flags and files get one message and status 2, and destroy nothing.
#include <gmock/gmock.h>

#include "jacobi/commands.hpp"

namespace multigrain::jacobi {
namespace {

void expect_refusal(int ranks, const Words& flags, const std::string& message) {
  const Words without_gpu{"env", "CUDA_VISIBLE_DEVICES=", test::program("mg-jacobi")};
  const test::Outcome outcome = test::run(test::on_ranks(ranks, without_gpu + flags));
  EXPECT_EQ(outcome.status, 2) << message;
  EXPECT_EQ(test::occurrences(outcome.err, "mg-jacobi: "), 1) << outcome.err;
  EXPECT_THAT(outcome.err, testing::HasSubstr(message));
  EXPECT_EQ(outcome.out, "");
}

TEST(Refusal, NamesTheBadFlag) {
  expect_refusal(0, {"--tolerence", "1"}, "did you mean '--tolerance'?");
  expect_refusal(1, {"--size", "64"}, "--size: expected 2 counts");
  expect_refusal(2, {"--iterations", "5", "--tolerance", "1e-3"}, "not both");
  expect_refusal(3, {"--split", "1,2"}, "--split: expected 3 weights");
  expect_refusal(2, {"--split", "1,-1"}, "--split: ");
  expect_refusal(2, {"--split", "0,0"}, "--split: ");
  expect_refusal(0, {"--split", "dynamic"}, "cannot be split dynamically");
  expect_refusal(0, {"--split", "even", "--objective", "energy"}, "goes with --split calibrated");
  expect_refusal(0, {"--gpu-memory", "3 bags"}, "--gpu-memory: expected a size");
  expect_refusal(4, {"--comm", "eager"}, "--comm: 'eager' is not known");
  expect_refusal(7, {"--depth", "-1"}, "--depth: expected a whole number");
  expect_refusal(2, {"--device", "gpu"}, "no GPU");
  expect_refusal(2, {"--size", "1e8x1e8"}, "this run needs");
}

TEST(Refusal, ComesOnceForRanksThatReadDifferentPlates) {
  const test::Scratch folder;
  const std::string program = test::program("mg-jacobi");
  const auto outcome =
      test::run(test::side_by_side({program, folder.write("a", "size = [9, 9]\nedges.top = 1")},
                                   {program, folder.write("b", "size = [9, 9]\nedges.top = 2")}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(test::occurrences(outcome.err, "the ranks read different input"), 1) << outcome.err;
}

TEST(Refusal, SaysWhatAnEmptyPlateLacks) {
  const test::Scratch folder;
  expect_refusal(0, {folder.write("empty.toml", "")}, "'size' is missing");
  expect_refusal(0, {folder.write("empty.toml", ""), "--size", "9x9"}, "empty.toml: it states no potential");
}

TEST(Refusal, NamesElectrodesThatTheGridWouldJoin) {
  const test::Scratch folder;
  const std::string plate =
      folder.write("plate.toml",
                   "size = [11, 11]\nelectrode = [\n"
                   "  { name = 'wall', potential = 1, rectangle = [0.1, 0.79, 0.9, 0.79] },\n"
                   "  { name = 'wire', potential = 0, circle = [0.5, 0.82, 0.01] }]");
  expect_refusal(2, {plate}, "the gap between electrode[0] 'wall' and electrode[1] 'wire' is finer");
  EXPECT_EQ(test::run({test::program("mg-jacobi"), plate, "--size", "101x101", "--device", "cpu"}).status, 0);
}

TEST(Refusal, NamesTheBadFileAndLeavesEarlierOnes) {
  const test::Scratch folder;
  const std::string text = "size = [9, 9]\n[[electrode]]\npotential = 1\ncircle = [5, 5, 1]\n";
  const std::string plate = folder.write("plate.toml", text);
  expect_refusal(3, {folder.path("absent.toml")}, "absent.toml: cannot read it");
  expect_refusal(2, {folder.write("broken.toml", "size = [9,\n= 9]")}, "broken.toml:2: not valid TOML");
  expect_refusal(4, {plate, "--json", folder.write("old.json", "earlier")}, "holds no node");
  expect_refusal(2, {plate, "--output", plate}, "already reads or writes");
  expect_refusal(2, {"--output", "/dev/null"}, "NetCDF needs an ordinary file");
  expect_refusal(2, {"--picture", folder.path("no/such.png")}, "cannot write it");
  EXPECT_EQ(folder.read("old.json"), "earlier");
  EXPECT_EQ(folder.read("plate.toml"), text);
}

}  // namespace
}  // namespace multigrain::jacobi
