#include <fnmatch.h>
#include <multigrain/meter/site.hpp>

#include <algorithm>

namespace multigrain::meter {
namespace {

Part modelled(const std::string& host, const std::string& part, Kind kind, double joules) {
  return {host, part, kind, Origin::modelled, joules, "from the cluster file"};
}

/// A part whose power does not depend on the load.
Part steady(const std::string& host, const std::string& name, Kind kind, double watts, double seconds) {
  Part part = modelled(host, name, kind, watts * seconds);
  part.details.idle_w = watts;
  return part;
}

bool is_processor(const Part& part) { return part.kind == Kind::cpu || part.kind == Kind::memory; }

}  // namespace

const NodeModel* Site::model_of(const std::string& host) const {
  for (const NodeModel& model : nodes)
    if (fnmatch(model.hosts.c_str(), host.c_str(), FNM_CASEFOLD) == 0) return &model;
  return nullptr;
}

void model_node(std::vector<Part>& parts, const NodeModel& model, double seconds, double busy_cores) {
  const auto meters_the_node = [](const Part& part) {
    return part.kind == Kind::rest && part.origin == Origin::measured;
  };
  if (parts.empty() || std::any_of(parts.begin(), parts.end(), meters_the_node)) return;
  const std::string host = parts.front().host;
  // The model covers all processors and memory at once, so it replaces all their sensors or none.
  const auto missing = std::find_if(parts.begin(), parts.end(), [](const Part& part) {
    return part.kind == Kind::cpu && part.origin == Origin::unavailable;
  });
  if (missing != parts.end() && model.cpu_idle_w) {
    const std::string cause = missing->note;
    std::erase_if(parts, is_processor);
    const double watts = *model.cpu_idle_w + busy_cores * model.core_busy_w;
    parts.insert(parts.begin(), modelled(host, "cpu", Kind::cpu, watts * seconds));
    parts.front().note += ", since " + cause;
    parts.front().details.idle_w = *model.cpu_idle_w;
  }
  for (Part& part : parts) {
    if (part.kind != Kind::gpu || part.origin != Origin::unavailable || !model.gpu_busy_w) continue;
    part.origin = Origin::modelled;
    part.joules = *model.gpu_busy_w * seconds;
    part.note = "from the cluster file, since " + part.note;
  }
  if (!model.rest_w) return;
  std::erase_if(parts, [](const Part& part) { return part.kind == Kind::rest; });
  parts.push_back(steady(host, "rest", Kind::rest, *model.rest_w, seconds));
}

void model_host(std::vector<Part>& parts, const Site& site, const std::string& host, double seconds,
                double busy_cores) {
  if (const NodeModel* model = site.model_of(host)) return model_node(parts, *model, seconds, busy_cores);
  const auto gives_rest = [](const NodeModel& model) { return model.rest_w.has_value(); };
  const auto is_rest = [](const Part& part) { return part.kind == Kind::rest; };
  if (std::any_of(site.nodes.begin(), site.nodes.end(), gives_rest) &&
      std::none_of(parts.begin(), parts.end(), is_rest))
    parts.push_back({.host = host,
                     .part = "rest",
                     .kind = Kind::rest,
                     .note = "no node of the cluster file matches " + host + "; add it to a node's `hosts`"});
}

void model_shared_parts(Energy& energy, const Site& site, double seconds, int nodes) {
  if (site.switch_w) {
    const double share = site.switch_ports > 0 ? static_cast<double>(nodes) / site.switch_ports : 1;
    energy.parts.push_back(steady("", "switch", Kind::network, share * *site.switch_w, seconds));
    energy.parts.back().note += site.switch_ports > 0 ? ", pro rata" : ", whole";
  }
  if (const auto joules = energy.joules(); joules && site.pue > 1)
    energy.parts.push_back(modelled("", "cooling", Kind::cooling, (site.pue - 1) * *joules));
}

std::optional<double> cost_of(const Energy& energy, const Site& site, double seconds,
                              const std::vector<std::string>& hosts) {
  if (site.price_per_kwh > 0 && !energy.complete()) return std::nullopt;
  double cost = site.price_per_kwh * energy.joules().value_or(0) / 3.6e6;
  const bool prices_nodes = std::any_of(site.nodes.begin(), site.nodes.end(), [](const NodeModel& model) {
    return model.price_per_hour > 0 || model.gpu_price_per_hour > 0;
  });
  std::vector<std::pair<std::string, double NodeModel::*>> rents;
  rents.reserve(hosts.size() + energy.parts.size());
  for (const std::string& host : hosts) rents.emplace_back(host, &NodeModel::price_per_hour);
  for (const Part& part : energy.parts)
    if (part.kind == Kind::gpu)
      rents.emplace_back(part.remote ? part.host.substr(0, part.host.rfind(':')) : part.host,
                         &NodeModel::gpu_price_per_hour);
  for (const auto& [host, price] : rents) {
    const NodeModel* model = site.model_of(host);
    if (model == nullptr && prices_nodes) return std::nullopt;
    if (model != nullptr) cost += model->*price * seconds / 3600;
  }
  return cost > 0 ? std::optional(cost) : std::nullopt;
}

}  // namespace multigrain::meter
