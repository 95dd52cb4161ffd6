#pragma once

#include <map>

#include "multisplit/files/case/case_file.hpp"

namespace multigrain::multisplit {

/// Powers of the case's units of length, of time and of one species' concentration.
struct Dimension {
  int length = 0, time = 0, concentration = 0;
  int species = 0;
};

/// Converts what files state to the units that a case gives to its quantities.
class CaseUnits {
 public:
  /// The case's units of length, time and species must be known.
  explicit CaseUnits(const CaseFile& problem) : case_(problem) {}

  /// For a key of that dimension. Values for a species without a unit stand as they are, and so must all be
  /// in one system of units. Throws InputError.
  Conversion to(const Dimension& dimension, const std::string& stated);

  /// For a definition, whose dimension only `stated` tells: the case's unit for it, or `stated` if the case
  /// has none, as for a temperature. Throws InputError.
  std::string unit_like(const std::string& stated);

  /// For a unit that a table names without saying what for. Throws InputError if its values would be
  /// converted from it.
  void check_makes_no_difference(const std::string& mentioned,
                                 const std::optional<Dimension>& dimension) const;

 private:
  void check_time_unit(const Dimension& dimension, const std::string& stated) const;
  [[nodiscard]] std::string unit_of(const Dimension& dimension) const;
  [[nodiscard]] std::string times_powers(const std::string& unit, int length, int time) const;
  [[nodiscard]] std::vector<app::Words> units_by_rank() const;

  const CaseFile& case_;
  /// For a species without a unit, the one that its first file implies.
  std::map<int, std::string> implied_;
  std::map<std::string, std::string> like_;
};

}  // namespace multigrain::multisplit
