#include "multisplit/files/case/case_units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace multigrain::multisplit {
namespace {

constexpr const char* unit_cure =
    "give its unit with 'units', or units = \"\" to take the numbers as they are";

std::string power_of(const std::string& unit, int power) {
  const bool one_word = unit.find_first_of(" /.*^-0123456789") == std::string::npos;
  return (one_word ? unit : "(" + unit + ")") + (power == 1 ? "" : fmt::format("^{}", power));
}

}  // namespace

std::string CaseUnits::times_powers(const std::string& unit, int length, int time) const {
  if (length == 0 && time == 0) return unit.empty() ? "1" : unit;
  std::string product = unit.empty() ? "" : power_of(unit, 1);
  for (const auto& [base, power] : {std::pair{case_.length_units, length}, {case_.time_units.unit, time}})
    if (power != 0) product += (product.empty() ? "" : " ") + power_of(base, power);
  return product;
}

std::string CaseUnits::unit_of(const Dimension& dimension) const {
  const int power = dimension.concentration;
  const std::string& own = case_.species[dimension.species].units;
  return times_powers(power == 0   ? ""
                      : power == 1 ? own
                                   : power_of(own, power),
                      dimension.length, dimension.time);
}

Conversion CaseUnits::to(const Dimension& dimension, const std::string& stated) {
  const Species& species = case_.species[dimension.species];
  if (dimension.concentration == 0 || !species.units.empty()) {
    const std::string wanted = unit_of(dimension);
    if (const auto found = conversion(stated, wanted)) return *found;
    throw InputError(fmt::format("its values are in '{}', which cannot be converted to the case's {}; {}",
                                 app::printable(stated), app::printable(wanted), unit_cure));
  }
  if (dimension.concentration != 1) return {};
  check_time_unit(dimension, stated);
  const std::string own = times_powers(stated, -dimension.length, -dimension.time);
  const std::string& first = implied_.emplace(dimension.species, own).first->second;
  if (!conversion(own, first).value_or(Conversion{}).agrees_with({}))
    throw InputError(
        fmt::format("its values, in '{}', would put {} in other units than an earlier file did; "
                    "give that species its 'units', and both are converted",
                    app::printable(stated), species.name));
  return {};
}

/// Such a species may count in grams or in tonnes, but a load per day is not one per second.
void CaseUnits::check_time_unit(const Dimension& dimension, const std::string& stated) const {
  if (dimension.time == 0) return;
  for (const char* amount : {"kg", "mol"}) {
    const std::string metric = fmt::format("{} m^{}", amount, dimension.length - 3);
    const auto found = conversion(stated, times_powers(metric, 0, dimension.time));
    if (found && !found->agrees_with({.scale = std::pow(10, std::round(std::log10(found->scale)))}))
      throw InputError(
          fmt::format("its values are in '{}', and the case counts its time in {}; give the species {} its "
                      "'units' to have them converted, or set units = \"\" to take the numbers as they are",
                      app::printable(stated), case_.time_units.unit, case_.species[dimension.species].name));
  }
}

void CaseUnits::check_makes_no_difference(const std::string& mentioned,
                                          const std::optional<Dimension>& dimension) const {
  try {
    CaseUnits trial = *this;
    const Conversion found = dimension ? trial.to(*dimension, mentioned)
                                       : conversion(mentioned, trial.unit_like(mentioned)).value();
    if (found.agrees_with({})) return;
  } catch (const InputError&) {
    return;  // so it is the unit of something else
  }
  throw InputError(
      fmt::format("its file mentions '{0}'; set units = \"{0}\" if the values are in that unit, or units = "
                  "\"\" to take the numbers as they are",
                  app::printable(mentioned)));
}

/// A concentration or its rate of change comes first, and then a unit of length and time alone. Last is a
/// concentration times those, as in a load.
std::vector<app::Words> CaseUnits::units_by_rank() const {
  std::vector<app::Words> ranks(3);
  std::set<std::string> concentrations;
  // A ratio such as ppb has the dimension of every other ratio.
  for (const Species& species : case_.species)
    if (is_unit(species.units) && !conversion(species.units, "1")) concentrations.insert(species.units);
  for (const std::string& unit : concentrations) {
    ranks[1].push_back(times_powers(power_of(unit, -1), 0, -1));
    for (int length = 0; length <= 3; ++length)
      for (const int time : {0, -1}) ranks[length == 0 ? 0 : 2].push_back(times_powers(unit, length, time));
  }
  for (int length = -3; length <= 4; ++length)
    for (int time = -3; time <= 1; ++time)
      if (length != 0 || time != 0) ranks[1].push_back(times_powers("", length, time));
  return ranks;
}

std::string CaseUnits::unit_like(const std::string& stated) {
  if (const auto known = like_.find(stated); known != like_.end()) return known->second;
  for (const Species& species : case_.species)
    if (const auto found = conversion(stated, species.units); found && found->agrees_with({})) return stated;
  if (!is_unit(stated))
    throw InputError(
        fmt::format("its values are in '{}', which is no known unit; {}", app::printable(stated), unit_cure));
  for (const app::Words& units : units_by_rank()) {
    std::optional<std::pair<std::string, Conversion>> chosen;
    for (const std::string& unit : units) {
      const auto found = conversion(stated, unit);
      if (found && chosen && !found->agrees_with(chosen->second))
        throw InputError(
            fmt::format("its values are in '{}', which the case has both as {} and as {}; put this table "
                        "where it is used, or set units = \"\" to take the numbers as they are",
                        app::printable(stated), app::printable(chosen->first), app::printable(unit)));
      if (found) chosen = {unit, *found};
    }
    if (chosen) return like_[stated] = chosen->first;
  }
  return like_[stated] = stated;
}

}  // namespace multigrain::multisplit
