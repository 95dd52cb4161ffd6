#pragma once

#include <map>
#include <string>
#include <vector>

#include "multisplit/model/case.hpp"
#include "multisplit/model/series_file.hpp"

namespace multigrain::multisplit {

/// Reads the values of a case file that may be a number, an expression, a series or a gridded field.
class Quantities {
 public:
  /// The case's mesh, times and names of species must be known. Checks every definition.
  Quantities(Case& problem, const std::optional<app::Entry>& definitions);

  /// Refuses a value that varies with more than the bits `allowed`.
  Expr read(const app::Entry& entry, unsigned allowed);
  Expr read_or(const app::Entry& table, const char* key, unsigned allowed, double absent);

  /// Refuses a name that an expression could not use, or that the language has taken.
  static void check_name(const app::Entry& entry, const std::string& name);

 private:
  Expr read(const app::Entry& entry);
  Expr read_field(const app::Entry& entry);
  Expr resolve(const std::string& name);

  Case& case_;
  std::map<std::string, Expr> known_;
  std::map<std::string, app::Entry> definitions_;
  std::vector<std::string> in_progress_;
  SeriesFiles series_files_;
};

}  // namespace multigrain::multisplit
