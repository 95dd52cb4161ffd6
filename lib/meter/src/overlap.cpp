#include "overlap.hpp"

#include <algorithm>

namespace multigrain::meter {
namespace {

/// Adds a part that lies inside the meter of the whole node, if `parts` ends with one.
void add_inner(std::vector<Part>& parts, Part inner) {
  if (parts.empty() || parts.back().kind != Kind::rest) return parts.push_back(std::move(inner));
  if (inner.remote) {
    parts.insert(parts.end() - 1, std::move(inner));
    return;
  }
  Part& whole = parts.back();
  if (whole.origin == Origin::measured && inner.origin == Origin::unavailable) {
    whole.part = "node";
    return;
  }
  subtract(whole, inner);
  parts.insert(parts.end() - 1, std::move(inner));
}

/// Those that are known go first, since they may yet show the meter of the whole node to be wrong.
void add_inners(std::vector<Part>& parts, std::vector<Part> inners) {
  if (!parts.empty() && parts.back().kind == Kind::rest && parts.back().origin == Origin::measured)
    std::stable_partition(inners.begin(), inners.end(),
                          [](const Part& part) { return part.origin != Origin::unavailable; });
  for (Part& inner : inners) add_inner(parts, std::move(inner));
}

}  // namespace

void subtract(Part& outer, const Part& inner) {
  if (outer.origin != Origin::measured || inner.origin != Origin::measured) return;
  outer.joules -= inner.joules;
  outer.details.idle_w -= inner.details.idle_w;
  if (outer.details.idle_w < 0) outer.details.idle_w = NAN;
  if (outer.joules < 0) {
    outer.origin = Origin::unavailable;
    outer.note += "; it reads less than the parts inside it";
    outer.trace.clear();
  }
  if (inner.trace.empty()) return;
  auto next = inner.trace.begin();
  for (Reading& reading : outer.trace) {
    while (next->time_s < reading.time_s && next + 1 != inner.trace.end()) ++next;
    reading.watts = std::max(reading.watts - next->watts, 0.0);
  }
  summarise_power(outer);
}

void add_gpus(std::vector<Part>& node, std::vector<Part> gpus) {
  // Cray's counters cover all of the node's accelerators, whoever uses them.
  const auto is_accelerator = [](const Part& part) { return part.part.starts_with("accel"); };
  if (std::any_of(node.begin(), node.end(), is_accelerator))
    std::erase_if(gpus, [](const Part& gpu) { return !gpu.remote; });
  add_inners(node, std::move(gpus));
}

std::vector<Part> disjoint_parts(std::vector<Channel>& channels) {
  std::vector<Part> parts;
  std::vector<Part> inners;
  std::vector<const Channel*> sources;  // of the inner parts
  for (Channel& channel : channels) {
    Part part = channel.part();
    if (part.kind == Kind::rest) {
      part.part = "rest";
      if (part.origin == Origin::measured)
        part.note += ": the whole node, less the other parts";
      else
        part.trace.clear();
      parts.push_back(std::move(part));
      continue;
    }
    const auto original = std::find_if(sources.begin(), sources.end(), [&](const Channel* source) {
      return part.origin == Origin::measured && source->failure().empty() && source->mirrors(channel);
    });
    if (original != sources.end()) {
      inners[original - sources.begin()].note += "; " + part.part + " shows the same counter";
    } else {
      inners.push_back(std::move(part));
      sources.push_back(&channel);
    }
  }
  add_inners(parts, std::move(inners));
  return parts;
}

}  // namespace multigrain::meter
