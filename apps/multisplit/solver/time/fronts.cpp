#include "multisplit/solver/time/fronts.hpp"

#include <numeric>
#include <unordered_map>

namespace multigrain::multisplit {
namespace {

/// Switches are found for this part of the run at a time. The windows do not depend on the steps, so a
/// restart finds the same switches.
constexpr double front_window = 1.0 / 1024;

bool is_apart(double earlier, double later) { return later - earlier > 4 * clearance(earlier); }

}  // namespace

Fronts::Fronts(const Workspace& workspace, const Volumes& volumes, RankForcing& forcing, Splitting& splitting)
    : workspace_(workspace), volumes_(volumes), splitting_(splitting) {
  for (RankForcing::Mixed& mixed : forcing.mixed) {
    if (mixed.terms.comparisons.empty()) continue;
    any_ = true;
    const bool acts_in_cells = mixed.forcing->place == Discretisation::Forcing::Place::cells;
    if (mixed.has_cells) groups_.push_back({&mixed.terms, acts_in_cells});
    if (!acts_in_cells) continue;
    rate_places_ = rates_.emplace(mixed.terms.tape).varying();
    const OutputSettings& output = workspace.problem.output;
    std::ranges::merge(output.field_times, output.probe_times, std::back_inserter(output_times_));
  }
}

void Fronts::find_events(Group& group, const CellTree::Part& part, Interval window,
                         std::vector<Event>& found) {
  group.forcing->enclose(part, window, 0);
  if (undecided_ || !group.forcing->may_switch()) return;
  if (!part.is_point()) {
    for (const CellTree::Part& half : part.halves()) find_events(group, half, window, found);
  } else if (const auto times = group.forcing->switches_of(part, window)) {
    for (const double time : *times) found.push_back({time, part.first});
  } else {
    const Cells cells = group.forcing->tree.cells_of(part.first);
    undecided_ = workspace_.problem.mesh.centre(workspace_.domain.global(cells.begin));
  }
}

void Fronts::extend(Interval times, Interval stretch) {
  const Case& problem = workspace_.problem;
  const double length =
      std::max(front_window * (problem.end - problem.start), clearance(stretch.magnitude()));
  const auto edge = [&](double number) { return std::min(stretch.low + number * length, stretch.high); };
  if (horizon_ < times.low)
    horizon_ = edge(std::max(std::floor((times.low - stretch.low) / length) - 1, 0.0));
  while (horizon_ < std::min(times.high, stretch.high)) {
    const Interval window{horizon_, edge(std::round((horizon_ - stretch.low) / length) + 1)};
    for (Group& group : groups_) {
      std::vector<Event> found;
      group.forcing->tree.load(window.high);
      find_events(group, group.forcing->tree.whole(), window, found);
      std::ranges::stable_sort(found, {}, &Event::time);
      group.events.insert(group.events.end(), found.begin(), found.end());
    }
    horizon_ = window.high;
  }
  for (Group& group : groups_) {
    while (!group.events.empty() && group.events.front().time <= times.low) group.events.pop_front();
  }
}

/// A step ends between two switches of a point, so that it sees every branch. It also ends between an output
/// time and a later switch of a cell, since the states that cross() leaves are wrong before the switch.
void Fronts::survey(const Group& group, Interval times, Lookahead& ahead) const {
  const auto output = std::upper_bound(output_times_.begin(), output_times_.end(), times.low);
  std::unordered_map<Index, double> switched;
  for (const auto [time, point] : group.events) {
    if (time > std::min(times.high, ahead.limit)) break;
    if (time < ahead.first) {
      if (is_apart(time, ahead.first)) ahead.second = ahead.first;
      ahead.first = time;
    } else if (is_apart(ahead.first, time)) {
      ahead.second = std::min(ahead.second, time);
    }
    if (const auto [entry, is_new] = switched.try_emplace(point, time); !is_new)
      ahead.limit = std::min(ahead.limit, std::midpoint(entry->second, time));
    if (group.acts_in_cells && output != output_times_.end() && is_apart(*output, time))
      ahead.limit = std::min(ahead.limit, std::midpoint(*output, time));
  }
}

Fronts::Lookahead Fronts::look_ahead(Interval times, Interval stretch, bool is_fresh) {
  Lookahead ahead;
  if (!any_) return ahead;
  extend(times, stretch);
  for (const Group& group : groups_) survey(group, times, ahead);
  if (is_fresh && std::isfinite(ahead.first))
    ahead.limit = std::min(ahead.limit, std::midpoint(times.low, ahead.first));
  // Times are negated, to find the earliest.
  const Point place = undecided_.value_or(Point{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL});
  std::array<double, 5> all{-ahead.limit, -ahead.first, place[0], place[1], place[2]};
  splitting_.take_largest(all);
  if (std::isfinite(all[2])) return {.undecided = Point{all[2], all[3], all[4]}};
  double second = is_apart(-all[1], ahead.first) ? -ahead.first : -ahead.second;
  if (std::isfinite(all[1])) splitting_.take_largest({&second, 1});
  return {-all[0], -all[1], -second};
}

Fronts::Crossed Fronts::crossed_in(const Group& group, Interval times, const Array& layout) const {
  Crossed crossed;
  for (const Event& event : group.events) {
    if (event.time > times.high) break;
    const Cells cells = group.forcing->tree.cells_of(event.point);
    for (Index n = 0; n < Index{cells.size(0)} * cells.size(1) * cells.size(2); ++n) {
      const int i = cells.begin[0] + static_cast<int>(n % cells.size(0));
      const int j = cells.begin[1] + static_cast<int>(n / cells.size(0) % cells.size(1));
      const int k = cells.begin[2] + static_cast<int>(n / cells.size(0) / cells.size(1));
      crossed.events.push_back(event);
      crossed.cells.push_back(workspace_.domain.global({i, j, k}));
      for (int s = 0; s < workspace_.problem.species_count(); ++s)
        crossed.offsets.push_back(i + layout.offset(j, k, s));
    }
  }
  return crossed;
}

std::vector<double> Fronts::gathered(const std::vector<Index>& offsets, const Array& state) const {
  Backend& backend = workspace_.backend;
  std::vector<double> values(offsets.size());
  const Buffer<double> copy(std::ssize(offsets), backend.memory());
  backend.run(Gather{.vector = state.data, .offsets = offsets_.data(), .values = copy.data()},
              list_of(std::ssize(offsets)));
  backend.copy(values.data(), copy.data(), copy.bytes());
  return values;
}

std::vector<Fronts::Jump> Fronts::cross(Interval times, const StepControl& control,
                                        std::span<const Storage> history) {
  unknowns_ = 0;
  const auto group = std::ranges::find(groups_, true, &Group::acts_in_cells);
  if (group == groups_.end()) return {};
  const Crossed crossed = crossed_in(*group, times, history[0]);
  if (crossed.events.empty()) return {};
  unknowns_ = std::ssize(crossed.offsets);
  states_ = control.known;
  offsets_ = workspace_.backend.upload(crossed.offsets);
  const std::vector<double> state = gathered(crossed.offsets, history[0]);

  CaseEnclosure& tape = *rates_;
  const int count = workspace_.problem.species_count();
  const Past::Weights ages = control.ages(0);
  std::vector<Jump> jumps;
  std::vector<double> shifts(states_ * unknowns_), before(2 * static_cast<std::size_t>(count));
  for (std::size_t cell = 0; cell < crossed.events.size(); ++cell) {
    const auto [time, point] = crossed.events[cell];
    group->forcing->tree.set_inputs({point, point + 1}, tape);
    for (const int place : tape.inputs()) {
      if (tape.node(place).op == CaseOp::species)
        tape.set(place, Interval::point(state[cell * count + tape.node(place).index]));
    }
    tape.evaluate(time - clearance(time), rate_places_);
    for (int n = 0; n < 2 * count; ++n) before[n] = tape.value(tape.roots()[n]);
    tape.evaluate(time + clearance(time), rate_places_);
    const double delay = (time - control.epoch) - control.elapsed;
    for (int n = 0; n < 2 * count; ++n) {
      const double jump = tape.value(tape.roots()[n]) - before[n];
      if (jump == 0 || !std::isfinite(jump)) continue;
      // It is the mass that bends.
      const auto volume = [&](int age) { return volumes_.measure(crossed.cells[cell], n % count, age); };
      jumps.push_back({n % count, n < count, jump * volume(0), delay});
      for (int age = 0; age < states_; ++age)
        shifts[age * unknowns_ + cell * count + n % count] -=
            jump * (delay + ages[age]) * (volume(0) / volume(age));
    }
  }
  shifts_ = workspace_.backend.upload(shifts);
  shift(history, 1);
  return jumps;
}

void Fronts::shift(std::span<const Storage> history, double sign) {
  for (int age = 0; age < states_ && unknowns_ > 0; ++age) {
    workspace_.backend.run(Scatter{.vector = history[age].array.data,
                                   .offsets = offsets_.data(),
                                   .values = shifts_.data() + age * unknowns_,
                                   .scale = sign},
                           list_of(unknowns_));
  }
}

}  // namespace multigrain::multisplit
