#include <multigrain/halo/halo.h>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/halo/c_bridge.hpp>
#include <multigrain/halo/halo.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>

#include "boundary/fill.hpp"

struct mg_halo_grid {
  multigrain::halo::Grid grid;
};
struct mg_halo_exchange {
  multigrain::halo::Exchange exchange;
  std::optional<multigrain::halo::Pending> pending;
};
struct mg_halo_relay {
  multigrain::halo::Relay relay;
};
struct mg_halo_vote {
  multigrain::halo::Vote vote;
};

namespace multigrain::halo {
namespace {

thread_local std::array<char, 512> last_error{};

template <class Call>
int guarded(const Call& call) noexcept {
  try {
    call();
    return MG_OK;
  } catch (const std::exception& error) {
    std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? MG_BAD_INPUT : MG_FAILURE;
  }
}

template <class T>
T& given(T* pointer) {
  if (pointer == nullptr) throw InputError("halo: an argument is null, or a handle that was never created");
  return *pointer;
}

template <class To, class From>
std::array<To, 3> three(const From (&values)[3]) {
  return {static_cast<To>(values[0]), static_cast<To>(values[1]), static_cast<To>(values[2])};
}

mg_halo_box for_c(const Box& box) {
  return {{box.begin[0], box.begin[1], box.begin[2]}, {box.end[0], box.end[1], box.end[2]}};
}

gpu::StreamHandle as_stream(void* stream) { return static_cast<gpu::StreamHandle>(stream); }

GridOptions grid_options_from_c(const mg_halo_grid_options& in) {
  GridOptions options{
      .cells = three<Index>(in.cells), .periodic = three<bool>(in.periodic), .ranks = three<int>(in.ranks)};
  for (int axis = 0; axis < 3; ++axis) {
    if (in.blocks[axis] == nullptr) continue;
    if (in.ranks[axis] < 1) throw InputError("halo grid: give the number of block sizes in ranks");
    options.blocks[axis].assign(in.blocks[axis], in.blocks[axis] + in.ranks[axis]);
  }
  return options;
}

/// Collective.
Grid grid_from_c(MPI_Comm comm, const mg_halo_grid_options* in) {
  GridOptions options;
  agree(multigrain::detail::private_communicator(comm).get(),
        [&] { options = grid_options_from_c(given(in)); });
  if (in->owned == nullptr) return {comm, options};
  return {comm, options, {three<Index>(in->owned->begin), three<Index>(in->owned->end)}};
}

Width width_from_c(Index all, const int64_t (&low)[3], const int64_t (&high)[3]) {
  Width width;
  for (int axis = 0; axis < 3; ++axis) width.axes[axis] = {all + low[axis], all + high[axis]};
  return width;
}

[[noreturn]] void refuse_constant(int code) {
  throw InputError("halo: " + std::to_string(code) + " is not one of that option's constants");
}

Number number_from_c(int code) {
  if (code == 0) return Number::unknown;
  if (code < MG_HALO_FLOAT32 || code > MG_HALO_UINT64) refuse_constant(code);
  return static_cast<Number>(static_cast<int>(Number::float32) + code - MG_HALO_FLOAT32);
}

template <class T>
std::vector<T> list_from_c(const T* first, int count) {
  if (count < 0 || (count == 0) != (first == nullptr))
    throw InputError("halo: a fill's list needs both its address and its length, in `count`");
  return {first, first + count};
}

Fill function_from_c(const mg_halo_fill& in, Index numbers) {
  if (in.function == nullptr) throw InputError("halo: a fill's function is null");
  const auto evaluate = [in, numbers](const CellRow& row, void* results) {
    for (Index n = 0; n < row.count; ++n)
      in.function(row[n].data(), static_cast<double*>(results) + n * numbers, numbers, in.context);
  };
  return {.kind = Fill::Kind::function,
          .result_number = Number::float64,
          .result_bytes = numbers * sizeof(double),
          .evaluate = evaluate};
}

Fill fill_from_c(const mg_halo_fill& in, const Field& field) {
  switch (in.kind) {
    case 0:
      return {};
    case MG_HALO_VALUE:
      return in.count == 0 && in.values == nullptr ? Fill::value(in.value)
                                                   : Fill::value(list_from_c(in.values, in.count));
    case MG_HALO_ZERO_GRADIENT:
      return Fill::zero_gradient();
    case MG_HALO_MIRROR:
      return Fill::mirror(list_from_c(in.flipped, in.count));
    case MG_HALO_ODD_MIRROR:
      return Fill::odd_mirror();
    case MG_HALO_FUNCTION:
      return function_from_c(in, std::max<Index>(detail::numbers_in_cell(field), 1));
    default:
      refuse_constant(in.kind);
  }
}

Boundary boundary_from_c(const mg_halo_field& in, const Field& field) {
  const auto side = [&](const mg_halo_fill& own) {
    return fill_from_c(own.kind != 0 ? own : in.fill, field);
  };
  const auto axis = [&](int n) { return Fills(side(in.low_fill[n]), side(in.high_fill[n])); };
  return {axis(0), axis(1), axis(2)};
}

Field field_from_c(const Grid& grid, const mg_halo_field& in) {
  Field field{.data = in.data,
              .element_bytes = static_cast<std::size_t>(std::max<Index>(in.element_bytes, 0)),
              .options = {.width = width_from_c(in.width, in.low, in.high),
                          .strides = three<Index>(in.strides),
                          .staggered = three<bool>(in.staggered),
                          .array_width = width_from_c(in.array_width, in.array_low, in.array_high),
                          .extents = three<Index>(in.extents),
                          .components = in.components != 0 ? in.components : 1,
                          .component_stride = in.component_stride,
                          .number = number_from_c(in.number)},
              .owned = grid.owned()};
  if (three<int>(in.order) != std::array{0, 0, 0}) field.options.order = three<int>(in.order);
  field.options.boundary = boundary_from_c(in, field);
  return field;
}

/// Both enumerations list three choices and then `automatic`; C numbers those from `first`.
template <class Choice>
Choice choice_from_c(int code, int first, Choice by_default) {
  if (code == 0) return by_default;
  if (code == MG_HALO_AUTO) return Choice::automatic;
  if (code < first || code - first >= static_cast<int>(Choice::automatic)) refuse_constant(code);
  return static_cast<Choice>(code - first);
}

template <class Options>
Options options_from_c(const mg_halo_options* in) {
  Options options;
  if (in == nullptr) return options;
  options.corners = in->skip_corners == 0;
  if (in->max_message_bytes != 0) options.max_message_bytes = in->max_message_bytes;
  if constexpr (std::is_same_v<Options, RelayOptions>) {
    if (in->reverse != 0) throw InputError("halo relay: it cannot run in reverse");
    if (in->in_flight != 0) options.in_flight = in->in_flight;
  } else {
    options.variant = choice_from_c(in->variant, MG_HALO_SYNC, options.variant);
    options.transport = choice_from_c(in->transport, MG_HALO_STAGED, options.transport);
    options.any_thread = in->any_thread != 0;
    if (in->reverse != 0) options.direction = Direction::reverse;
  }
  return options;
}

/// Collective. An Exchange or a Relay.
template <class Plan, class Options>
Plan plan_from_c(const Grid& grid, const mg_halo_field* in, int count, const mg_halo_options* in_options) {
  multigrain::detail::check_mpi_thread();
  std::vector<Field> fields;
  Options options;
  agree(grid.comm(), [&] {
    if (count < 0) throw InputError("halo: the number of fields is negative");
    for (int i = 0; i < count; ++i) fields.push_back(field_from_c(grid, (&given(in))[i]));
    options = options_from_c<Options>(in_options);
  });
  return {grid, fields, options};
}

template <class Handle, class Make>
int create(Handle** handle, const Make& make) {
  return guarded([&] {
    given(handle) = nullptr;
    *handle = new Handle{make()};
  });
}

Pending& pending_of(mg_halo_exchange* exchange) {
  multigrain::detail::require_mpi_thread();
  if (!given(exchange).pending) throw InputError("halo exchange: it has not been started");
  return *exchange->pending;
}

}  // namespace

int detail::status_for_c(const std::function<void()>& call) noexcept { return guarded(call); }
const Grid& detail::grid_of(const mg_halo_grid* handle) { return given(handle).grid; }
Field detail::field_of(const Grid& grid, const mg_halo_field& field) { return field_from_c(grid, field); }
Number detail::number_of_constant(int constant) { return number_from_c(constant); }

// With C linkage these are the header's functions, whatever the namespace.
extern "C" {

const char* mg_halo_last_error() { return last_error.data(); }

int mg_halo_grid_create(MPI_Comm comm, const mg_halo_grid_options* options, mg_halo_grid** grid) {
  return create(grid, [&] { return grid_from_c(comm, options); });
}

int mg_halo_grid_create_fortran(MPI_Fint comm, const mg_halo_grid_options* options, mg_halo_grid** grid) {
  return mg_halo_grid_create(mpi_is_active() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, options, grid);
}

void mg_halo_grid_destroy(mg_halo_grid* grid) { delete grid; }

int mg_halo_grid_owned(const mg_halo_grid* grid, mg_halo_box* owned) {
  return guarded([&] { given(owned) = for_c(given(grid).grid.owned()); });
}

int mg_halo_grid_split(const mg_halo_grid* grid, int64_t width, mg_halo_box* interior, mg_halo_box rim[6],
                       int* rim_count) {
  return guarded([&] {
    given(interior) = for_c(given(grid).grid.interior(width));
    const Rim boxes = grid->grid.rim(width);
    std::transform(boxes.begin(), boxes.end(), &given(rim), for_c);
    given(rim_count) = boxes.size();
  });
}

int mg_halo_grid_sum(const mg_halo_grid* grid, const double* terms, int64_t count, double* sum) {
  return guarded([&] {
    multigrain::detail::require_mpi_thread();
    ExactSum exact;
    // A rank without its terms spoils the total, so only a NaN costs the ranks a second collective.
    const bool lacks_terms = terms == nullptr && count > 0;
    if (lacks_terms) exact.add(std::nan(""));
    for (Index i = 0; i < count && !lacks_terms; ++i) exact.add(terms[i]);
    const double total = global_sum(given(grid).grid.comm(), exact);
    if (std::isnan(total))
      agree(grid->grid.comm(), [&] {
        if (lacks_terms) throw InputError("halo sum: the terms are a null pointer");
      });
    given(sum) = total;
  });
}

int mg_halo_exchange_create(const mg_halo_grid* grid, const mg_halo_field* fields, int count,
                            const mg_halo_options* options, mg_halo_exchange** exchange) {
  return create(exchange, [&] {
    return plan_from_c<Exchange, ExchangeOptions>(given(grid).grid, fields, count, options);
  });
}

void mg_halo_exchange_destroy(mg_halo_exchange* exchange) {
  if (exchange != nullptr && exchange->pending) exchange->pending->abandon();
  delete exchange;
}

int mg_halo_exchange_run(mg_halo_exchange* exchange, void* stream) {
  return guarded([&] { given(exchange).exchange.run(as_stream(stream)); });
}

int mg_halo_exchange_start(mg_halo_exchange* exchange, void* stream) {
  return guarded([&] {
    Pending pending = given(exchange).exchange.start(as_stream(stream));
    exchange->pending.emplace(std::move(pending));
  });
}

int mg_halo_exchange_progress(mg_halo_exchange* exchange, int* arrived) {
  return guarded([&] {
    const bool done = pending_of(exchange).progress();
    if (arrived != nullptr) *arrived = done ? 1 : 0;
  });
}

int mg_halo_exchange_finish(mg_halo_exchange* exchange) {
  return guarded([&] {
    pending_of(exchange).finish();
    exchange->pending.reset();
  });
}

int mg_halo_exchange_rebind(mg_halo_exchange* exchange, int field, void* data) {
  return guarded([&] { given(exchange).exchange.rebind(field, data); });
}

int mg_halo_exchange_choice(const mg_halo_exchange* exchange, int* variant, int* transport) {
  return guarded([&] {
    given(variant) = MG_HALO_SYNC + static_cast<int>(given(exchange).exchange.variant());
    given(transport) = MG_HALO_STAGED + static_cast<int>(exchange->exchange.transport());
  });
}

int mg_halo_exchange_statistics(const mg_halo_exchange* exchange, mg_halo_statistics* statistics) {
  return guarded([&] {
    const Statistics all = given(exchange).exchange.statistics();
    given(statistics) = {all.wait_s, all.staging_s, all.intra_node_bytes, all.inter_node_bytes, all.messages};
  });
}

int mg_halo_relay_create(const mg_halo_grid* grid, const mg_halo_field* fields, int count,
                         const mg_halo_options* options, mg_halo_relay** relay) {
  return create(relay,
                [&] { return plan_from_c<Relay, RelayOptions>(given(grid).grid, fields, count, options); });
}

void mg_halo_relay_destroy(mg_halo_relay* relay) { delete relay; }

int mg_halo_relay_publish(mg_halo_relay* relay, void* stream) {
  return guarded([&] { given(relay).relay.publish(as_stream(stream)); });
}

int mg_halo_relay_collect(mg_halo_relay* relay, void* stream, int* news) {
  return guarded([&] {
    const int count = given(relay).relay.collect(as_stream(stream));
    if (news != nullptr) *news = count;
  });
}

int mg_halo_relay_drain(mg_halo_relay* relay, void* stream) {
  return guarded([&] { given(relay).relay.drain(as_stream(stream)); });
}

int mg_halo_vote_create(const mg_halo_grid* grid, mg_halo_vote** vote) {
  return create(vote, [&] { return Vote(given(grid).grid.comm()); });
}

void mg_halo_vote_destroy(mg_halo_vote* vote) { delete vote; }

int mg_halo_vote_poll(mg_halo_vote* vote, int yes, int* passed) {
  return guarded(
      [&] { given(passed) = given(vote).vote.poll(yes != 0).value_or(Tally{}).unanimous ? 1 : 0; });
}

}  // extern "C"
}  // namespace multigrain::halo
