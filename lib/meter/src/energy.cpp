#include <multigrain/core/wire.hpp>
#include <multigrain/meter/energy.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace multigrain::meter {

std::string_view name(Origin origin) {
  return std::array{"measured", "modelled", "unavailable", "simulated"}.at(static_cast<int>(origin));
}

std::string_view name(Kind kind) {
  return std::array{"cpu", "memory", "gpu", "rest", "network", "cooling"}.at(static_cast<int>(kind));
}

std::string to_bytes(const std::vector<Part>& parts) {
  std::string bytes;
  for (const Part& part : parts)
    bytes += wire::pack(part.host, part.part, part.kind, part.origin, part.joules, part.note, part.details,
                        part.trace, part.remote);
  return bytes;
}

std::vector<Part> parts_from_bytes(std::string_view bytes) {
  std::vector<Part> parts;
  while (!bytes.empty()) {
    Part& part = parts.emplace_back();
    bytes = wire::unpack(bytes, part.host, part.part, part.kind, part.origin, part.joules, part.note,
                         part.details, part.trace, part.remote);
  }
  return parts;
}

std::vector<Part> Energy::totals() const {
  std::map<std::pair<Kind, Origin>, Part> groups;
  for (const Part& part : parts) {
    const Part empty{
        .part = std::string(name(part.kind)), .kind = part.kind, .origin = part.origin, .note = part.note};
    groups.try_emplace({part.kind, part.origin}, empty).first->second.joules += part.joules;
  }
  std::vector<Part> sums;
  for (auto& [key, sum] : groups) sums.push_back(std::move(sum));
  return sums;
}

// Summed by way of the totals, so that a rank which has only those gets the same bits.
std::optional<double> Energy::joules() const {
  std::optional<double> total;
  for (const Part& part : totals())
    if (part.origin != Origin::unavailable) total = total.value_or(0) + part.joules;
  return total;
}

bool Energy::complete() const {
  return !parts.empty() && std::none_of(parts.begin(), parts.end(),
                                        [](const Part& part) { return part.origin == Origin::unavailable; });
}

}  // namespace multigrain::meter
