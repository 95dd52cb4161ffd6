// A transport problem, as docs/drivers/multisplit-case.md describes it.
#pragma once

#include <multigrain/core/error.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "multisplit/model/exposure.hpp"
#include "multisplit/model/expression.hpp"
#include "multisplit/model/gridded_field.hpp"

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

/// A value given at listed times.
struct Series {
  /// `step` is 0 before the first time and holds each value until the next. `linear` holds its end values.
  enum class Interpolation { linear, step };

  std::vector<double> times;  ///< Never falling. A time that stands twice is a jump.
  std::vector<double> values;
  Interpolation interpolation = Interpolation::linear;
  double period = 0;  ///< 0 if it does not repeat.

  /// False, with nothing added, if the time falls.
  [[nodiscard]] bool add(double time, double value);
  [[nodiscard]] double at(double time) const;
  /// The times in [begin, end] at which it jumps or bends. Throws InputError if there are more than `most`.
  [[nodiscard]] std::vector<double> corners(double begin, double end, std::size_t most) const;
};

struct Species {
  std::string name;
  std::string units;
  Expr initial;
  Expr production;                             ///< By all reactions.
  Expr load;                                   ///< By all distributed loads, per volume.
  std::array<std::array<Expr, 2>, 3> outside;  ///< At each open boundary.
  std::optional<double> atol;
  Expr settling;  ///< A downward speed. Where it is negative, it counts as 0.
  double deposition = 1;
  bool nonnegative = true;
  /// If not, it is an amount per area of the bed, held in each column's lowest cell: see on_bed().
  bool mobile = true;

  [[nodiscard]] bool settles() const { return settling && !settling.is(0); }
};

/// Where the cells of a curvilinear grid lie.
struct Centres {
  std::array<std::vector<double>, 2> along;  ///< x and y, or longitude and latitude; each by row and column.
  bool geographic = false;                   ///< They are in degrees east and north.
};

/// How the mesh's box lies in the world. All of it is optional. Expressions and gridded fields are functions
/// of the *mesh's* coordinates, which are
///
///   along x and y   lengths; but on a curvilinear grid indices, so that cell i spans [i, i + 1], with its
///                   centre at i + 0.5 and its low face at i
///   along z         the height at rest; but where the levels follow the bed, s, from -1 at the bed to 0 at
///                   the surface
///
/// A field whose points lie at the centres, or at the faces, is therefore taken as it is there, and
/// interpolated elsewhere. geometry.hpp builds these members, and gives what follows from them.
struct Geometry {
  /// Set for a curvilinear grid, which must be orthogonal, together with the same `positions` as expressions,
  /// and the cells' `lengths` along its axes.
  std::shared_ptr<const Centres> centres;
  std::array<Expr, 2> positions, lengths;

  /// Of the bed below z = 0, by x and y. Land where it is not a number. Without `sigma`, the bed cuts the
  /// mesh's fixed levels, whose top is the surface at rest, and all cells of a column swell with the level.
  Expr depth;
  /// Of the surface above z = 0, by x, y and time. It must be a number over all water, dry or not.
  Expr level;
  /// Set if the levels follow the bed and the surface: z = level + (depth + level) * sigma. It rises with s
  /// from -1 to 0, may vary with x and y, and in the simplest case is coordinate(graph, 2).
  Expr sigma;
  /// Under a moving surface, a column with less water than this is dry. It keeps a film of half as much.
  double dry_depth = 0.05;
};

/// The solver corrects it so that each cell conserves water.
struct Flow {
  /// Along the grid's own axes, in lengths per time. They are evaluated on the faces. With a depth or a
  /// level, the vertical one is not used.
  std::array<Expr, 3> velocity;
  Expr stream_function;  ///< If given, it sets the horizontal velocity.
  Expr profile;
  bool w_from_continuity = false;
  /// In place of those: the volume per time that enters through the side `inlet`, as 2 * axis + side.
  Expr discharge;
  int inlet = 0;
  /// As a part of the flow. One that needs more is refused.
  double max_correction = 0.25;
  bool is_from_model = false;  ///< One file gives it, with the bed and the level.
};

/// A point of the grid, which may turn out to be on land.
struct Location {
  std::string name;
  Point at{};  ///< In the mesh's coordinates: see mesh_point().
  std::string message_prefix;
};

struct PointLoad {
  Location location;
  int species = 0;
  Expr rate;   ///< Mass per time.
  Expr water;  ///< The volume per time that comes with it.
};

struct OutputSettings {
  std::vector<double> field_times;
  std::vector<double> probe_times;
};

/// An expression that is not set stands for 0, but for 1 in `water` and a stream function's `profile`.
struct Case {
  std::string name = "case";  ///< For messages, such as its file's.
  /// Holds the expressions. Copies may share it, since its nodes never change.
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  std::vector<Series> series;
  std::vector<GriddedField> fields;

  Mesh mesh;
  Geometry geometry;
  Expr water;  ///< 1, or 0 on land. completed() adds the land that the bed makes.
  double start = 0;
  double end = 0;
  double max_step = 0;           ///< 0 for a fiftieth of the run.
  std::vector<double> switches;  ///< Times at which the forcing is known to jump, rising.

  Flow flow;
  std::array<Expr, 3> diffusivity;
  std::vector<Species> species;
  std::vector<PointLoad> point_loads;
  std::vector<Location> probes;
  std::vector<Threshold> thresholds;
  OutputSettings output;
  SolverSettings solver;

  [[nodiscard]] int species_count() const { return static_cast<int>(species.size()); }
  /// One member of each species.
  template <class T>
  [[nodiscard]] std::vector<T> each(T Species::*member) const {
    std::vector<T> all;
    for (const Species& one : species) all.push_back(one.*member);
    return all;
  }
  [[nodiscard]] bool settles() const { return std::ranges::any_of(species, &Species::settles); }
  /// Of each point load.
  [[nodiscard]] std::vector<Expr> each_water() const {
    std::vector<Expr> all;
    for (const PointLoad& load : point_loads) all.push_back(load.water);
    return all;
  }
  [[nodiscard]] bool loads_bring_water() const {
    return std::ranges::any_of(point_loads,
                               [](const PointLoad& load) { return load.water && !load.water.is(0); });
  }
};

/// The value of one of a case's fields. `convert` is applied to each frame.
Expr field_value(const Case& problem, int field, const std::function<Expr(Expr)>& convert = std::identity{});

/// Adds a steady field that is held in memory, and gives its value. `values` are in the order (z, y, x), and
/// an axis that it does not vary with has no coordinates.
Expr tabulated(Case& problem, std::array<std::vector<double>, 3> coordinates, std::vector<double> values);

/// A copy with a graph of its own, to which a solver may add, and with all defaults filled in. Throws
/// InputError if there is nothing to solve.
Case completed(Case problem);

}  // namespace multigrain::multisplit
