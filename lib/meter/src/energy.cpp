#include <multigrain/meter/energy.hpp>

#include <algorithm>
#include <array>

namespace multigrain::meter {

std::string_view name(Origin origin) {
  return std::array{"measured", "modelled", "unavailable"}.at(static_cast<int>(origin));
}

std::string_view name(Kind kind) {
  return std::array{"cpu", "memory", "gpu", "rest", "network", "cooling"}.at(static_cast<int>(kind));
}

std::optional<double> Energy::joules() const {
  std::optional<double> total;
  for (const Part& part : parts)
    if (part.origin != Origin::unavailable) total = total.value_or(0) + part.joules;
  return total;
}

bool Energy::complete() const {
  return !parts.empty() && std::none_of(parts.begin(), parts.end(),
                                        [](const Part& part) { return part.origin == Origin::unavailable; });
}

}  // namespace multigrain::meter
