// A transport problem, as docs/multisplit-case.md describes it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "multisplit/model/expression.hpp"
#include "multisplit/model/gridded_field.hpp"
#include "multisplit/model/series.hpp"

namespace multigrain::multisplit {

enum class Iteration { sync, async };

inline constexpr double tightest_rtol = 1e-11;
inline constexpr double loosest_rtol = 0.1;
inline constexpr Index widest_overlap = 64;
inline constexpr Index most_cells_on_an_axis = 10'000'000;

struct SolverSettings {
  double rtol = 1e-4;
  Iteration iteration = Iteration::sync;
  std::optional<int> overlap;
  int max_order = 5;
  bool anderson = true;
  bool test_forcing = true;
};

struct Species {
  std::string name;
  std::string units;
  Expr initial;
  Expr production;                             ///< By all reactions.
  Expr load;                                   ///< By all distributed loads, per volume.
  std::array<std::array<Expr, 2>, 3> outside;  ///< At each open boundary.
  std::optional<double> atol;
  double settling = 0;
  double deposition = 1;
  bool nonnegative = true;
};

struct Flow {
  std::array<Expr, 3> velocity;
  Expr stream_function;  ///< If given, it sets the horizontal velocity.
  Expr profile;
  bool w_from_continuity = false;
};

/// A place in a case file, which may turn out to be on land.
struct Site {
  std::string name;
  Point at{};
  app::Entry entry;
};

struct PointLoad {
  Site site;
  int species = 0;
  Expr rate;  ///< Mass per time.
};

struct OutputSettings {
  std::vector<double> field_times;
  std::vector<double> probe_times;
  int picture_species = 0;
  int picture_axis = 2;  ///< Across the slice.
  Index picture_index = 0;
};

struct Case {
  std::string file;
  std::string title;
  std::unique_ptr<Graph> graph = std::make_unique<Graph>();
  std::vector<Series> series;
  std::vector<GriddedField> fields;
  std::vector<std::string> input_files;

  Mesh mesh;
  std::string length_units = "m";
  Expr water;  ///< 1 or 0.
  TimeUnits time_units;
  double start = 0;
  double end = 0;
  double max_step = 0;
  std::vector<double> switches;  ///< Those that the file lists, sorted.

  Flow flow;
  std::array<Expr, 3> diffusivity;
  std::vector<Species> species;
  std::vector<PointLoad> point_loads;
  std::vector<Site> probes;
  OutputSettings output;
  SolverSettings solver;

  [[nodiscard]] int species_count() const { return static_cast<int>(species.size()); }
  [[nodiscard]] bool settles() const {
    return std::any_of(species.begin(), species.end(), [](const Species& one) { return one.settling > 0; });
  }
  /// One expression for each species.
  [[nodiscard]] std::vector<Expr> each(Expr Species::*member) const {
    std::vector<Expr> all;
    all.reserve(species.size());
    for (const Species& one : species) all.push_back(one.*member);
    return all;
  }
};

/// `size` replaces the file's number of cells. Throws InputError.
Case read_case(const app::Entry& file, const std::string& path,
               const std::optional<std::array<Index, 3>>& size = {});

}  // namespace multigrain::multisplit
