#include "simulate/solver/interconnect.hpp"

#include <algorithm>

namespace multigrain::simulate {
namespace {

// Up to so many flows, links are shared anew at every start or end.
constexpr std::size_t few_flows = 16;
// Beyond, it is done when one in so many flows has started or ended,
constexpr std::size_t flows_per_change = 4;
// or when a change has waited for this part of the time that the median flow has left.
constexpr double longest_wait = 0.25;

}  // namespace

Interconnect::Interconnect(const app::Network& network, Sharing sharing)
    : fabric_(fabric_of(network.topology)),
      cables_(app::inventory_of(network.topology).cables),
      payload_per_s_(network.bytes_per_s * network.efficiency),
      latency_s_(network.latency_s),
      burst_bytes_(network.burst_bytes * network.efficiency),
      sharing_(sharing),
      sleep_(network.link_power.value_or(app::LinkPower{})),
      buckets_(static_cast<std::size_t>(app::inventory_of(network.topology).nodes), {.bytes = burst_bytes_}),
      flows_on_link_(static_cast<std::size_t>(2 * cables_)) {}

void Interconnect::inject(const Injection& message, double at_s) {
  const int number = fabric_.route(message.from, message.to);
  if (number >= std::ssize(routes_)) routes_.resize(number + 1);
  if (Route& route = routes_[number]; route.hops.empty()) {
    route.hops = fabric_.hops(number);
    route.from = message.from;
  }
  events_.push({at_s, scheduled_++, Cause::injection, number, message.sender, message.token, message.bytes});
}

double Interconnect::next_s() const {
  return std::min({events_.empty() ? HUGE_VAL : events_.top().at_s,
                   timers_.empty() ? HUGE_VAL : timers_.front().at_s, share_at_s_});
}

// Sharing comes after all else that happens at its time.
const std::vector<Delivery>& Interconnect::step() {
  delivered_.clear();
  now_s_ = next_s();
  if (!events_.empty() && events_.top().at_s == now_s_) {
    const Event event = events_.top();
    events_.pop();
    if (event.cause == Cause::injection)
      enqueue(event);
    else
      wake_links(event.route);
  } else if (!timers_.empty() && timers_.front().at_s == now_s_) {
    std::pop_heap(timers_.begin(), timers_.end());
    const int number = timers_.back().route;
    timers_.pop_back();
    expire_timer(number);
  } else {
    share_links();
  }
  return delivered_;
}

void Interconnect::enqueue(const Event& message) {
  Route& route = routes_[message.route];
  Bucket& bucket = buckets_[route.from];
  if (route.held == 0 && bucket.busy_routes++ == 0)
    bucket.bytes = std::min(burst_bytes_, bucket.bytes + payload_per_s_ * (now_s_ - bucket.idle_since_s));
  const double at_once = std::min(bucket.bytes, message.bytes);
  bucket.bytes -= at_once;
  route.flow.add(message.sender, message.bytes - at_once, message.token, now_s_);
  if (route.held == 0) {
    wake_links(message.route);
  } else if (route.place >= 0) {
    deliver(message.route);
  }
}

void Interconnect::wake_links(int number) {
  Route& route = routes_[number];
  while (route.held < std::ssize(route.hops)) {
    const double ready_s = sleep_.hold(route.hops[route.held++], now_s_);
    if (ready_s > now_s_) return events_.push({ready_s, scheduled_++, Cause::link_awake, number});
  }
  deliver(number);
}

// A timer is set anew only if it must expire earlier, so it may find that the flow has slowed down.
void Interconnect::expire_timer(int number) {
  Route& route = routes_[number];
  if (route.timer_s != now_s_) return;
  route.timer_s = HUGE_VAL;
  if (route.flow.next_end_s() <= now_s_) route.flow.send_next(now_s_);
  deliver(number);
}

void Interconnect::set_timer(int number) {
  Route& route = routes_[number];
  const double end_s = route.flow.next_end_s();
  if (end_s >= route.timer_s) return;
  route.timer_s = end_s;
  timers_.push_back({end_s, number});
  std::push_heap(timers_.begin(), timers_.end());
}

// For a route whose links are awake.
void Interconnect::deliver(int number) {
  Route& route = routes_[number];
  const double arrives_s = now_s_ + latency_s_ * static_cast<double>(route.hops.size());
  while (route.flow.next_has_left()) delivered_.push_back({route.flow.take(), now_s_, arrives_s});
  if (!route.flow.empty()) {
    if (route.place < 0) start_moving(number);
    return set_timer(number);
  }
  if (route.place >= 0) stop_moving(route);
  for (const Hop hop : route.hops) sleep_.let_go(hop, now_s_);
  route.held = 0;
  if (Bucket& bucket = buckets_[route.from]; --bucket.busy_routes == 0) bucket.idle_since_s = now_s_;
}

void Interconnect::start_moving(int number) {
  Route& route = routes_[number];
  route.place = static_cast<int>(moving_.size());
  moving_.push_back(number);
  double part = 1;
  for (const Hop hop : route.hops)
    part = std::min(part, static_cast<double>(hop.cables) / ++flows_on_link_[hop.link]);
  route.flow.set_rate(part * payload_per_s_, now_s_);
  if (part < 1) note_change();
}

void Interconnect::stop_moving(Route& route) {
  const bool frees_others = is_contended(route);
  for (const Hop hop : route.hops) --flows_on_link_[hop.link];
  routes_[moving_.back()].place = route.place;
  moving_[route.place] = moving_.back();
  moving_.pop_back();
  route.place = -1;
  route.timer_s = HUGE_VAL;
  route.flow.set_rate(0, now_s_);
  if (frees_others) note_change();
}

bool Interconnect::is_contended(const Route& route) const {
  return std::ranges::any_of(route.hops, [&](Hop hop) { return flows_on_link_[hop.link] > hop.cables; });
}

void Interconnect::note_change() {
  ++changes_;
  if (sharing_ == Sharing::exact || moving_.size() <= few_flows ||
      changes_ * flows_per_change >= moving_.size()) {
    share_at_s_ = now_s_;
  } else if (changes_ == 1) {
    std::vector<double> ends_s;
    for (const int number : moving_) ends_s.push_back(routes_[number].flow.last_end_s());
    const auto median = ends_s.begin() + std::ssize(ends_s) / 2;
    std::nth_element(ends_s.begin(), median, ends_s.end());
    share_at_s_ = now_s_ + longest_wait * std::max(*median - now_s_, 0.0);
  }
}

void Interconnect::share_links() {
  changes_ = 0;
  share_at_s_ = HUGE_VAL;
  timers_.clear();
  const auto give = [&](int number, double part) {
    Route& route = routes_[number];
    if (route.flow.bytes_per_s() != part * payload_per_s_) route.flow.set_rate(part * payload_per_s_, now_s_);
    route.timer_s = std::max(route.flow.next_end_s(), now_s_);
    timers_.push_back({route.timer_s, number});
  };
  std::vector<int> contended;
  for (const int number : moving_) {
    if (is_contended(routes_[number]))
      contended.push_back(number);
    else
      give(number, 1);
  }
  const std::vector<double> parts = fabric_.share(contended);
  for (std::size_t n = 0; n < contended.size(); ++n) give(contended[n], parts[n]);
  std::make_heap(timers_.begin(), timers_.end());
}

}  // namespace multigrain::simulate
