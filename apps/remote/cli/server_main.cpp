#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <cstdlib>

#include "remote/cli/programs.hpp"

namespace {

constexpr auto usage = R"(Usage: mg-gpu-server --key FILE [--listen HOST:PORT]
       mg-gpu-server --new-key FILE

Offers this node's GPUs to programs that run under mg-remote. Whoever holds the key can run code as
this user. CUDA_VISIBLE_DEVICES chooses the GPUs, and SIGINT or SIGTERM stops the server.
{}
Examples:
  mg-gpu-server --new-key gpu.key
  mg-gpu-server --key gpu.key --listen 0.0.0.0:7460
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace multigrain;
  // cuBLAS runs here, and a client cannot see or override the variables that would change its arithmetic.
  unsetenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
  unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
  std::string key_file, new_key_file;
  remote::Endpoint place;
  app::CommandLine line;
  line.file("key", "FILE", "the key that clients must hold; only its owner may read it", key_file);
  line.option("listen", "HOST:PORT",
              "default " + place.text() + ", which only this node reaches; port 0 takes any",
              [&](const std::string& text) { place = remote::parse_endpoint(text); });
  line.file("new-key", "FILE", "write a new random key, and end", new_key_file);

  const app::Words flags(argv + 1, argv + argc);
  return remote::run_main("mg-gpu-server", fmt::format(usage, line.help()), flags, [&] {
    const std::size_t given = line.parse(flags).size();
    if (!new_key_file.empty() && given > 1) throw InputError("give --new-key alone");
    if (!new_key_file.empty()) return remote::make_key(new_key_file);
    if (key_file.empty()) throw InputError("name the key with --key; --new-key FILE makes one");
    remote::run_server(place, key_file);
  });
}
