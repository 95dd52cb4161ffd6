#include "drivers_frontend.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <multigrain/core/wire.hpp>

#include <algorithm>

#include "common/output/summary.hpp"

namespace multigrain::python {

void InterpreterFrontend::connect(MPI_Comm comm, Gather gather) {
  comm_ = comm;
  if (gather != Gather::none) fields_.emplace(comm, gather);
}

std::optional<InterpreterFrontend::Progress> InterpreterFrontend::take_progress() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(progress_, std::nullopt);
}

app::Words InterpreterFrontend::take_warnings() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(warnings_, {});
}

void InterpreterFrontend::start_work(const app::Files& files) {
  if (any_is_interrupted()) throw Interrupted();
  if (fields_) fields_->plan(files.field_bytes, files.field_records);
}

app::Outputs InterpreterFrontend::open_outputs(app::Outputs::Text /*room*/) {
  return app::Outputs(app::Outputs::Text::nowhere);
}

void InterpreterFrontend::start_solve(const std::string& /*layout*/, const Placement& /*placement*/) {
  solving_ = {};
  next_progress_s_ = 0;
}

void InterpreterFrontend::progress(double fraction, const std::function<std::string()>& detail) {
  constexpr double interval_s = 0.1;
  const double spent_s = solving_.seconds();
  if (spent_s < next_progress_s_) return;
  next_progress_s_ = spent_s + interval_s;
  Progress latest{std::clamp(fraction, 0.0, 1.0), app::describe_progress(fraction, detail(), spent_s)};
  const std::scoped_lock lock(mutex_);
  progress_ = std::move(latest);
}

void InterpreterFrontend::warn(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  (is_solved_ ? warnings_on_results_ : warnings_).push_back(text);
}

void InterpreterFrontend::warn_from_this_rank(const std::string& text) {
  warnings_of_this_rank_.push_back(text);
  const std::scoped_lock lock(mutex_);
  warnings_.push_back(text);
}

void InterpreterFrontend::share_warnings_of_ranks() {
  app::Words by_rank = gather_all(comm_, wire::pack(warnings_of_this_rank_));
  by_rank.erase(by_rank.begin() + rank_of(comm_));
  const std::scoped_lock lock(mutex_);
  for (const std::string& bytes : by_rank) {
    app::Words theirs;
    wire::unpack(bytes, theirs);
    warnings_.insert(warnings_.end(), theirs.begin(), theirs.end());
  }
}

void InterpreterFrontend::conclude(const app::Conclusion& conclusion) {
  share_warnings_of_ranks();
  Ended ended{.record = app::json_text(conclusion.record),
              .text = conclusion.report.text,
              .failure = conclusion.report.failure,
              .checkpoint = conclusion.checkpoint};
  if (conclusion.ending == app::Ending::broke_down && ended.failure.empty()) {
    ended.failure = fmt::to_string(fmt::join(warnings_on_results_, "\n"));
  } else {
    const std::scoped_lock lock(mutex_);
    warnings_.insert(warnings_.end(), warnings_on_results_.begin(), warnings_on_results_.end());
  }
  for (std::string* text : {&ended.record, &ended.text, &ended.failure}) broadcast(comm_, *text);
  if (fields_) fields_->gather();
  ended.interrupted = any_is_interrupted();
  ended_ = std::move(ended);
}

}  // namespace multigrain::python
