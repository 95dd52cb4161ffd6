// netCDF's own ncdump and ncgen stand for other programs.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <multigrain/halo/array.hpp>
#include <multigrain/io/io.hpp>
#include <multigrain/io/reader.hpp>

#include <cmath>
#include <complex>
#include <csignal>

#include "io/sample_field.hpp"
#include "support/gpu.hpp"
#include "support/process.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::io {
namespace {

namespace fs = std::filesystem;
using test::refusal_of;
using test::SampleField;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Files : public testing::Test {
 protected:
  void SetUp() override {
    broadcast(world, folder);
    path = folder + "f.nc";
  }
  void TearDown() override { barrier(world); }

  /// Rank 0 does it, once all are here, and all get its text.
  std::string on_rank_0(const std::function<std::string()>& step) const {
    barrier(world);
    std::string text = rank == 0 ? step() : "";
    broadcast(world, text);
    return text;
  }

  /// What a command prints, with single spaces.
  std::string shell(const std::string& command) const {
    return on_rank_0([&] {
      return test::run({"sh", "-c", "cd " + folder + " && (" + command + ") 2>&1 | tr -s ' \t\n' ' '"}).out;
    });
  }

  void make_foreign(const std::string& cdl, const std::string& kind = "classic") const {
    ASSERT_EQ(shell("echo 'netcdf f {" + cdl + "}' | ncgen -k " + kind + " -o f.nc"), "");
  }

  [[nodiscard]] std::string bytes() const {
    return on_rank_0([&] { return scratch.read("f.nc"); });
  }

  /// Saves from all ranks, and loads on all but one, split along another axis, into a plain layout.
  template <class T>
  void expect_restart(const test::FieldCase& one, Memory from, Memory to) {
    SCOPED_TRACE(one.name);
    const halo::Grid first(world, one.grid);
    SampleField<T> saved(first, one.field, from);
    saved.fill();
    save(path, first, {{"u", saved.array(), one.field}});
    const std::vector<T> whole = saved.whole();
    EXPECT_TRUE(Reader(path).read("u") == std::vector<double>(whole.begin(), whole.end()));
    SampleField<T> same(first, one.field, to);
    load(path, first, {{"u", same.array(), one.field}});
    EXPECT_TRUE(same.held() == saved.filled());

    const Communicator fewer = Communicator::subset(world, rank > 0 || size_of(world) == 1);
    if (!fewer.empty()) {
      halo::GridOptions options = one.grid;
      options.ranks = {fewer.size(), 0, 0};
      const halo::Grid second(fewer.get(), options);
      const halo::FieldOptions plain{.staggered = one.field.staggered, .components = one.field.components};
      SampleField<T> loaded(second, plain, to);
      load(path, second, {{"u", loaded.array(), plain}});
      EXPECT_TRUE(loaded.held() == loaded.filled());
    }
    barrier(world);
  }

  /// Records at those times, in which u counts up from 100 times the time.
  void write_records(const std::vector<int>& times, const Options& options = {}) {
    Output output(path, grid, options);
    for (const int time : times) {
      u.fill(100 * time);
      output.write(time, state);
    }
  }

  MPI_Comm world = MPI_COMM_WORLD;
  int rank = rank_of(world);
  test::Scratch scratch;
  std::string folder = scratch.path();
  std::string path;
  halo::Grid grid{world, {.cells = {3, 2}}};
  SampleField<double> u{grid, {}};
  Variables state{{"u", u.array()}};
};

TEST_F(Files, RestartOnAnotherRankCountFromAnyLayout) {
  for (const test::FieldCase& one : test::field_cases)
    expect_restart<double>(one, Memory::host, Memory::host);
}

TEST_F(Files, KeepEveryTypeOfElement) {
  const test::FieldCase small{"small", {.cells = {5, 4}}, {}};
  [&]<class... T>(T...) { (expect_restart<T>(small, Memory::host, Memory::host), ...); }(
      float{}, std::int8_t{}, std::uint8_t{}, short{}, std::uint16_t{}, int{}, unsigned{}, Index{},
      std::uint64_t{});
}

TEST_F(Files, StoreTheNumbersOfAnElementAsComponents) {
  u.fill(1);
  std::vector<std::complex<float>> z, loaded(u.array().size(), {99, -99});
  for (const double value : u.held()) z.emplace_back(value, -value);
  save(path, grid, {{"z", z}, {"re,im", halo::view(z, grid)}});
  EXPECT_THAT(Reader(path).read("z"), ElementsAre(1, 2, 3, 4, 5, 6, -1, -2, -3, -4, -5, -6));
  EXPECT_THAT(Reader(path).read("im"), ElementsAre(-1, -2, -3, -4, -5, -6));
  load(path, grid, {{"z", loaded.data()}});
  EXPECT_EQ(loaded, z);
}

TEST_F(Files, OfTheFirstFormatStillOpenAndLaterOnesAreRefused) {
  const halo::FieldOptions pair{.staggered = {true, false}, .components = 2};
  SampleField<float> q(grid, pair);
  Index step = 0;
  load(test::source_file("tests/formats/fields-1.nc"), grid,
       {state[0], {"q", q.array(), pair}, {"step", step}});
  EXPECT_EQ(u.held(), u.filled(200));
  EXPECT_EQ(q.held(), q.filled(20));
  EXPECT_EQ(step, 2);
  make_foreign("variables: :multigrain_io_format = 2;");
  EXPECT_THAT(refusal_of([&] { load(path, grid, state); }), HasSubstr("use a newer Multigrain"));
}

TEST_F(Files, TakeTheLibrarysOwnArrays) {
  halo::Array<double> h(grid, Device::cpu, {.width = 2});
  h.fill([](Index i, Index j) { return 1 + i + 3 * j; });
  save(path, grid, {{"u", std::as_const(h)}});
  load(path, grid, state);
  EXPECT_EQ(u.held(), u.filled(1));
}

TEST_F(Files, GiveBackValuesThatTheProgramPackedItself) {
  u.fill(1);
  save(path, grid, state, {.attributes = {{"u:scale_factor", 0.1}}});
  u.fill(50);
  load(path, grid, state);
  EXPECT_EQ(u.held(), u.filled(1));
}

TEST_F(Files, KeepNumbersToTheBit) {
  const std::uint64_t seed = 0xfedcba9876543211;
  save(path, grid, {{"t", 0.1 + 0.2}, {"step", -7}, {"seed", seed}});
  double t = 0;
  int step = 0;
  std::uint64_t loaded_seed = 0;
  load(path, grid, {{"seed", loaded_seed}, {"t", t}, {"step", step}});
  EXPECT_EQ(t, 0.30000000000000004);
  EXPECT_EQ(step, -7);
  EXPECT_EQ(loaded_seed, seed);
}

TEST_F(Files, FollowArraysThatAreSwappedAfterTheListIsMade) {
  SampleField<double> next(grid, {});
  next.fill(1);
  std::swap(u.array(), next.array());
  save(path, grid, state);
  EXPECT_THAT(Reader(path).read("u"), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Files, ShowOtherProgramsTheirCoordinatesAttributesAndRecords) {
  const halo::FieldOptions faces{.staggered = {true, false}, .components = 2};
  SampleField<double> q(grid, faces);
  Output output(path, grid,
                {.spacing = {2},
                 .origin = {10},
                 .coordinates = {{{}, {0, 1, 4}}},
                 .axes = {"x", "z"},
                 .attributes = {{"title", "Waves"},
                                {"gravity", 9.81},
                                {"x:units", "m"},
                                {"time:units", "s"},
                                {"b:_FillValue", -1}},
                 .single_precision = true});
  for (const int step : {1, 2}) {
    q.fill(20 * step);
    output.write(0.5 * step, {{"a, b", q.array(), faces}, {"step", step}});
  }
  EXPECT_EQ(
      shell("ncdump f.nc"),
      "netcdf f { dimensions: time = UNLIMITED ; // (2 currently) x = 3 ; x_face = 4 ; z = 2 ; variables: "
      "double x(x) ; x:units = \"m\" ; double x_face(x_face) ; x_face:units = \"m\" ; double z(z) ; "
      "double time(time) ; time:axis = \"T\" ; time:units = \"s\" ; float a(time, z, x_face) ; "
      "float b(time, z, x_face) ; b:_FillValue = -1.f ; int step(time) ; // global attributes: "
      ":source = \"Multigrain " MULTIGRAIN_VERSION
      "\" ; :multigrain_io_format = 1 ; :title = \"Waves\" ; :gravity = 9.81 ; data: "
      "x = 11, 13, 15 ; x_face = 10, 12, 14, 16 ; z = 0.5, 2.5 ; time = 0.5, 1 ; "
      "a = 20, 21, 22, 23, 24, 25, 26, 27, 40, 41, 42, 43, 44, 45, 46, 47 ; "
      "b = 28, 29, 30, 31, 32, 33, 34, 35, 48, 49, 50, 51, 52, 53, 54, 55 ; step = 1, 2 ; } ");
}

TEST_F(Files, PutFacesHalfWayBetweenGivenCentres) {
  const halo::FieldOptions faces{.staggered = {true, false}};
  SampleField<float> q(grid, faces);
  save(path, grid, {{"q", q.array(), faces}}, {.coordinates = {{{1, 3, 9}}}});
  EXPECT_THAT(Reader(path).read("x_face"), ElementsAre(0, 2, 6, 12));
}

TEST_F(Files, LoadAnotherProgramsField) {
  make_foreign("dimensions: lon = 3; lat = 2; variables: double u(lat, lon); data: u = 1, 2, 3, 4, 5, 6;");
  load(path, grid, state);
  EXPECT_EQ(u.held(), u.filled(1));
}

TEST_F(Files, LoadTheLastRecordOrAChosenOne) {
  write_records({1, 2, 3});
  double time = 0;
  load(path, grid, {{"u", u.array()}, {"time", time}}, {.record = 1});
  EXPECT_EQ(time, 2);
  EXPECT_EQ(u.held(), u.filled(200));
  load(path, grid, state);
  EXPECT_EQ(u.held(), u.filled(300));
  EXPECT_THAT(refusal_of([&] { load(path, grid, state, {.record = 3}); }), HasSubstr("it has 3 records"));
}

TEST_F(Files, TakeRecordsThatDoNotEndOnFourBytes) {
  SampleField<std::int8_t> mask(grid, {});
  Output output(path, grid);
  for (const int time : {1, 2, 3}) {
    mask.fill(10 * time);
    output.write(time, {{"mask", mask.array()}});
  }
  EXPECT_THAT(shell("ncdump -v mask f.nc"),
              HasSubstr("mask = 10, 11, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 30, 31, 32, 33, 34, 35 ;"));
}

TEST_F(Files, ContinueAfterARestartAsIfThereHadBeenNone) {
  write_records({1, 2, 3, 4});
  const std::string unbroken = bytes();
  write_records({1, 2, 5, 6, 7});
  write_records({3}, {.append = true});
  EXPECT_THAT(Reader(path).read("time"), ElementsAre(1, 2, 3));
  write_records({4}, {.append = true});
  EXPECT_TRUE(bytes() == unbroken);
  shell("rm f.nc");
  write_records({1, 2, 3, 4}, {.append = true});
  EXPECT_TRUE(bytes() == unbroken);
}

TEST_F(Files, AreNotContinuedByAnotherKindOfRun) {
  write_records({1, 2}, {.attributes = {{"time:units", "s"}}});
  const std::string before = bytes();
  const auto refusal = [&](Options options) {
    options.append = true;
    return refusal_of([&] { write_records({2}, options); });
  };
  EXPECT_THAT(
      refusal({.single_precision = true}),
      HasSubstr("it has float64 u(time, y = 2, x = 3) where this run has float32 u(time, y = 2, x = 3)"));
  EXPECT_THAT(refusal({.spacing = {1, 2}}), HasSubstr("its coordinate y differs"));
  EXPECT_THAT(refusal({.attributes = {{"time:units", "days"}}}), HasSubstr("its time:units differ"));
  EXPECT_TRUE(bytes() == before);
}

TEST_F(Files, TakeRecordsSoLongThatTheRanksShareTheirCopying) {
  const halo::Grid large(world, {.cells = {2100, 2100}});
  SampleField<double> field(large, {});
  field.fill();
  Output output(path, large);
  for (const double time : {1, 2}) output.write(time, {{"u", field.array()}});
  SampleField<double> loaded(large, {});
  load(path, large, {{"u", loaded.array()}});
  EXPECT_TRUE(loaded.held() == field.held());
}

TEST_F(Files, WorkInAFolderThatEachRankHasForItself) {
  const fs::path before = fs::current_path();
  fs::current_path(scratch.path());
  path = "f.nc";
  write_records({1, 2});
  EXPECT_EQ(fs::is_empty("."), rank > 0);
  if (rank > 0) scratch.write("f.nc", "another file");
  load(path, grid, state, {.record = 0});
  EXPECT_EQ(u.held(), u.filled(100));
  fs::current_path(before);
}

TEST_F(Files, LoadNothingIfANameTypeOrShapeIsWrong) {
  const halo::Grid square(world, {.cells = {3, 3}, .periodic = {true, true}});
  SampleField<double> field(square, {});
  SampleField<float> floats(square, {});
  SampleField<double> faces(square, {.staggered = {true}});
  save(path, square, {{"u", field.array()}, {"t", 1.5}});
  double t = 0;
  const auto refusal = [&](const halo::Grid& on, const Variable& variable) {
    return refusal_of([&] { load(path, on, {{"t", t}, variable}); });
  };
  EXPECT_EQ(refusal(square, {"v", field.array()}), path + ": it has no variable 'v', but only x, y, u, t");
  EXPECT_EQ(refusal(square, {"u", floats.array()}),
            path +
                ": it has float64 u(y = 3, x = 3), but the program has float32 u(y = 3, x = 3); load it into "
                "that type");
  EXPECT_THAT(refusal(grid, state[0]),
              HasSubstr("the program has float64 u(y = 2, x = 3); use the same grid"));
  EXPECT_THAT(refusal(square, {"u", faces.array(), {.staggered = {true}}}), HasSubstr("x_face = 3"));
  EXPECT_THAT(refusal(square, {"u", std::as_const(t)}), HasSubstr("constant"));
  EXPECT_EQ(t, 0);

  const auto foreign_refusal = [&](const std::string& variables, const std::string& kind = "classic") {
    make_foreign("dimensions: x = 3; y = 3; variables: double t; " + variables, kind);
    return refusal(square, {"u", field.array()});
  };
  EXPECT_THAT(foreign_refusal("double u(x, y);"), HasSubstr("it has float64 u(x = 3, y = 3)"));
  EXPECT_THAT(foreign_refusal("double u(y, x); u:scale_factor = 2.;"), HasSubstr("packed"));
  EXPECT_THAT(foreign_refusal("double u(y, x);", "nc4"), HasSubstr("nccopy -k cdf5"));
}

TEST_F(Files, AreRefusedIfMissingOrCutShort) {
  EXPECT_THAT(refusal_of([&] { load(path, grid, state); }),
              AllOf(HasSubstr(path), HasSubstr("No such file")));
  save(path, grid, state);
  shell("truncate -s -1 f.nc");
  EXPECT_THAT(refusal_of([&] { load(path, grid, state); }), HasSubstr("cut short"));
}

TEST_F(Files, RefuseABadRequestOnEveryRankAndStayAsTheyWere) {
  save(path, grid, state);
  const std::string before = bytes();
  const auto refusal = [&](const Variables& variables, const Options& options = {}) {
    return refusal_of([&] { save(path, grid, variables, options); });
  };
  EXPECT_THAT(refusal({state[0], state[0]}), HasSubstr("the name 'u' is given twice"));
  EXPECT_THAT(refusal({{"x", u.array()}}), HasSubstr("that of a coordinate"));
  EXPECT_THAT(refusal({{"", u.array()}}), HasSubstr("a name is empty"));
  EXPECT_THAT(refusal({{"du/dt", u.array()}}), HasSubstr("the variable 'du/dt'"));
  EXPECT_THAT(refusal({{"a,b", u.array()}}), HasSubstr("it has 2 names, but `components` is 1"));
  EXPECT_THAT(refusal({{"u", u.array(), {.width = 2}}}), HasSubstr("the block and its halo need"));
  EXPECT_THAT(refusal(state, {.spacing = {1}}), HasSubstr("along y"));
  EXPECT_THAT(refusal(state, {.coordinates = {{{1, 2}}}}), HasSubstr("there are 2 coordinates along x"));
  EXPECT_THAT(refusal(state, {.coordinates = {{{1, 3, 2}}}}), HasSubstr("all rise or all fall"));
  EXPECT_THAT(refusal(state, {.attributes = {{"v:units", "m"}}}), HasSubstr("the attribute 'v:units'"));
  EXPECT_THAT(refusal(state, {.attributes = {{"u:", "m"}}}), HasSubstr("the attribute 'u:' has no name"));
  std::vector<void*> addresses(u.array().size());
  EXPECT_THAT(refusal({{"p", addresses}}), HasSubstr("give it as `number`"));
  if (grid.size() > 1) {
    EXPECT_THAT(refusal({{"n", rank}}), HasSubstr("the number 'n' must be the same on all ranks"));
    EXPECT_THAT(refusal({{rank == 1 ? "v" : "u", u.array()}}), HasSubstr("rank 1 differs"));
  }
  EXPECT_THAT(refusal_of([&] { Output(folder + "no/f.nc", grid); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of([&] { Output("/dev/null", grid); }), HasSubstr("ordinary file"));
  EXPECT_TRUE(bytes() == before);
  EXPECT_EQ(shell("ls"), "f.nc ");
}

TEST_F(Files, GoOnAfterARecordThatIsRefused) {
  Output output(path, grid);
  output.write(1, state);
  EXPECT_THAT(refusal_of([&] { output.write(1, state); }), HasSubstr("times must rise, but 1 follows 1"));
  EXPECT_THAT(refusal_of([&] { output.write(NAN, state); }), HasSubstr("finite"));
  EXPECT_THAT(refusal_of([&] {
                output.write(2, {{"v", u.array()}});
              }),
              HasSubstr("the variables of the first"));
  EXPECT_THAT(refusal_of([&] {
                output.write(2, {state[0], {"time", 2.5}});
              }),
              HasSubstr("equals the record's time, 2;"));
  output.write(3, {state[0], {"time", 3.0}});
  EXPECT_THAT(Reader(path).read("time"), ElementsAre(1, 3));
}

TEST_F(Files, KeepInfinitiesAndNanInSinglePrecision) {
  const std::array values{0.5, HUGE_VAL, -HUGE_VAL, std::nan(""), 1e-300, -3.0};
  halo::Array<double> h(grid, Device::cpu);
  h.fill([&](Index i, Index j) { return values[i + 3 * j]; });
  save(path, grid, {{"h", h}}, {.single_precision = true});
  EXPECT_THAT(shell("ncdump -v h f.nc"), HasSubstr("h = 0.5, Infinityf, -Infinityf, NaNf, 0, -3 ;"));
}

TEST_F(Files, StayWholeIfOneRanksValueOverflowsAFloat) {
  write_records({1});
  const std::string before = bytes();
  if (grid.owned().contains({2, 1, 0})) std::ranges::fill(u.array().span(), 1e300);
  EXPECT_THAT([&] { save(path, grid, state, {.single_precision = true}); },
              testing::ThrowsMessage<Error>(HasSubstr("cannot write u")));
  EXPECT_TRUE(bytes() == before);
  EXPECT_EQ(shell("ls"), "f.nc ");
}

// A limit on the size of files stands for a full disk.
TEST_F(Files, StayWholeIfTheDiskIsFull) {
  const halo::Grid large(world, {.cells = {500, 500}});
  SampleField<double> field(large, {});
  const Variables one{{"a", field.array()}};
  Output output(path, large);
  output.write(1, one);
  const std::string before = bytes();
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{3'000'000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto too_large = testing::ThrowsMessage<Error>(HasSubstr("File too large"));
  EXPECT_THAT([&] { output.write(2, one); }, too_large);
  EXPECT_THAT([&] { save(path, large, {one[0], {"b", field.array()}}); }, too_large);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(bytes() == before);
  EXPECT_EQ(shell("ls"), "f.nc ");
  output.write(3, one);
  EXPECT_THAT(Reader(path).read("time"), ElementsAre(1, 3));
}

TEST_F(Files, RemoveWhatAKilledRunLeftBehind) {
  shell("mkdir f.nc.0123abcd.part && touch f.nc.0123abcd.part/multigrain.lock f.nc.0123abcd.part/1");
  save(path, grid, state);
  EXPECT_EQ(shell("ls"), "f.nc ");
}

using FilesGpu = Files;

TEST_F(FilesGpu, WaitForAnArraysOwnStream) {
  MULTIGRAIN_NEED_GPU();
  const gpu::Stream stream;
  halo::Array<double> h(grid, {Device::gpu, stream.get()});
  h.fill([](Index, Index) { return 1; });
  const Buffer<char> delay(Index{1} << 28, Memory::device);
  for (int n = 0; n < 2000; ++n) gpu::zero(delay.data(), delay.bytes(), stream.get());
  gpu::zero(h.data(), h.layout().elements * sizeof(double), stream.get());
  save(path, grid, {{"h", h}});
  EXPECT_THAT(Reader(path).read("h"), testing::Each(0));
}

TEST_F(FilesGpu, RestartOnEitherDeviceFromAnyLayout) {
  MULTIGRAIN_NEED_GPU();
  for (const test::FieldCase& one : test::field_cases) {
    expect_restart<double>(one, Memory::device, Memory::host);
    expect_restart<float>(one, Memory::host, Memory::device);
  }
}

}  // namespace
}  // namespace multigrain::io
