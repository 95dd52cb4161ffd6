#include "common/run/rehearsal_sequence.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/host.hpp>

#include "common/output/trace_folder.hpp"
#include "common/run/rehearsal.hpp"
#include "common/text/amounts.hpp"
#include "common/trace/archive.hpp"

namespace multigrain::app {
namespace {

void check_rehearsal(const Driver& driver) {
  try {
    trace::require_otf2();
  } catch (const InputError& error) {
    throw InputError(fmt::format("--mpi-trace: {}", error.what()));
  }
  for (const Files::Output& output : driver.files().outputs)
    if (!output.path.empty())
      throw InputError(fmt::format("{}: --rehearse solves nothing, so it cannot write this; drop the flag",
                                   printable(output.path)));
}

double free_disk_bytes(const std::filesystem::path& folder) {
  std::error_code unknown;
  const std::uintmax_t bytes = std::filesystem::space(folder, unknown).available;
  return unknown ? HUGE_VAL : static_cast<double>(bytes);
}

std::string count_of(Index count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_rehearsal(const RehearsedJob& job, const Rehearsed& rehearsed, const char* origin) {
  double compute_s = 0, messages = 0, bytes = 0;
  Index reductions = 0;
  for (const RehearsedJob::Step& step : job.steps) {
    compute_s += step.compute_s;
    reductions += step.action == RehearsedJob::Action::reduce ? 1 : 0;
    if (step.action != RehearsedJob::Action::start) continue;
    messages += job.exchanges[step.subject].messages;
    bytes += job.exchanges[step.subject].bytes;
  }
  std::string text = fmt::format(
      "job      {} on {}: {}\n"
      "share    one rank computes for {} ({}), and the others in proportion to their work (modelled)\n"
      "traffic  {:.0f} messages with {}, and {} (modelled)\n",
      count_of(std::ssize(job.nodes), "rank"), count_of(job.nodes.back() + 1, "node"), rehearsed.layout,
      format_duration(compute_s), origin, messages, host::format_bytes(bytes),
      count_of(reductions, "reduction"));
  for (const std::string& assumption : rehearsed.assumptions) text += "assumed  " + assumption + "\n";
  return text;
}

}  // namespace

Rehearsed Driver::rehearse(Rehearsal& /*rehearsal*/) {
  throw InputError("--rehearse: this program cannot be rehearsed; trace a run with mg-monitor --mpi-trace");
}

Ending rehearse_and_trace(const Program& program, const Context& context, Driver& driver,
                          RunObserver& observer, Frontend& frontend) {
  const RehearsalOptions& options = context.flags.rehearsal;
  const Slot& slot = context.allocation.placement.mine();
  check_rehearsal(driver);
  frontend.start_work({});
  TraceFolder folder(options.trace);
  Rehearsal rehearsal(options.ranks, options.ranks_per_node.value_or(1), free_disk_bytes(folder.part()),
                      observer);
  const Rehearsed rehearsed = driver.rehearse(rehearsal);
  const RehearsedJob job = rehearsal.end();
  frontend.end_solve();
  observer.start_solve("");

  const auto proceed = [&](double fraction) {
    observer.progress(fraction, [] { return "writing the trace"; });
    return !observer.interrupted();
  };
  try {
    if (!write_trace(job, folder.part(), fmt::format("mg-{} {} --rehearse", program.name, version),
                     proceed)) {
      observer.warn("interrupted, so no trace is written");
      return Ending::interrupted;
    }
    folder.publish();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: cannot write the trace: {}", printable(options.trace), error.what()));
  }
  frontend.end_solve();

  Outputs outputs = frontend.open_outputs(Outputs::Text::to_output);
  outputs.print(
      describe_rehearsal(job, rehearsed, rehearsal.is_modelled() ? "modelled" : "measured") +
      fmt::format("Replay it with: mg-simulate {} --cluster FILE {}\n", printable(options.trace),
                  slot.device == Device::gpu ? "--device gpu" : fmt::format("--threads {}", slot.threads)));
  outputs.finish();
  return Ending::finished;
}

}  // namespace multigrain::app
