#include "multisplit/files/output/run_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/checkpoint/checkpoint_file.hpp"
#include "common/input/csv.hpp"
#include "multisplit/files/output/slice_picture.hpp"

namespace multigrain::multisplit {
namespace {

/// A row for each time and probe, and a column for each species.
std::string probe_table(const Case& problem, const ProbeSeries& series) {
  std::string text = fmt::format("time,probe,{}", fmt::join(problem.each(&Species::name), ","));
  auto value = series.values.begin();
  for (const double time : series.times) {
    for (const Location& probe : problem.probes) {
      text += fmt::format("\n{},{}", time, app::csv_text(probe.name));
      for (int s = 0; s < problem.species_count(); ++s) text += fmt::format(",{}", *value++);
    }
  }
  return text + "\n";
}

}  // namespace

RunFiles::RunFiles(MPI_Comm comm, const CaseFile& problem, Solver& solver, OutputPaths paths,
                   const std::string& restart, app::Dataset* copy)
    : comm_(comm), case_(problem), solver_(solver), paths_(std::move(paths)) {
  if (restart.empty())
    solver.start();
  else
    resume_from(restart);
  solver.visit([&](Stepper& stepper) {
    if (!fields_ && !paths_.fields.empty())
      fields_.emplace(case_, stepper.workspace(), paths_.fields, std::nullopt);
    if (copy != nullptr) copy_.emplace(case_, stepper.workspace(), *copy);
    if (fields_ || copy_) stepper.send_fields_to(*this);
  });
}

void RunFiles::write(const Subdomain& domain, double time, std::vector<double> values) {
  if (fields_) fields_->write(domain, time, copy_ ? values : std::exchange(values, {}));
  if (copy_) copy_->append(time, values);
  last_copied_ = time;
}

void RunFiles::resume_from(const std::string& restart) {
  Checkpoint checkpoint;
  agree(comm_, [&] {
    solver_.visit([&](Stepper& stepper) {
      checkpoint = read_checkpoint(restart, case_, stepper);
      if (!paths_.fields.empty()) FieldOutput::check_continues(case_, paths_.fields);
    });
  });
  global_sum(comm_, std::span(&checkpoint.imbalance, 1));
  if (checkpoint.imbalance != 0) throw InputError(restart + ": " + app::damaged_checkpoint);
  solver_.resume(checkpoint);
  if (paths_.fields.empty()) return;
  solver_.refuse_if([&](Stepper& stepper) -> std::string {
    const std::string kept =
        fields_.emplace(case_, stepper.workspace(), paths_.fields, stepper.integrator().time()).last_record();
    if (kept == FieldOutput::no_record || checkpoint.last_record.empty() || kept == checkpoint.last_record)
      return "";
    return fmt::format(
        "{}: a restart continues its output, but the checkpoint's run did not write these records up to t = "
        "{:.8g}; give --output that run's file, or a new name",
        paths_.fields, fields_->last_time());
  });
}

/// The fields are flushed first, so that a checkpoint is never ahead of the records that survive a crash.
void RunFiles::save(const app::CheckpointTarget& target) {
  solver_.visit([&](Stepper& stepper) {
    const std::string last_record = fields_ ? fields_->last_record() : FieldOutput::no_record;
    if (fields_) fields_->flush();
    write_checkpoint(target, case_, stepper, last_record);
  });
}

void RunFiles::finish(const Results& results, app::Outputs& outputs) {
  solver_.visit([&](Stepper& stepper) {
    if (copy_ && results.breakdown && last_copied_ < results.time) {
      std::vector<double> state = stepper.state();
      copy_->append(results.time, state);
    }
    if (!fields_) return;
    outputs.attempt([&] {
      if (results.breakdown && fields_->last_time() < results.time)
        fields_->write(stepper.workspace().domain, results.time, stepper.state());
      fields_->flush();
    });
    fields_.reset();
  });
  if (rank_of(comm_) == 0 && !paths_.probes.empty())
    outputs.write(paths_.probes, probe_table(case_, results.probes));
  if (paths_.picture.empty()) return;
  outputs.print(
      solver_.ask([&](Stepper& stepper) { return write_picture(paths_.picture, case_, stepper, outputs); }));
}

}  // namespace multigrain::multisplit
