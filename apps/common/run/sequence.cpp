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
#include "common/run/balancer.hpp"
#include "common/run/file_checks.hpp"
#include "common/run/one_job.hpp"
#include "common/run/record_output.hpp"
#include "common/run/rehearsal_sequence.hpp"
#include "common/solver/poller.hpp"

namespace multigrain::app {
namespace {

/// Collective.
std::string rescue_name(MPI_Comm comm, const Program& program, const std::string& input) {
  std::string name = input.empty() ? program.name : std::filesystem::path(input).stem().string();
  name += rescue_ending;
  broadcast(comm, name);
  return name;
}

/// One file for both flags is a cache, which the first run fills.
InputFile saved_calibration(MPI_Comm comm, const Flags& flags) {
  std::error_code unknown;
  const bool absent = !std::filesystem::exists(flags.calibration, unknown) && !unknown;
  if (flags.calibration == flags.save_calibration && on_any_rank(comm, absent)) return {};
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

CheckpointTarget target_at(const std::string& path, Frontend& frontend) {
  return {path, [&frontend](const std::string& text) { frontend.warn_from_this_rank(text); }};
}

/// Returns the name of the checkpoint, if the run was cut short and that is written.
std::string save_last(const Context& context, Driver& driver, const Outcome& outcome, Outputs& outputs,
                      Frontend& frontend) {
  const CheckpointOptions& options = context.flags.checkpoints;
  if (!outcome.position || (options.path.empty() && options.rescue.empty())) return "";
  const bool cut_short = outcome.ending == Ending::stopped || outcome.ending == Ending::interrupted;
  LastCheckpoint last;
  const bool saved = outputs.attempt([&] {
    // The work that passes the position to stop at may be the last of the run.
    last =
        name_last_checkpoint(context.comm, options, cut_short || *outcome.position >= options.pauses.stop_at);
    if (!last.path.empty()) driver.save(target_at(last.path, frontend));
  });
  return cut_short && on_all_ranks(context.comm, saved) ? last.path : "";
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

CommandLine command_line_of(const Program& program, Flags& flags) {
  CommandLine line;
  program.declare(line);
  declare(line, flags, program.abilities);
  return line;
}

Ending run_sequence(MPI_Comm comm, const Program& program, Invocation invocation, Frontend& frontend) {
  Flags& flags = invocation.flags;
  check_one_job(comm, fmt::format("mg-{} {}", program.name, version), std::move(invocation.given), flags);
  if (invocation.rescues || flags.checkpoints.pauses.stop_at < HUGE_VAL)
    flags.checkpoints.rescue = rescue_name(comm, program, flags.input);
  const host::Stopwatch total;
  if (flags.rehearsal.ranks > 0 && size_of(comm) > 1)
    throw InputError(fmt::format(
        "--rehearse: one process plays the job, but {} were started; run it without mpirun", size_of(comm)));
  const InputFile input = invocation.input ? *invocation.input : read_on_all_ranks(comm, flags.input);
  const InputFile calibration = saved_calibration(comm, flags);
  Allocation allocation = allocate(comm, flags, read_on_all_ranks(comm, flags.cluster));
  meter::Meter meter(comm, allocation.placement, allocation.meter_options);

  Driver* saving = nullptr;
  RunObserver observer(frontend, allocation, flags.checkpoints.pauses,
                       [&] { saving->save(target_at(flags.checkpoints.path, frontend)); });
  const Slot& mine = allocation.placement.mine();
  const Context context{.comm = comm,
                        .flags = flags,
                        .observer = observer,
                        .device = mine.device,
                        .gpu_bytes = flags.gpu_memory_bytes / allocation.ranks_on_device(),
                        .allocation = allocation,
                        .fields = frontend.fields()};
  std::unique_ptr<Driver> driver;
  agree(comm, [&] { driver = program.read(context, input); });
  saving = driver.get();
  if (flags.rehearsal.ranks > 0) return rehearse_and_trace(program, context, *driver, observer, frontend);

  const Files files = driver->files();
  check_same_files(comm, files.inputs);
  frontend.start_work(files);
  Outputs outputs = frontend.open_outputs(check_outputs(comm, flags, files));

  Balancer balancer(context, allocation, *driver, calibration, outputs);
  if (program.abilities.idle_ranks_sleep && flags.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr)
    allocation.release_idle_gpu_cores(balancer.shares().weights);
  observer.start_solve(driver->set_up(balancer.shares()));

  meter.start();
  Outcome outcome = driver->solve();
  meter::Record record{.driver = program.name, .measurement = stop_meter(comm, meter, outcome)};
  frontend.end_solve();

  // This comes first, since time is short after a signal.
  const std::string checkpoint = save_last(context, *driver, outcome, outputs, frontend);
  const Report report = driver->report();
  if (outcome.ending == Ending::finished && !report.failure.empty()) outcome.ending = Ending::broke_down;
  outputs.print(report.text + (checkpoint.empty() ? ""
                                                  : fmt::format("Stopped at {}; go on with --restart {}\n",
                                                                outcome.place, printable(checkpoint))));
  driver->write(outputs);

  record.placement = allocation.placement;
  record.shares = fractions_of_work(comm, outcome.share);
  record.work = report.work;
  record.total_s = total.seconds();
  Json json;
  agree(comm, [&] {
    if (mine.rank != 0) return;
    json = record_of(flags, record, outcome.ending, report);
    if (Json split = balancer.report(record, report); !split.is_null()) json["balance"] = std::move(split);
    if (!flags.quiet) outputs.print(describe(record));
    write_record(outputs, flags, json, record.measurement);
  });
  frontend.conclude({outcome.ending, json, report, checkpoint});
  agree(comm, [&] { outputs.finish(); });
  return outcome.ending;
}

}  // namespace multigrain::app
