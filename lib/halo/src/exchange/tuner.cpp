#include "exchange/tuner.hpp"

#include <multigrain/core/error.hpp>

#include <algorithm>
#include <limits>
#include <optional>

namespace multigrain::halo::detail {
namespace {

template <class Entry, std::size_t count, class Id>
const Entry* entry_for(const std::array<Entry, count>& entries, Id id) {
  if (id == Id::automatic) return entries.data();
  for (const Entry& entry : entries)
    if (entry.id == id) return &entry;
  throw InputError("halo exchange: no such variant or transport");
}

/// The slowest rank's time for one exchange, in the best of a few short bursts.
double time_trial(const Plan& plan, const VariantEntry& variant, const TransportEntry& transport) {
  Engine engine(plan, variant, transport, Purpose::trial);
  // A stream of its own keeps the trial from waiting for the caller's work.
  std::optional<gpu::Stream> stream;
  if (plan.uses_cuda()) stream.emplace();
  const auto burst_s = [&](int exchanges) {
    host::Stopwatch watch;
    for (int i = 0; i < exchanges; ++i) engine.run(stream ? stream->get() : nullptr);
    if (stream) gpu::synchronize(stream->get());
    return global_max(plan.grid.comm(), watch.lap_s() / exchanges);
  };
  burst_s(1);  // MPI connects the ranks, and pages are touched
  double best_s = burst_s(2);
  constexpr double wanted_burst_s = 1e-3;
  for (int burst = 0; burst < 3 && best_s < 5 * wanted_burst_s; ++burst)
    best_s = std::min(best_s, burst_s(static_cast<int>(std::clamp(wanted_burst_s / best_s, 2.0, 16.0))));
  return best_s;
}

/// Those that differ from each other for this plan.
std::vector<const TransportEntry*> distinct_transports(const Plan& plan) {
  const bool devices = on_any_rank(plan.grid.comm(), plan.field_memory() != FieldMemory::host);
  const bool node_links = on_any_rank(
      plan.grid.comm(),
      std::any_of(plan.links.begin(), plan.links.end(), [](const Link& link) { return link.same_node; }));
  std::vector<const TransportEntry*> found;
  for (const TransportEntry& entry : transports)
    if ((entry.id != Transport::staged || devices) && (entry.id != Transport::ipc || node_links))
      found.push_back(&entry);
  return found;
}

void require_safe_direct_trial(const Plan& plan) {
  // A remote GPU is refused by the transport itself, whatever MPI can do.
  const bool local_device = plan.field_memory() != FieldMemory::host && !on_remote_gpu(plan);
  if (on_any_rank(plan.grid.comm(), local_device && !cuda_awareness_is_stated()))
    throw Unavailable(
        "a trial would crash where MPI or its network is not CUDA-aware (set MULTIGRAIN_CUDA_AWARE_MPI=1 if "
        "both are)");
}

void choose_transport(const Plan& plan, bool has_messages, Choice& choice) {
  const auto candidates = distinct_transports(plan);
  choice.transport = candidates.front();
  if (!has_messages || candidates.size() == 1) return;
  double best_s = std::numeric_limits<double>::infinity();
  for (const TransportEntry* candidate : candidates) {
    try {
      if (candidate->id == Transport::direct) require_safe_direct_trial(plan);
      const double exchange_s = time_trial(plan, *choice.variant, *candidate);
      choice.trials.push_back({choice.variant->id, candidate->id, exchange_s});
      if (exchange_s < best_s) choice.transport = candidate;
      best_s = std::min(best_s, exchange_s);
    } catch (const Unavailable& error) {
      choice.report += "; not " + std::string(candidate->name) + ", because " + error.what();
    }
  }
}

void choose_variant(const Plan& plan, Choice& choice) {
  double best_s = std::numeric_limits<double>::infinity();
  for (const VariantEntry& candidate : variants) {
    auto trial = std::find_if(choice.trials.begin(), choice.trials.end(), [&](const Trial& earlier) {
      return earlier.variant == candidate.id && earlier.transport == choice.transport->id;
    });
    if (trial == choice.trials.end())
      trial = choice.trials.insert(
          trial, {candidate.id, choice.transport->id, time_trial(plan, candidate, *choice.transport)});
    const double weighed_s = trial->exchange_s * candidate.penalty;
    if (weighed_s < best_s) choice.variant = &candidate;
    best_s = std::min(best_s, weighed_s);
  }
}

}  // namespace

Choice choose(const Plan& plan, Variant variant, Transport transport) {
  if (plan.grid.rehearsal() != nullptr) {  // there is no other rank to time, or to share memory with
    if (variant == Variant::automatic) variant = Variant::persistent;
    if (transport != Transport::direct) transport = Transport::staged;
  }
  if (transport == Transport::automatic && on_any_rank(plan.grid.comm(), plan.foreign != nullptr))
    transport = Transport::staged;
  Choice choice{.variant = entry_for(variants, variant), .transport = entry_for(transports, transport)};
  const bool has_messages = on_any_rank(plan.grid.comm(), !plan.links.empty());
  if (transport == Transport::automatic) choose_transport(plan, has_messages, choice);
  if (variant == Variant::automatic && has_messages) choose_variant(plan, choice);

  std::string summary = std::string(choice.variant->name) + ", " + std::string(choice.transport->name);
  if (choice.trials.size() > 1)
    summary += " (chosen from " + std::to_string(choice.trials.size()) + " timed)";
  choice.report.insert(0, summary);
  return choice;
}

}  // namespace multigrain::halo::detail
