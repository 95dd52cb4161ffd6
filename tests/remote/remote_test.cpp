// mg-remote and mg-gpu-server as users run them: on a stand-in everywhere, and on a real GPU where there is
// one.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <multigrain/meter/node_meter.hpp>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "processes.hpp"
#include "remote/client/greeting.hpp"
#include "remote/protocol/messages.hpp"
#include "support/gpu.hpp"

namespace multigrain::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Words on_any_gpu{"copies",   "errors", "order",           "launches",  "threads", "graphs",
                       "compiled", "blas",   "blas_per_thread", "long_copy", "reset",   "fault"};

class Remote : public testing::Test {
 protected:
  void SetUp() override { server.emplace(key, Hardware::stand_in); }

  Words on_server(const Words& command, const Words& flags = {}) const {
    return remotely(key, server->address(), command, flags);
  }

  void expect_pass(const Words& command) const {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err << server->output();
    EXPECT_THAT(outcome.out, testing::EndsWith("passed\n"));
  }
  void expect_service() const { expect_pass(on_server(scenarios({"reset"}))); }

  static void expect_refusal(const Words& command, const std::string& message, int status = 2) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(occurrences(outcome.err, "\n"), 1) << outcome.err;
    EXPECT_THAT(outcome.out, Not(HasSubstr("passed")));
  }

  /// Gives the record.
  nlohmann::json record_of(Words command) const {
    command.insert(command.end(), {"--quiet", "--device", "gpu", "--json", scratch.path("record.json")});
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(scratch.read("record.json"));
  }

  Scratch scratch;
  std::string key = new_key(scratch);
  std::optional<Server> server;
};

TEST_F(Remote, CopiesOfAnyShapeArrive) { expect_pass(on_server(scenarios({"copies"}))); }
TEST_F(Remote, ErrorsComeWhenCudaGivesThem) { expect_pass(on_server(scenarios({"errors", "fault"}))); }
TEST_F(Remote, HostMemoryIsReadAndWrittenInTheStreamsOrder) { expect_pass(on_server(scenarios({"order"}))); }
TEST_F(Remote, OneThreadsWaitLeavesTheOthersFree) { expect_pass(on_server(scenarios({"threads"}))); }
TEST_F(Remote, AGraphReadsTheHostAtEachLaunch) { expect_pass(on_server(scenarios({"graphs"}))); }
TEST_F(Remote, CodeFromNvrtcRuns) { expect_pass(on_server(scenarios({"compiled"}))); }
TEST_F(Remote, CublasWorksInBothPointerModes) { expect_pass(on_server(scenarios({"blas"}))); }
TEST_F(Remote, CublasUsesTheCallingThreadsOwnStream) {
  expect_pass(on_server(scenarios({"blas_per_thread"})));
}
TEST_F(Remote, ALongCopyBehindAKernelLeavesOtherStreamsFree) {
  expect_pass(on_server(scenarios({"long_copy"})));
}
TEST_F(Remote, AnEarlierFailureDoesNotKeepMemoryFromBeingFreed) {
  expect_pass(on_server(scenarios({"free_after_failure"})));
}
TEST_F(Remote, AKernelThatHasEndedIsNotBlamedForALaterFault) {
  expect_pass(on_server(scenarios({"harmless_host_address", "fault"})));
}
TEST_F(Remote, AForkedChildLeavesItsParentsLinksAlone) { expect_pass(on_server(scenarios({"forked"}))); }
TEST_F(Remote, TheGpuSaysThatItCannotMapOrManageMemory) {
  expect_pass(on_server(scenarios({"capabilities"})));
}

TEST_F(Remote, LaunchesKeepTheirOrderAndWhatKernelsPrintReachesTheProgram) {
  EXPECT_EQ(run(on_server(scenarios({"launches"}))).out, "the kernel says 42\npassed\n");
}

TEST_F(Remote, TwoServersKeepTheirAddressesApart) {
  const Server second(key, Hardware::stand_in, 1);
  expect_pass(remotely(key, server->address() + "," + second.address(), scenarios({"two_gpus"})));
}

