#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/host.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/meter/cluster_file.hpp>
#include <multigrain/meter/record.hpp>

#include "collective.hpp"
#include "communicator.hpp"

namespace multigrain::python {
namespace {

Slot present_slot(const std::string& device, int threads) {
  if (device != "auto" && device != "cpu" && device != "gpu")
    throw InputError("the meter's device '" + device + "' is not one of auto, cpu, gpu");
  if (device == "gpu" && gpu::count() == 0)
    throw InputError("no GPU on " + host::name() + ": " + gpu::absence_reason() +
                     "; choose the device cpu or auto");
  Slot slot{
      .host = host::name(), .threads = threads, .cores = host::bound_cores(), .model = host::processor()};
  if (device == "cpu" || gpu::count() == 0) return slot;
  const gpu::Properties found = gpu::properties(gpu::current());
  slot.device = Device::gpu;
  slot.model = found.name;
  slot.gpu_uuid = found.uuid;
  return slot;
}

/// Collective. Where the ranks are now. place() would bind them, and change the GPU under CuPy.
Placement present_placement(MPI_Comm comm, const std::string& device, int threads) {
  Slot own;
  agree(comm, [&] { own = present_slot(device, threads); });
  Placement placement{.rank = rank_of(comm)};
  const std::vector<int> nodes = nodes_of_ranks(comm);
  for (const std::string& bytes :
       gather_all(comm, wire::pack(own.host, own.device, own.threads, own.cores, own.model, own.gpu_uuid))) {
    const int rank = static_cast<int>(placement.slots.size());
    Slot& slot = placement.slots.emplace_back(Slot{.rank = rank, .node = nodes[rank]});
    wire::unpack(bytes, slot.host, slot.device, slot.threads, slot.cores, slot.model, slot.gpu_uuid);
  }
  return placement;
}

struct MeterState {
  host::Stopwatch since_set_up;
  Placement placement;
  meter::Meter meter;
};

using Meter = Collective<MeterState>;

Meter make_meter(nb::handle given, const std::string& device, int threads,
                 const std::optional<std::string>& cluster, const std::string& sysfs) {
  MPI_Comm parent = communicator(given);
  const Unlocked unlocked;
  const host::Stopwatch watch;
  const Communicator comm = detail::private_communicator(parent);
  meter::MeterOptions options{.sensors = {.sysfs = sysfs}};
  agree(comm.get(), [&] {
    if (cluster) options.site = meter::read_cluster_file(*cluster);
  });
  const Placement placement = present_placement(comm.get(), device, threads);
  return {"meter",
          std::make_unique<MeterState>(MeterState{watch, placement, {comm.get(), placement, options}})};
}

using Totals = std::tuple<double, double, std::int64_t, std::int64_t, std::int64_t>;

/// The run record, as JSON.
std::string stop_meter(Meter& running, double work, const std::string& unit,
                       const std::optional<Totals>& totals) {
  meter::Activity activity;
  std::tie(activity.wait_s, activity.staging_s, activity.intra_node_bytes, activity.inter_node_bytes,
           activity.messages) = totals.value_or(Totals{});
  return running.use([&](MeterState& state) {
    meter::Record record{.driver = "python",
                         .placement = state.placement,
                         .measurement = state.meter.stop(activity),
                         .work = {work, unit},
                         .counts_traffic = totals.has_value()};
    record.total_s = state.since_set_up.seconds();
    return meter::to_json(record);
  });
}

}  // namespace

void bind_meter(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Meter>(module, "Meter")
      .def_static("make", &make_meter, "comm"_a.none(), "device"_a, "threads"_a, "cluster"_a.none(),
                  "sysfs"_a)
      .def("on_gpu", [](const Meter& made) { return made.get().placement.mine().device == Device::gpu; })
      .def("start", [](Meter& made) { made.use([](MeterState& state) { state.meter.start(); }); })
      .def("stop", &stop_meter, "work"_a, "unit"_a, "totals"_a.none())
      .def("drop", &Meter::drop);
}

}  // namespace multigrain::python
