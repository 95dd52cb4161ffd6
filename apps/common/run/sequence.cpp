#include "common/run/sequence.hpp"

#include <fmt/format.h>
#include <multigrain/core/simd.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/meter/record_json.hpp>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "common/output/summary.hpp"
#include "common/process/signals.hpp"
#include "common/run/balancer.hpp"
#include "common/run/console.hpp"
#include "common/run/file_checks.hpp"
#include "common/run/record_output.hpp"
#include "common/run/rehearsal_sequence.hpp"
#include "common/solver/poller.hpp"

namespace multigrain::app {
namespace {

/// One file for both flags is a cache, which the first run fills.
InputFile saved_calibration(MPI_Comm comm, const Flags& flags) {
  std::error_code unknown;
  const bool absent = !std::filesystem::exists(flags.calibration, unknown) && !unknown;
  if (flags.calibration == flags.save_calibration && global_max(comm, absent ? 1 : 0) > 0) return {};
  return read_on_all_ranks(comm, flags.calibration);
}

/// Working ranks only announce that they are done, so that their times stay their own.
meter::Measurement stop_meter(MPI_Comm comm, meter::Meter& meter, const Outcome& outcome) {
  meter::Activity own = outcome.activity;
  own.idle = outcome.share == 0;
  MPI_Request arrival = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(comm, &arrival), "MPI_Ibarrier");
  if (own.idle) {
    const meter::PhaseTimer timer(own.wait_s);
    complete(arrival, true);
  }
  meter::Measurement measured = meter.stop(own);
  complete(arrival, false);
  return measured;
}

std::vector<double> fractions_of_work(MPI_Comm comm, double own) {
  std::vector<double> shares;
  for (const std::string& bytes : gather_all(comm, wire::pack(own)))
    wire::unpack(bytes, shares.emplace_back());
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = total > 0 ? share / total : 0;
  return shares;
}

/// Returns the line that tells how to go on, if the run was cut short and its checkpoint is written.
std::string save_last(const Context& context, Driver& driver, const Outcome& outcome, Outputs& outputs) {
  if (!outcome.position) return "";
  const CheckpointOptions& options = context.flags.checkpoints;
  const bool cut_short = outcome.ending == Ending::stopped || outcome.ending == Ending::interrupted;
  LastCheckpoint last;
  const bool saved = outputs.attempt([&] {
    // The work that passes the position to stop at may be the last of the run.
    last =
        name_last_checkpoint(context.comm, options, cut_short || *outcome.position >= options.pauses.stop_at);
    if (!last.path.empty()) driver.save(last.path);
  });
  if (!cut_short || global_max(context.comm, saved ? 0 : 1) > 0) return "";
  return fmt::format("Stopped at {}; go on with --restart {}\n", outcome.place, printable(last.path));
}

Json config_of(const Flags& flags, const Placement& placement) {
  Json config{{"input", flags.input.empty() ? Json() : Json(flags.input)},
              {"ranks", placement.slots.size()},
              {"threads", placement.mine().threads},
              {"device", name(flags.device == Device::hybrid ? Device::hybrid : placement.mine().device)},
              {"simd", name(best_isa())},
              {"precision", name(flags.precision)},
              {"split", flags.sharing == Sharing::weights      ? Json(flags.split)
                        : flags.sharing == Sharing::calibrated ? Json("calibrated")
                        : flags.sharing == Sharing::dynamic    ? Json("dynamic")
                                                               : Json("even")}};
  if (!flags.checkpoints.restart.empty()) config["restart"] = flags.checkpoints.restart;
  if (flags.checkpoints.pauses.stop_at < HUGE_VAL) config["stop_at"] = flags.checkpoints.pauses.stop_at;
  return config;
}

Json record_of(const Flags& flags, const meter::Record& record, Ending ending, const Report& report) {
  constexpr std::array endings{"finished", "stopped", "interrupted", "not converged"};
  Json json = meter::json_of(record);
  json["config"] = config_of(flags, record.placement);
  json["config"].update(report.config);
  json["results"]["ending"] = endings.at(static_cast<int>(ending));
  json["results"].update(report.results);
  return json;
}

}  // namespace

Ending run_sequence(MPI_Comm comm, const Program& program, const Flags& flags) {
  const host::Stopwatch total;
  if (flags.rehearsal.ranks > 0 && size_of(comm) > 1)
    throw InputError(fmt::format(
        "--rehearse: one process plays the job, but {} were started; run it without mpirun", size_of(comm)));
  const InputFile input = read_on_all_ranks(comm, flags.input);
  const InputFile calibration = saved_calibration(comm, flags);
  Allocation allocation = allocate(comm, flags, read_on_all_ranks(comm, flags.cluster));
  meter::Meter meter(comm, allocation.placement, allocation.meter_options);

  Driver* saving = nullptr;
  Console console(allocation, flags, [&] { saving->save(flags.checkpoints.path); });
  const Slot& mine = allocation.placement.mine();
  const Context context{
      comm, flags, console, mine.device, flags.gpu_memory_bytes / allocation.ranks_on_device(), allocation};
  std::unique_ptr<Driver> driver;
  agree(comm, [&] { driver = program.read(context, input); });
  saving = driver.get();
  if (flags.rehearsal.ranks > 0) return rehearse_and_trace(program, flags, mine, *driver, console);

  const Files files = driver->files();
  check_same_files(comm, files.inputs);
  catch_signals();
  Outputs outputs(check_outputs(comm, flags, files), stop_catching_signals);

  Balancer balancer(context, allocation, *driver, calibration, outputs);
  if (program.abilities.idle_ranks_sleep && flags.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr)
    allocation.release_idle_gpu_cores(balancer.shares().weights);
  console.start_solve(driver->set_up(balancer.shares()));

  meter.start();
  Outcome outcome = driver->solve();
  meter::Record record{.driver = program.name, .measurement = stop_meter(comm, meter, outcome)};
  console.clear_progress();

  const std::string advice =
      save_last(context, *driver, outcome, outputs);  // first: after a signal time is short
  const Report report = driver->report();
  if (outcome.ending == Ending::finished && !report.failure.empty()) outcome.ending = Ending::broke_down;
  outputs.print(report.text + advice);
  driver->write(outputs);

  record.placement = allocation.placement;
  record.shares = fractions_of_work(comm, outcome.share);
  record.work = report.work;
  record.total_s = total.seconds();
  agree(comm, [&] {
    if (mine.rank == 0) {
      Json json = record_of(flags, record, outcome.ending, report);
      if (Json split = balancer.report(record, report); !split.is_null()) json["balance"] = std::move(split);
      if (!flags.quiet) outputs.print(describe(record));
      write_record(outputs, flags, json, record.measurement);
    }
    outputs.finish();
  });
  if (mine.rank == 0 && !report.failure.empty())
    fmt::print(stderr, "mg-{}: {}\n", program.name, report.failure);
  return outcome.ending;
}

}  // namespace multigrain::app
