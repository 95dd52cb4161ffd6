#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>
#include <multigrain/halo/exchange.hpp>

#include <algorithm>
#include <optional>
#include <thread>

#include "grid.hpp"

namespace multigrain::python {
namespace {

struct ExchangeState {
  ExchangeState(const halo::Grid& grid, const std::vector<halo::Field>& views,
                const halo::ExchangeOptions& options)
      : plan(grid, views, options) {}
  ExchangeState(const ExchangeState&) = delete;
  ExchangeState& operator=(const ExchangeState&) = delete;
  ~ExchangeState() noexcept {
    if (pending) pending->abandon();
  }

  std::vector<Array> arrays;  ///< They outlive the plan, which waits for its kernels.
  halo::Exchange plan;
  std::optional<halo::Pending> pending;
};

using SharedState = Collective<ExchangeState>;

struct Exchange {
  SharedState state;
  nb::object current_stream;  ///< CuPy's function of that purpose, or None for arrays on the host.
  nb::object started_on{};    ///< Set while an exchange is under way, which needs its stream to stay alive.
  Index starts = 0;

  [[nodiscard]] nb::object stream() const { return current_stream.is_none() ? nb::none() : current_stream(); }
};

/// A class of the extension, not of the package, since Python's calls would cost more than a small exchange.
struct PendingExchange {
  nb::object owner;
  Index start;

