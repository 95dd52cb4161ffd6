// The C++ side of exchange.py, which loads it: the same exchange on the same array, in a loop without Python.
#include <multigrain/halo/exchange.hpp>

using namespace multigrain;

/// For a periodic square of doubles in C order, cut into rows, with a halo 1 wide.
extern "C" halo::Exchange* make_exchange(double* array, Index side, bool by_ipc) {
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {side, side}, .periodic = {true, true}, .ranks = {0, 1}}};
  return new halo::Exchange{grid,
                            {halo::view(array, grid, {.order = {1, 0, 2}})},
                            {.transport = by_ipc ? halo::Transport::ipc : halo::Transport::staged}};
}

extern "C" void run_exchanges(halo::Exchange* exchange, int count, gpu::StreamHandle stream) {
  for (int i = 0; i < count; ++i) exchange->run(stream);
}

extern "C" void start_and_finish_exchanges(halo::Exchange* exchange, int count, gpu::StreamHandle stream) {
  for (int i = 0; i < count; ++i) exchange->start(stream).finish();
}

extern "C" void destroy_exchange(halo::Exchange* exchange) { delete exchange; }