TEST_F(Remote, WhatIsNotCoveredEndsTheProgramByName) {
  for (const auto& [scenario, name] : {std::pair{"managed", "cudaMallocManaged"},
                                       {"mapped", "mapped host memory, from cudaHostAlloc"},
                                       {"kernel_on_pinned", "mapped host memory, as the kernel store"},
                                       {"kernel_on_registered", "mapped host memory, as the kernel store"},
                                       {"unknown_compute_type", "cublasGemmEx with the compute type 1"},
                                       {"external_event", "records an external event"},
                                       {"external_wait", "waits for an external event"},
                                       {"tall_planes", "cudaMemcpy3D of rows beyond"},
                                       {"ipc", "cudaIpcGetMemHandle"},
                                       {"other_blas", "cublasDtpsv"},
                                       {"blas_on_host", "cublasDdot_v2 on host memory"},
                                       {"driver", "the driver API (cuInit)"}})
    expect_refusal(on_server(scenarios({scenario})), name);
  expect_refusal(on_server({program("mg-remote-static")}), "the static CUDA runtime");
}

TEST_F(Remote, WhatLoadsTheDriverIsNamed) {
  const auto loading = [&](const std::string& library) {
    return on_server({"env", "DRIVER=" + library, program("mg-remote-scenarios"), "driver"});
  };
  expect_refusal(loading("libcuda.so"), "the driver API (cuInit)");
  for (const auto& [file, name] :
       {std::pair{"libnccl.so.2", "NCCL (libnccl.so.2)"}, {"libcufft.so", "the library libcufft.so"}}) {
    std::filesystem::copy_file(program("driver-user.so"), scratch.path(file));
    expect_refusal(loading(scratch.path(file)), name);
  }
}

TEST_F(Remote, TheVariableThatALocalDriverReadsNamesNoGpuFirst) {
  const std::string variable = "CUDA_VISIBLE_DEVICES";
  EXPECT_THAT(run(on_server({"printenv", variable})).out, testing::StartsWith("-1,"));
  EXPECT_THAT(run(on_server({"env", variable + "=0", "bash", "-c", "printenv " + variable})).out,
              testing::StartsWith("-1,"));
  expect_pass(on_server({"env", variable + "=0", "env", program("mg-remote-scenarios"), "reset"}));
}

