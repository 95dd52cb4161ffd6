#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <multigrain/halo/exchange.hpp>

#include <algorithm>
#include <optional>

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

using Exchange = Collective<ExchangeState>;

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
                       const std::string& transport, bool corners, bool reverse) {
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
  const bool waits = state->plan.transport() == halo::Transport::ipc && grid.get().size() > 1 &&
                     std::ranges::any_of(state->arrays, &Array::on_gpu);
  return {"exchange", std::move(state), waits ? Exchange::Destruction::waits : Exchange::Destruction::local};
}

void run_exchange(Exchange& exchange, std::uintptr_t stream) {
  exchange.use([&](ExchangeState& state) { state.plan.run(stream_at(stream)); });
}

void start_exchange(Exchange& exchange, std::uintptr_t stream) {
  exchange.use([&](ExchangeState& state) { state.pending.emplace(state.plan.start(stream_at(stream))); });
}

bool progress_exchange(Exchange& exchange) {
  return exchange.use([](ExchangeState& state) { return !state.pending || state.pending->progress(); });
}

void finish_exchange(Exchange& exchange, std::uintptr_t stream) {
  exchange.use([&](ExchangeState& state) {
    if (state.pending) state.pending->finish(stream_at(stream));
    state.pending.reset();
  });
}

void rebind_field(Exchange& exchange, std::size_t field, const Array& array) {
  exchange.require_unused();
  exchange.get().plan.rebind(field, array.memory.data());
  exchange.get().arrays[field] = array;
}

auto statistics_of(const Exchange& exchange) {
  exchange.require_unused();
  const halo::Statistics totals = exchange.get().plan.statistics();
  return std::tuple(totals.wait_s, totals.staging_s, totals.intra_node_bytes, totals.inter_node_bytes,
                    totals.messages);
}

}  // namespace

void bind_exchange(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Exchange>(module, "Exchange")
      .def_static("make", &make_exchange, "grid"_a, "fields"_a, "variant"_a, "transport"_a, "corners"_a,
                  "reverse"_a)
      .def("run", &run_exchange, "stream"_a)
      .def("start", &start_exchange, "stream"_a)
      .def("progress", &progress_exchange)
      .def("finish", &finish_exchange, "stream"_a)
      .def("rebind", &rebind_field, "field"_a, "array"_a)
      .def("variant", [](const Exchange& exchange) { return name(exchange.get().plan.variant()); })
      .def("transport", [](const Exchange& exchange) { return name(exchange.get().plan.transport()); })
      .def("report", [](const Exchange& exchange) { return exchange.get().plan.report(); })
      .def("statistics", &statistics_of)
      .def("needs_close", &Exchange::needs_close)
      .def("close", &Exchange::close)
      .def("drop", &Exchange::drop);
}

}  // namespace multigrain::python
