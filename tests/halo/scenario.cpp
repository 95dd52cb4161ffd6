// Ways for a program to end, for lifetime_test.cpp:  halo-scenario outlive|throw TRANSPORT host|gpu
#include <multigrain/core/buffer.hpp>
#include <multigrain/halo/halo.hpp>

#include <cstdio>
#include <optional>

int main(int argc, char** argv) try {
  using namespace multigrain;
  if (argc != 4) return 2;
  const std::string_view scenario = argv[1];
  const auto transport =
      argv[2] == name(halo::Transport::ipc) ? halo::Transport::ipc : halo::Transport::staged;
  const Memory memory = std::string_view(argv[3]) == "gpu" ? Memory::device : Memory::host;

  // Made before the session, so destroyed after MPI_Finalize.
  std::optional<halo::Grid> grid;
  std::vector<halo::Exchange> exchanges;
  std::optional<halo::Relay> relay;
  std::optional<halo::Vote> vote;
  const MpiSession session;
  grid.emplace(MPI_COMM_WORLD,
               halo::GridOptions{.cells = {20000, 9}, .periodic = {true, true}, .ranks = {1, 0}});
  const Buffer<double> u(halo::layout(*grid).elements, memory);
  const std::vector fields{halo::view(u, *grid)};

  if (scenario == "outlive") {
    for (const auto variant : {halo::Variant::sync, halo::Variant::async, halo::Variant::persistent})
      exchanges.emplace_back(*grid, fields, halo::ExchangeOptions{.variant = variant, .transport = transport})
          .run();
    relay.emplace(*grid, fields).drain();
    vote.emplace(grid->comm());
    return 0;
  }
  halo::Exchange exchange(*grid, fields, {.transport = transport});
  // The others are not in the exchange yet, so a destructor that waited for them would hang.
  if (grid->rank() != 1) MPI_Barrier(grid->comm());
  auto pending = exchange.start();
  if (grid->rank() == 1) throw std::runtime_error("thrown between start and finish");
  pending.finish();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