TEST_F(Remote, AFolderWithASpaceServesAChildThatOutlivesTheProgramAndOneWithAColonIsRefused) {
  namespace fs = std::filesystem;
  const fs::path launcher = program("mg-remote"), libraries = "lib/multigrain/remote";
  const auto from = [&](const fs::path& folder, Words command) {
    fs::create_directories(folder / libraries);
    fs::create_directory(folder / "bin");
    fs::copy(launcher, folder / "bin");
    fs::copy(launcher.parent_path() / ".." / libraries, folder / libraries,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    std::ranges::replace(command, launcher.string(), (folder / "bin/mg-remote").string());
    return command;
  };
  const std::string later = R"((while [ ! -e "$1" ]; do sleep 0.02; done; "$0" reset; echo "status $?") &)";
  Background shell(from(scratch.path("a b"),
                        on_server({"sh", "-c", later, program("mg-remote-scenarios"), scratch.path("go")})));
  EXPECT_EQ(shell.await_end(), 0);
  scratch.write("go", "");
  EXPECT_EQ(shell.await("status "), "0") << shell.output();
  expect_refusal(from(scratch.path("a:b"), on_server({"true"})), "move Multigrain");
}

TEST_F(Remote, ASlowReaderOfTheOutputDoesNotCutTheLink) {
  expect_pass(
      on_server({"sh", "-c", R"("$0" chatter | (sleep 3; tail -n 1))", program("mg-remote-scenarios")},
                {"--timeout", "2"}));
}

TEST_F(Remote, AKilledClientsForkedChildDoesNotKeepItsMemory) {
  const Background client(on_server(scenarios({"leave_child"}), {"--timeout", "1000"}));
  EXPECT_EQ(server->await("its memory freed: "), "it broke off the connection");
}

TEST_F(Remote, AProgramThatChecksCanGetAnErrorInstead) {
  const Outcome outcome = run(on_server(scenarios({"falls_back"}), {"--unsupported", "error"}));
  EXPECT_EQ(outcome.out, "passed\n");
  EXPECT_THAT(outcome.err, HasSubstr("cudaMallocManaged"));
}

TEST_F(Remote, TheRecordNamesTheServerAndTakesItsEnergy) {
  const Server second(key, Hardware::stand_in, 0x2a);
  const Outcome outcome = run(remotely(key, server->address() + "," + second.address(),
                                       {"env", "CUDA_VISIBLE_DEVICES=1", program("mg-monitor"), "--sysfs",
                                        scratch.path(), "--json", "-", "--quiet", "--", "sleep", "0.7"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto record = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(record["placement"][0]["gpu_server"], second.address());
  const auto& part = record["energy"]["parts"].back();
  EXPECT_EQ(part["part"], "GPU-00000000-0000-0000-0000-00000000002a");
  EXPECT_EQ(part["host"], second.address());
  EXPECT_EQ(part["origin"], "measured");
  EXPECT_NEAR(part["joules"].get<double>() / record["time"]["solve_s"].get<double>(), 300, 100);
}

TEST(RemoteEnergy, IsNotTakenOutOfTheMeterOfTheClientsNode) {
  using meter::Kind;
  constexpr auto measured = meter::Origin::measured;
  std::vector<meter::Part> node{
      {.host = "client", .part = "rest", .kind = Kind::rest, .origin = measured, .joules = 500}};
  meter::add_gpus(node, {{.host = "gpu1:7460",
                          .part = "GPU-a",
                          .kind = Kind::gpu,
                          .origin = measured,
                          .joules = 300,
                          .remote = true}});
  ASSERT_EQ(node.size(), 2);
  EXPECT_EQ(node.back().joules, 500);
}

TEST_F(Remote, AWrongKeyIsRefusedBeforeTheProgramStarts) {
  expect_refusal(remotely(new_key(scratch, "other"), server->address(), scenarios({})), "it has another key");
  EXPECT_EQ(server->await("is refused: "), "its key is wrong");
  expect_service();
}

TEST_F(Remote, BothProgramsRefuseAKeyThatOthersCanRead) {
  chmod(key.c_str(), 0640);
  expect_refusal(on_server(scenarios({})), "chmod 600");
  expect_refusal({program("mg-gpu-server"), "--key", key, "--listen", "127.0.0.1:0"}, "chmod 600");
}

TEST_F(Remote, AWeakKeyIsRefused) {
  std::string repeated;
  for (int i = 0; i < 4; ++i) repeated += "8c1f5e02b7a9d436";
  for (const std::string& text :
       {std::string(), std::string("secret"), std::string(64, '0'), repeated,
        scratch.read("key").substr(0, 40),
        std::string("correct horse battery staple, and some more words to fill it up")}) {
    chmod(scratch.write("weak", text).c_str(), 0600);
    expect_refusal(remotely(scratch.path("weak"), server->address(), scenarios({})), "too weak");
  }
}

TEST_F(Remote, HowAKeyWasSavedMakesNoDifference) {
  const std::string digits = scratch.read("key").substr(0, 64);
  std::string wide = "\xFF\xFE", upper;
  for (const char digit : digits) wide += {digit, '\0'}, upper += static_cast<char>(std::toupper(digit));
  for (const std::string& text : {digits, "\xEF\xBB\xBF" + digits + " \r\n\r\n", wide, upper}) {
    chmod(scratch.write("saved", text).c_str(), 0600);
    expect_pass(remotely(scratch.path("saved"), server->address(), scenarios({})));
  }
}

TEST_F(Remote, BadFlagsGiveOneMessage) {
  expect_refusal(remotely(key, "gpu1:70000", {"true"}), "expected HOST:PORT");
  expect_refusal(remotely(key, server->address() + "," + server->address(), {"true"}), "stands twice");
  expect_refusal(on_server({}), "expected a program after --");
  expect_refusal(on_server({"mpirun", "true"}), "put the launcher first");
  expect_refusal(on_server({scratch.path("absent")}), "cannot start");
  expect_refusal({program("mg-gpu-server"), "--new-key", key}, "exists");
}

TEST_F(Remote, AServerThatIsNotThereIsNamed) {
  const remote::Descriptor silent = remote::listen_at({.port = 0});
  expect_refusal(remotely(key, remote::own_end(silent).text(), {"true"}, {"--timeout", "1"}),
                 "cannot use the server " + remote::own_end(silent).text(), 1);
  shutdown(silent.get(), SHUT_RDWR);
  expect_refusal(remotely(key, remote::own_end(silent).text(), {"true"}), "cannot reach", 1);
}

TEST_F(Remote, ACutLinkEndsBothSidesAndOthersAreStillServed) {
  Cable cable(server->address());
  Background client(remotely(key, cable.address(), scenarios({"hold"}), {"--timeout", "2"}));
  client.await("holding");
  cable.cut();
  expect_service();
  EXPECT_EQ(client.await_end(), 1);
  EXPECT_THAT(client.output(),
              HasSubstr("lost the server " + cable.address() + ": nothing has come from it for 2 s"));
  server->await("its memory freed: nothing has come from it");
}

TEST_F(Remote, AServerThatIsTooFarBehindToReadStillEndsADeadLink) {
  using namespace remote;
  const Descriptor listening = listen_at({.port = 0});
  std::optional<Channel> client;
  std::thread connecting(
      [&] { client.emplace(connect_to(remote::own_end(listening), 60), read_key(key), Side::client, 60); });
  pollfd watched{listening.get(), POLLIN, 0};
  poll(&watched, 1, -1);
  Channel behind(Descriptor(accept4(listening.get(), nullptr, nullptr, SOCK_NONBLOCK)), read_key(key),
                 Side::server, 60);
  connecting.join();
  const std::string piece(piece_bytes, 'x');
  const auto send_17_mib = [&](Channel& channel) {
    for (std::size_t sent = 0; sent < 17 << 20; sent += piece.size()) channel.send(piece);
  };
  send_17_mib(*client);
  for (int idle_rounds = 0; idle_rounds < 100; usleep(200)) {
    client->flush();
    idle_rounds = behind.exchange() ? 0 : idle_rounds + 1;
  }
  behind.set_timeout(1);
  send_17_mib(behind);  // of which the client takes nothing
  for (const host::Stopwatch watch; behind.ending().empty() && watch.seconds() < 60;)
    if (!behind.exchange()) behind.wait(0.1);
  EXPECT_EQ(behind.ending(), "it broke off the connection");
}

TEST_F(Remote, AKilledServerEndsItsClients) {
  Background client(on_server(scenarios({"hold"}), {"--timeout", "1000"}));
  client.await("holding");
  kill(server->id(), SIGKILL);
  EXPECT_EQ(client.await_end(), 1);
  EXPECT_THAT(client.output(),
              HasSubstr("lost the server " + server->address() + ": it broke off the connection"));
}

TEST_F(Remote, AKilledClientsProcessEndsAndItsNeighbourGoesOn) {
  Background victim(on_server(scenarios({"hold"}), {"--timeout", "1000"}));
  const pid_t process = std::stoi(server->await("in process "));
  victim.await("holding");
  Background neighbour(on_server(scenarios({"threads"})));
  kill(victim.id(), SIGKILL);
  server->await("its memory freed: it broke off the connection");
  EXPECT_EQ(neighbour.await_end(), 0) << neighbour.output();
  EXPECT_NE(kill(process, 0), 0);
  kill(server->id(), SIGTERM);
  EXPECT_EQ(server->await_end(), 0);
}

TEST_F(Remote, ConnectionsWithoutTheKeyDoNotLockAClientOut) {
  std::vector<remote::Descriptor> idle;
  const auto connect = [&](std::string_view bytes) {
    idle.push_back(remote::connect_to(remote::parse_endpoint(server->address()), 10));
    send(idle.back().get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  };
  connect("GET / HTTP/1.0\r\n\r\n");
  server->await("is refused: TLS reports");
  for (int i = 0; i < 600; ++i) connect("");
  server->await("and others wait");
  expect_service();
  for (int i = 0; i < 40; ++i) connect("\x16");  // as a handshake starts
  expect_service();
}

TEST_F(Remote, TheServerChecksTheLengthsOfFillsAndCopies) {
  using namespace remote;
  const auto channel = greet(parse_endpoint(server->address()), {.key_file = key});
  const auto status_of = [&](const std::string& head, const std::vector<Word>& words) {
    channel->send(head, {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)});
    std::optional<std::string> frame;
    while (!(frame = channel->receive()) && channel->ending().empty())
      if (!channel->exchange()) channel->wait(0.1);
    return Reader(frame.value()).take<ResponseHeader>().status;
  };
  ASSERT_EQ(status_of(head_of(Open{0, 0}, 2), {}), 0);
  ASSERT_EQ(status_of(head_of(Allocate{64}, 3), {}), 0);
  const Word block = window_of(0);
  for (const Word over : {0, 1})
    for (const auto& [id, words] : std::vector<std::pair<CallId, std::vector<Word>>>{
             {CallId::cudaMemsetAsync, {block, 0, 64 + over, 0}},
             {CallId::cudaMemset2DAsync, {block, 16, 0, 16, 4 + over, 0}},
             {CallId::cudaMemcpyAsync, {block, block + 32, 32 + over, 0, 0}},
             {CallId::cudaMemcpy2DAsync, {block, 8, block + 32, 8, 8, 4 + over, 0, 0}}})
      EXPECT_EQ(status_of(head_of(Forward{to_word(id)}, 4), words),
                over == 0 ? cudaSuccess : cudaErrorInvalidValue);
}

TEST_F(Remote, AMessageOfTheWrongLengthEndsItsConnectionAlone) {
  using namespace remote;
  const std::string open = head_of(Open{0, 0}, 0), allocate = head_of(Allocate{64}, 0);
  const Rows rows{window_of(0), 64, 64, 1};
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"x"}, "ends early"},
      {{open + "x"}, "longer than its contents"},
      {{allocate}, "before its GPU is opened"},
      {{open, allocate, head_of(Upload{rows, 0}, 0) + "short"}, "ends early"},
      {{open, head_of(Download{{window_of(0), 1L << 40, 1L << 40, 1L << 24}, 0}, 2)}, "longer than a piece"},
      {{open, head_of(Forward{1 << 20}, 0)}, "no known call"},
      {{open, head_of(AppendCode{}, 0) + "\x50\xed\x55\xba\x01\x01\x10\x01 a long body",
        head_of(LoadCode{}, 2)},
       "shorter than its header"},
      {{open, std::string(most_frame_bytes + 1, 'x')}, ""}};
  for (const auto& [frames, complaint] : cases) {
    const auto channel = greet(parse_endpoint(server->address()), {.key_file = key});
    for (const std::string& frame : frames) channel->send(frame);
    while (channel->ending().empty())
      if (!channel->exchange()) channel->wait(0.1);
    EXPECT_THAT(channel->ending(), Not(HasSubstr("nothing has come")));
    EXPECT_THAT(channel->receive().value_or(""), HasSubstr(complaint));
  }
  expect_service();
}

class RemoteGpu : public Remote {
 protected:
  void SetUp() override {
    MULTIGRAIN_NEED_GPU();
    server.emplace(key, Hardware::gpu);
  }
};

TEST_F(RemoteGpu, TheScenariosPassOnALocalGpuAndOnARemoteOne) {
  expect_pass(scenarios(on_any_gpu));
  expect_pass(on_server(scenarios(on_any_gpu)));
  expect_pass(on_server(scenarios({"forked"})));  // which CUDA itself leaves undefined
  EXPECT_THAT(run(on_server(scenarios({"launches"}))).out, HasSubstr("the kernel says 42\n"));
}

TEST_F(RemoteGpu, TwoServersKeepTheirAddressesApart) {
  if (gpu::count() > 1) GTEST_SKIP() << "the scenario wants one GPU on each server";
  const Server second(key, Hardware::gpu);
  expect_pass(remotely(key, server->address() + "," + second.address(), scenarios({"two_gpus"})));
}

TEST_F(RemoteGpu, NeitherMappedMemoryNorTheStaticRuntimeReachesAGpu) {
  for (const char* scenario : {"kernel_on_pinned", "kernel_on_registered"})
    expect_refusal(on_server(scenarios({scenario})), "as the kernel store");
  expect_refusal(on_server({program("mg-remote-static")}), "the static CUDA runtime");
}

TEST_F(RemoteGpu, TheLocalDriverFindsNoGpuEvenIfItIsLoadedByItsPath) {
  Dl_info driver{};
  ASSERT_NE(dladdr(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"), &driver), 0);
  const Words command{"env", std::string("DRIVER=") + driver.dli_fname, "CUDA_VISIBLE_DEVICES=0",
                      program("mg-remote-scenarios"), "driver"};
  EXPECT_EQ(run(command).status, 3);
  expect_pass(on_server(command));
}

TEST_F(RemoteGpu, AKilledClientsMemoryIsFreed) {
  for (int round = 0; round < 2; ++round) {  // each takes more than half
    Background client(on_server(scenarios({"hold"})));
    client.await("holding");
    const pid_t process = std::stoi(server->output().substr(server->output().rfind("in process ") + 11));
    kill(client.id(), SIGKILL);
    while (kill(process, 0) == 0) usleep(10000);
  }
}

TEST_F(RemoteGpu, ProgramsThatKnowNothingOfItGiveTheirLocalResults) {
  for (const auto& [name, expected] :
       {std::pair{"mg-remote-nbody", "200 steps, energy -0."}, {"mg-remote-least-squares", "error "}}) {
    const Outcome local = run({program(name)}), remote = run(on_server({program(name)}));
    EXPECT_EQ(remote.status, 0) << remote.err;
    EXPECT_THAT(local.out, HasSubstr(expected));
    EXPECT_EQ(remote.out, local.out);
  }
}

TEST_F(RemoteGpu, JacobiGivesItsLocalResultsOnSeveralRanks) {
  for (const std::string method : {"chebyshev", "multigrid"}) {
    const Words plate{program("mg-jacobi"),
                      source_file("examples/jacobi/coax.toml"),
                      "--size",
                      "257x257",
                      "--method",
                      method,
                      "--no-grid-error"};
    const auto local = record_of(plate), remote = record_of(on_ranks(2, on_server(plate)));
    EXPECT_EQ(remote["results"]["checksum"], local["results"].at("checksum"));
    EXPECT_EQ(remote["placement"][1]["gpu_server"], server->address());
    EXPECT_FALSE(local["placement"][0].contains("gpu_server"));
  }
}

TEST_F(RemoteGpu, HalosAreStagedAndTheOtherTransportsRefused) {
  const auto with = [&](const std::string& transport) {
    return on_ranks(2, on_server({"env", "MULTIGRAIN_CUDA_AWARE_MPI=1", program("mg-jacobi"), "--size",
                                  "99x99", "--iterations", "9", "--device", "gpu", "--transport", transport,
                                  "--quiet", "--json", "-"}));
  };
  EXPECT_EQ(nlohmann::json::parse(run(with("auto")).out)["config"]["transport"], "staged");
  for (const char* transport : {"direct", "ipc"})
    EXPECT_THAT(run(with(transport)).err, HasSubstr("the memory of a remote GPU"));
}

}  // namespace
}  // namespace multigrain::test
