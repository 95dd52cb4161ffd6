#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <filesystem>

#include "common/process/command.hpp"
#include "remote/cli/programs.hpp"

namespace {

constexpr auto usage =
    R"(Usage: [mpirun -np N] mg-remote --key FILE --server HOST:PORT[,...] [options] -- PROGRAM [ARGUMENT...]

Runs a CUDA program on the GPUs of one or more mg-gpu-servers, numbered in that order. The program
must be linked to CUDA's shared runtime (nvcc -cudart shared).
{}
Examples:
  mg-remote --key gpu.key --server gpu1:7460 -- ./train --epochs 3
  mpirun -np 2 mg-remote --key gpu.key --server gpu1:7460,gpu2:7460 -- mg-jacobi --device gpu
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace multigrain;
  using Text = const std::string&;
  remote::Settings settings;
  app::CommandLine line;
  line.file("key", "FILE", "the servers' key; only its owner may read it", settings.key_file);
  line.option("server", "HOST:PORT[,...]", "the servers",
              [&](Text text) { settings.servers = remote::parse_servers(text); });
  line.option("timeout", "SECONDS", "a link that is silent for so long counts as cut; default 10",
              [&](Text text) { settings.timeout_s = static_cast<int>(app::parse_count(text, 1, 86400)); });
  line.choice("unsupported", {"stop", "error"},
              "a call that cannot be forwarded is named, and then stops the program (the default) or returns "
              "an error",
              settings.unsupported);

  char** const divider = std::find(argv + 1, argv + argc, std::string_view("--"));
  const app::Words flags(argv + 1, divider), command(std::min(divider + 1, argv + argc), argv + argc);
  return remote::run_main("mg-remote", fmt::format(usage, line.help()), flags, [&] {
    if (command.empty())
      throw InputError(
          "expected a program after --, as in: mg-remote --key FILE --server HOST:PORT -- ./program; see "
          "--help");
    line.parse(flags);
    if (settings.key_file.empty()) throw InputError("name the servers' key with --key");
    if (settings.servers.empty()) throw InputError("name a server with --server HOST:PORT");
    // A launcher need not pass the libraries on to other nodes, whose ranks would then use their own GPUs.
    if (const std::string launcher = app::launcher_in(command); !launcher.empty())
      throw InputError(
          fmt::format("put the launcher first: {} ... mg-remote ... -- PROGRAM", app::printable(launcher)));
    remote::run_remotely(settings, command);
  });
}
