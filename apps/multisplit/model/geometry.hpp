// What follows from a case's Geometry: the sizes and places of its cells, as expressions.
//
// They hold at the cells' centres. A FieldSink gets the surface and the wet cells of an output time by
// evaluating surface_height() and is_wet() at that time, as Workspace::owned_values() does.
#pragma once

#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

// For those who build a case.

/// Makes the grid curvilinear, and sets the mesh's cells and extent along x and y. All arrays are by row and
/// column, and finite on land too.
void set_curvilinear(Case& problem, Index columns, Index rows, Centres centres,
                     std::array<std::vector<double>, 2> lengths);

/// Lets the levels follow the bed and the surface, with Geometry::sigma = s. Keeps the mesh's number of
/// levels if `edges` is empty; else those rise from -1 to 0.
void follow_bed(Case& problem, Expr depth, std::vector<double> edges = {});

/// After follow_bed(): stretches the levels as ROMS's `transform` 1 or 2 does. `curve` is its C(s), on the
/// faces of the levels from the bed up (Cs_w), and `critical_depth` its hc.
void stretch_levels(Case& problem, int transform, double critical_depth, std::vector<double> curve);

// For those who use one.

/// Whether all cells have the mesh's cell_volume() at all times.
bool is_plain_box(const Case& problem);
/// Whether the top of the grid is the water's surface, which no water crosses.
bool has_surface(const Case& problem);
/// Whether water may leave through the top of the grid instead.
bool top_is_open(const Case& problem);
bool surface_moves(const Case& problem);

/// x, y or z in the world. With fixed levels, z is the height at rest.
Expr position(const Case& problem, int axis);
/// The size of a cell along an axis.
Expr cell_length(const Case& problem, int axis);
Expr plan_area(const Case& problem);
/// Above z = 0. Where a column is dry, it lies just above the bed.
Expr surface_height(const Case& problem);
/// 1 in water, and 0 on land and in a column that is dry at the time.
Expr is_wet(const Case& problem);
/// 0 in the cells that the bed makes land for the whole run, else 1.
Expr above_bed(const Case& problem);
/// 1 in the lowest cell of water, else 0.
Expr on_bed(const Case& problem);

/// The water in a column. A cell's height is rest * swell.
struct Column {
  explicit Column(const Case& problem);

  Expr rest;      ///< Steady, and 0 below the bed.
  Expr swell;     ///< The same for all levels.
  Expr depth;     ///< Of the water, with the film of a dry column.
  Expr openness;  ///< Of its faces: 1 if it is wet, and falling to 0 as it dries.
};

struct OutsideGrid : InputError {
  OutsideGrid(int along, const std::string& reason) : InputError(reason), axis(along) {}

  int axis;
};

/// The mesh's coordinates of a point of the world, whose x and y are those of Centres on a curvilinear grid.
/// Where the levels follow the surface, it is taken at the start of the run, and a point that is a little
/// above or below the water goes to its edge. A z that is not a number stands for the surface. Throws
/// OutsideGrid if the point lies outside the grid.
Point mesh_point(const Case& problem, const Point& world);
/// The reverse, for messages: on a curvilinear grid or a bed it gives the centre of the cell.
Point world_point(const Case& problem, const Point& in_mesh, double time);

}  // namespace multigrain::multisplit
