// flow.file: the grid, the bed, the surface and the flow of a case, from an ocean model's output.
#pragma once

#include "common/input/entry.hpp"
#include "multisplit/files/forcing/field_file.hpp"
#include "multisplit/files/ocean/ocean_model.hpp"

namespace multigrain::multisplit {

/// The keys of [flow] that go with it.
inline const app::Words flow_file_keys{"file",       "grid_file",          "variables",
                                       "directions", "time_units",         "beyond",
                                       "missing",    "vertical_transform", "longest_gap"};

/// Call the members in their order. Failures throw InputError.
class FlowFile {
 public:
  /// Reads the files' descriptions, and the positions of the cells.
  explicit FlowFile(const app::Entry& flow);

  [[nodiscard]] const app::Words& paths() const { return paths_; }
  [[nodiscard]] Calendar calendar() const;
  [[nodiscard]] bool varies_in_time() const { return files_->times().size() > 1; }

  /// Sets the mesh with its sides, and the geometry but for the level. `grid` is the case's table.
  void set_grid(const app::Entry& grid, const std::string& length_units, Case& problem);

  /// Makes units without an origin count from the first record. Returns the default start and end of the run,
  /// which are equal if the flow is steady.
  std::pair<double, double> set_clock(TimeUnits& units);

  /// Sets the level and the velocities, for the times of the run.
  void set_flow(Case& problem);

  /// At the faces of the levels, with its critical depth in metres.
  [[nodiscard]] const TerrainLevels& terrain() const { return model_.terrain; }
  /// One of the model's own variables, for a field's table that names no file.
  [[nodiscard]] StatedField field(const app::Entry& source, const Mesh& mesh) const;

 private:
  /// For each axis: -1 if the field does not vary with it, 0 for the cells' centres, 1 for their faces.
  using Staggering = std::array<int, 3>;
  [[nodiscard]] GriddedField field_of(BoxReader reader, const Mesh& mesh, const Staggering& points,
                                      bool timed) const;
  void choose_records(const Case& problem);
  void check_series(Index first, Index last) const;
  [[nodiscard]] BoxReader level_reader() const;
  [[nodiscard]] BoxReader velocity_reader(int axis) const;

  app::Entry flow_;
  app::Words paths_;
  std::shared_ptr<ModelFiles> files_;
  OceanModel model_;
  bool dries_ = false;         ///< Missing values in the water mark cells that are dry.
  double per_metre_ = 1;       ///< The case's units of length.
  TimeUnits units_;            ///< The case's, like the times.
  std::vector<double> times_;  ///< Of the records from `first_record_` on.
  Index first_record_ = 0;
};

/// Null if [flow] names no file. `resized` tells that the run asks for a number of cells of its own.
std::shared_ptr<FlowFile> open_flow_file(const app::Entry& flow, bool resized);

}  // namespace multigrain::multisplit
