#pragma once

#include <map>
#include <string>
#include <vector>

#include "multisplit/files/case/case_units.hpp"
#include "multisplit/files/forcing/field_file.hpp"
#include "multisplit/files/forcing/series_file.hpp"

namespace multigrain::multisplit {

/// What a key of the case does with its value.
struct Usage {
  std::optional<Dimension> dimension;  ///< If the key has one. Otherwise a file's own unit tells it.
  unsigned needed = at_centres | throughout_run;
};

/// Reads the values of a case file that may be a number, an expression, a series or a gridded field.
class Quantities {
 public:
  /// The case's mesh, times, and names and units of species must be known. Its geometry must be before a
  /// value uses z or dz.
  Quantities(CaseFile& problem, const std::optional<app::Entry>& definitions);

  /// Gives a name a meaning, unless the case does.
  void offer(const std::string& name, Expr value);
  /// Also those that no value uses.
  void check_definitions();

  /// In the case's units. Refuses a value that varies with more than the bits `allowed`, or that comes from a
  /// file which does not cover the time for which it is needed.
  Expr read(const app::Entry& entry, unsigned allowed, const Usage& use = {});
  Expr read_or(const app::Entry& table, const char* key, unsigned allowed, double absent,
               const Usage& use = {});

  /// Refuses a name that an expression could not use, or that the language has taken.
  static void check_name(const app::Entry& entry, const std::string& name);

 private:
  Expr read(const app::Entry& entry, const std::optional<Dimension>& dimension);
  Expr read_table(const app::Entry& entry, const std::optional<Dimension>& dimension);
  [[nodiscard]] Expr of_grid(const std::string& name) const;
  Expr resolve(const std::string& name);
  void note_need(Expr value, unsigned needed);

  CaseFile& case_;
  std::map<std::string, Expr> known_;
  std::map<std::string, app::Entry> definitions_;
  std::vector<app::Entry> order_;  ///< The definitions as the file has them.
  std::vector<std::string> in_progress_;
  Timeline timeline_;
  CaseUnits units_;
  SeriesFiles series_files_;
  std::vector<app::Entry> series_entries_;
  std::map<int, app::Entry> timed_field_entries_;
  std::map<int, std::string> units_of_tables_;  ///< By node, for the defined series and fields that have one.
  std::vector<unsigned> needs_;                 ///< By node.
};

}  // namespace multigrain::multisplit
