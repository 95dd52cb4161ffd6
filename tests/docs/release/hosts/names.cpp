// The C++ names that the pages of 0.1.0 give in tables and sentences. It is only compiled.
#include <multigrain/core/mpi.hpp>
#include <multigrain/halo/halo.hpp>
#include <multigrain/meter/node_meter.hpp>
#include <multigrain/rng/batch.hpp>
#include <multigrain/rng/distributions.hpp>
#include <multigrain/rng/mrg32k3a.hpp>
#include <multigrain/rng/philox.hpp>
#include <multigrain/rng/sobol.hpp>

#include <random>

using namespace multigrain;

static_assert(MULTIGRAIN_HAS_CUDA == 0 || MULTIGRAIN_HAS_CUDA == 1);
static_assert(std::is_base_of_v<std::exception, InputError>);

bool exchange_with_every_option(MPI_Comm comm, double* u, gpu::StreamHandle stream, gpu::StreamHandle other) {
  const halo::Grid columns{comm, {.cells = {8, 8, 8}, .ranks = {0, 0, 1}}};
  const halo::Grid uneven{comm, {.cells = {60}, .blocks = {{{10, 30, 20}}}}};
  const halo::Box owned = columns.owned();
  const halo::Grid grid{comm, {.cells = {8, 8, 8}}, halo::Box{owned.begin, owned.end}};
  const std::vector<halo::Field> fields{
      halo::view(u, grid, {.width = {2, 2, 0}, .strides = {1, 16, 256}}),
      halo::view(u, grid, {.width = {{2, 1}, {0, 1}}, .order = {0, 2, 1}, .staggered = {true}})};

  using halo::Transport, halo::Variant;
  for (const auto variant : {Variant::sync, Variant::async, Variant::persistent, Variant::automatic})
    for (const auto transport :
         {Transport::staged, Transport::direct, Transport::ipc, Transport::automatic}) {
      halo::Exchange exchange{grid,
                              fields,
                              {.variant = variant,
                               .transport = transport,
                               .corners = false,
                               .max_message_bytes = 1 << 20,
                               .simulate_device = true}};
      halo::Pending pending = exchange.start(stream);
      pending.progress();
      pending.finish(other);
      exchange.rebind(0, u);
      if (exchange.variant() != variant || exchange.transport() != transport)
        return exchange.trials().empty() || exchange.report().empty() || exchange.statistics().messages > 0;
    }
  const halo::Relay relay{grid, fields};
  return relay.sources().empty() || halo::Vote{comm}.poll(true, global_sum(comm, ExactSum{})).has_value();
}

template <class Engine>
double draw(Engine engine) {
  static_assert(std::uniform_random_bit_generator<Engine>);
  std::vector<std::uint32_t> words(8);
  std::vector<double> values(8);
  engine.discard(3);
  rng::fill_words(engine, words);
  rng::fill_uniform(engine, std::span(values));
  rng::fill_normal(engine, std::span(values));
  return std::normal_distribution<double>{}(engine);
}

double draw_from_every_generator(std::uint32_t word) {
  rng::Mrg32k3a mrg{1, 2};
  mrg.jump_substreams(1);
  mrg.jump_streams(1);
  const auto table = rng::sobol_table(4);
  word ^= rng::mrg_word(mrg()) ^ table[0].coordinate(5);
  word ^= rng::philox(rng::Block<std::uint32_t>{}, rng::PhiloxKey{7}).word[0];
  const auto [x, y] = rng::normal_pair<double>(word, word);
  return draw(rng::Philox{1, 2}) + draw(rng::Mrg32k3a{rng::MrgStreams{1}.start(2)}) +
         draw(rng::Sobol{table.data(), 4}) + x + y + rng::uniform<float>(word) +
         rng::fine_uniform(word, word) + rng::normal_quantile<double>(word) + rng::normal_tail(1.0);
}

std::size_t measure_one_node() {
  meter::NodeMeter node{std::vector<std::string>{}};
  node.start();
  return node.stop().size();
}
