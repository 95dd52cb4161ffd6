#include "common/run/rehearsal.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/host.hpp>

#include <algorithm>

namespace multigrain::app {

Rehearsal::Rehearsal(int ranks, int ranks_per_node, double disk_bytes, Observer& observer)
    : disk_bytes_(disk_bytes), observer_(observer) {
  for (int rank = 0; rank < ranks; ++rank) job_.nodes.push_back(rank / ranks_per_node);
  job_.shares.assign(ranks, 1);
}

void Rehearsal::begin() { clock_ = {}; }

void Rehearsal::begin(const halo::Grid& grid) {
  for (int rank = 0; rank < ranks(); ++rank)
    job_.shares[rank] =
        static_cast<double>(grid.owned(rank).cells()) / static_cast<double>(grid.owned().cells());
  if (const auto idle = std::ranges::count(job_.shares, 0.0); idle > 0)
    throw InputError(
        fmt::format("--rehearse: the grid cannot hold {} ranks: in {} x {} blocks, {} of them would have no "
                    "work; choose fewer ranks, a count with more even factors, or a larger size",
                    ranks(), grid.ranks(0), grid.ranks(1), idle));
  begin();
}

void Rehearsal::off_the_clock(const std::function<void()>& work) {
  const host::Stopwatch watch;
  work();
  adjustment_s_ -= watch.seconds();
}

void Rehearsal::add_modelled(double seconds) {
  adjustment_s_ += seconds;
  is_modelled_ = true;
}

RehearsedJob Rehearsal::end() {
  note(RehearsedJob::Action::end, 0);
  return std::move(job_);
}

int Rehearsal::add_exchange(halo::Variant variant, std::vector<halo::Transfers> by_rank) {
  job_.exchanges.emplace_back(variant, std::move(by_rank));
  return static_cast<int>(job_.exchanges.size()) - 1;
}

void Rehearsal::start(int exchange) {
  messages_ += job_.exchanges[exchange].messages;
  note(RehearsedJob::Action::start, exchange);
}

void Rehearsal::finish(int exchange) { note(RehearsedJob::Action::finish, exchange); }

void Rehearsal::reduce(Index bytes) {
  if (ranks() > 1) note(RehearsedJob::Action::reduce, bytes);
}

bool Rehearsal::interrupted() {
  reduce(3 * sizeof(double));
  return observer_.interrupted();
}

void Rehearsal::progress(double fraction, const std::function<std::string()>& detail) {
  constexpr std::size_t steps_to_tell_the_rate = 256;
  if (job_.steps.size() >= steps_to_tell_the_rate && fraction > 0) check_length(messages_ / fraction);
  observer_.progress(fraction, detail);
}

void Rehearsal::note(RehearsedJob::Action action, Index subject) {
  job_.steps.push_back({std::max(clock_.lap_s() + std::exchange(adjustment_s_, 0), 0.0), action, subject});
  check_length(messages_);
}

void Rehearsal::check_length(double messages) const {
  constexpr double most_messages = 1 << 29;  // that mg-simulate replays
  constexpr std::size_t most_steps = 1 << 25;
  const auto refuse = [](const std::string& cause) {
    throw InputError(fmt::format("--rehearse: {}; rehearse a shorter run, or fewer ranks", cause));
  };
  if (messages > most_messages)
    refuse(fmt::format("the trace would hold {:.2g} messages or more, and the limit is 2^29", messages));
  if (job_.steps.size() > most_steps) refuse("each rank would communicate over 2^25 times");
  if (const double bytes = trace_bytes(ranks(), static_cast<double>(job_.steps.size()), messages);
      bytes > disk_bytes_)
    refuse(fmt::format("the trace would take {} or more, where {} is free", host::format_bytes(bytes),
                       host::format_bytes(disk_bytes_)));
}

}  // namespace multigrain::app