  /// Null once this exchange has finished.
  [[nodiscard]] Exchange* under_way() const {
    auto* exchange = nb::inst_ptr<Exchange>(owner);
    return exchange->starts == start && exchange->started_on.is_valid() ? exchange : nullptr;
  }
};

gpu::StreamHandle handle_of(nb::handle stream) {
  return stream.is_none() ? nullptr : stream_at(nb::cast<std::uintptr_t>(stream.attr("ptr")));
}

/// `automatic` is the last of each enumeration.
template <class Choice>
Choice choice_named(const std::string& wanted, const std::string& option) {
  std::string names;
  for (int i = 0; i <= static_cast<int>(Choice::automatic); ++i) {
    const std::string known(name(static_cast<Choice>(i)));
    if (known == wanted) return static_cast<Choice>(i);
    names += (i == 0 ? "" : ", ") + known;
  }
  throw InputError("halo exchange: the " + option + " '" + wanted + "' is not one of " + names);
}

Exchange make_exchange(Grid& grid, const std::vector<Field>& fields, const std::string& variant,
                       const std::string& transport, bool corners, bool reverse,
                       const nb::object& current_stream) {
  std::vector<halo::Field> views;
  views.reserve(fields.size());
  for (const Field& field : fields) views.push_back(field.view);
  halo::ExchangeOptions options{.corners = corners,
                                .direction = reverse ? halo::Direction::reverse : halo::Direction::forward};
  auto state = grid.use([&](const halo::Grid& on) {
    agree(on.comm(), [&] {
      options.variant = choice_named<halo::Variant>(variant, "variant");
      options.transport = choice_named<halo::Transport>(transport, "transport");
    });
    return std::make_unique<ExchangeState>(on, views, options);
  });
  for (const Field& field : fields) state->arrays.push_back(field.array);

  // A buffer that CUDA shares can be freed only once the neighbours have unmapped it.
  const bool shares_gpu_memory = state->plan.transport() == halo::Transport::ipc && grid.get().size() > 1 &&
                                 std::ranges::any_of(state->arrays, &Array::on_gpu);
  using enum SharedState::Destruction;
  return {{"exchange", std::move(state), shares_gpu_memory ? waits : local}, current_stream};
}

bool on_main_thread() {
  thread_local const bool is_main = gettid() == getpid();
  return is_main;
}

/// Any thread but the main one may be a daemon, whose neighbours have already left at their own exit. So it
/// waits in a way that the exit can end. Call heed_exit() afterwards.
void finish_unless_exiting(halo::Pending& pending, gpu::StreamHandle stream) {
  while (!on_main_thread() && !pending.progress()) {
    if (must_leave()) return pending.abandon();
    std::this_thread::yield();
  }
  pending.finish(stream);
}

void run_exchange(Exchange& exchange) {
  exchange.state.use([stream = handle_of(exchange.stream())](ExchangeState& state) {
    if (on_main_thread()) return state.plan.run(stream);
    halo::Pending pending = state.plan.start(stream);
    finish_unless_exiting(pending, stream);
  });
  heed_exit();
}

PendingExchange start_exchange(nb::pointer_and_handle<Exchange> self) {
  nb::object current = self.p->stream();
  self.p->state.use([stream = handle_of(current)](ExchangeState& state) {
    state.pending.emplace(state.plan.start(stream));
  });
  self.p->started_on = std::move(current);
  return {nb::borrow(self.h), ++self.p->starts};
}

void finish_exchange(Exchange& exchange) {
  exchange.state.use([stream = handle_of(exchange.stream())](ExchangeState& state) {
    finish_unless_exiting(*state.pending, stream);
    state.pending.reset();
  });
  exchange.started_on.reset();
  heed_exit();
}

void close_exchange(Exchange& exchange) {
  if (exchange.started_on.is_valid() && mpi_is_active()) finish_exchange(exchange);
  exchange.state.close();
  exchange.started_on.reset();
}

void drop_exchange(Exchange& exchange) {
  exchange.state.drop();
  exchange.started_on.reset();
}

void rebind_field(Exchange& exchange, std::size_t field, const Array& array) {
  exchange.state.require_unused();
  exchange.state.get().plan.rebind(field, array.memory.data());
  exchange.state.get().arrays[field] = array;
}

auto statistics_of(const Exchange& exchange) {
  exchange.state.require_unused();
  const halo::Statistics totals = exchange.state.get().plan.statistics();
  return std::tuple(totals.wait_s, totals.staging_s, totals.intra_node_bytes, totals.inter_node_bytes,
                    totals.messages);
}

bool progress_pending(const PendingExchange& pending) {
  Exchange* exchange = pending.under_way();
  return exchange == nullptr ||
         exchange->state.use([](ExchangeState& state) { return state.pending->progress(); });
}

void finish_pending(const PendingExchange& pending) {
  if (Exchange* exchange = pending.under_way()) finish_exchange(*exchange);
}

void leave_pending(const PendingExchange& pending, nb::handle kind, nb::handle /*error*/,
                   nb::handle /*trace*/) {
  if (kind.is_none()) finish_pending(pending);
}

}  // namespace

void bind_exchange(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<PendingExchange>(
      module, "Pending",
      "An exchange under way. A `with` block finishes it, unless an exception leaves the block.")
      .def("progress", &progress_pending,
           "Moves the messages on; call it now and then during long work. True once finish() would not wait.")
      .def("finish", &finish_pending,
           "Waits for the neighbours. On a GPU, the halos are filled for later work on the current stream.")
      .def("__enter__", [](nb::handle_t<PendingExchange> self) { return self; })
      .def("__exit__", &leave_pending, "kind"_a.none(), "error"_a.none(), "trace"_a.none());

  nb::class_<Exchange>(module, "Exchange")
      .def_static("make", &make_exchange, "grid"_a, "fields"_a, "variant"_a, "transport"_a, "corners"_a,
                  "reverse"_a, "current_stream"_a.none())
      .def("run", &run_exchange)
      .def("start", &start_exchange)
      .def("rebind", &rebind_field, "field"_a, "array"_a)
      .def("variant", [](const Exchange& exchange) { return name(exchange.state.get().plan.variant()); })
      .def("transport", [](const Exchange& exchange) { return name(exchange.state.get().plan.transport()); })
      .def("report", [](const Exchange& exchange) { return exchange.state.get().plan.report(); })
      .def("statistics", &statistics_of)
      .def("needs_close", [](const Exchange& exchange) { return exchange.state.needs_close(); })
      .def("close", &close_exchange)
      .def("drop", &drop_exchange);
}

}  // namespace multigrain::python
