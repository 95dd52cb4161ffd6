// The dimensions and coordinates of the NetCDF output, by the CF conventions.
#pragma once

#include "common/output/dataset.hpp"
#include "multisplit/files/case/case_file.hpp"
#include "multisplit/solver/space/workspace.hpp"

namespace multigrain::multisplit {

inline constexpr double land_value = 9.9692099683868690e+36;  // NetCDF's default fill

/// Version 1 has only the axes of a plain box, and serves every case that needs no more.
int output_format_of(const Case& problem);

/// CF allows only what UDUNITS reads.
void describe_units(app::Dataset& file, int variable, const std::string& units);

/// Members that take a file are collective, and are called in their order for each new one.
class OutputGrid {
 public:
  /// The arguments must outlive it.
  OutputGrid(const CaseFile& problem, const Workspace& workspace) : case_(problem), workspace_(workspace) {}

  /// Returns the dimensions of time, z, y and x.
  const std::vector<int>& define_dimensions(app::Dataset& file);
  void define_variables(app::Dataset& file);
  /// A variable with a value for each time and cell, or for each time and column.
  int define_field(app::Dataset& file, const std::string& name, bool by_column) const;
  void write_steady(app::Dataset& file) const;
  void write_record(app::Dataset& file, Index record, double time) const;

 private:
  /// A variable whose values are those of an expression.
  struct Sampled {
    int variable = 0;
    Expr value;
    bool by_column = false, timed = false;
  };
  /// One whose values every rank has: a number, a list, or a list of pairs.
  struct Listed {
    int variable = 0;
    std::vector<double> values;
    std::size_t dimensions = 1;
  };
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

  /// A species may have taken it.
  [[nodiscard]] std::string free_name(std::string name) const;
  int define_listed(app::Dataset& file, const std::string& name, const std::vector<int>& dimensions,
                    std::vector<double> values, Attributes attributes = {});
  int define_sampled(app::Dataset& file, const std::string& name, Sampled sampled, const std::string& units,
                     Attributes attributes);
  void define_axis(app::Dataset& file, int axis);
  void define_centres(app::Dataset& file);
  void define_levels(app::Dataset& file);
  void define_water(app::Dataset& file);
  void write(app::Dataset& file, const Sampled& sampled, const std::vector<Index>& record, double time) const;

  const CaseFile& case_;
  const Workspace& workspace_;
  std::vector<int> dimensions_;
  int ends_ = -1;  ///< The dimension of bounds.
  /// The attribute `coordinates`, of a field by column and of one by cell.
  std::string in_plan_, in_space_;
  std::vector<Listed> listed_;
  std::vector<Sampled> sampled_;
};

/// The dimensions z, y and x, after `outer`.
std::vector<int> define_grid(io::Writer& file, const Mesh& mesh, std::vector<int> outer);

/// This rank's cells in a variable over (..., z, y, x), at the indices `outer` of the rest.
/// The exchange's block will not do, since its last axis holds both levels and species.
inline io::Hyperslab owned_block(const Subdomain& domain, const std::vector<Index>& outer) {
  halo::Box cells{.begin = domain.cell_at(0)};
  for (int axis = 0; axis < 3; ++axis) cells.end[axis] = cells.begin[axis] + domain.owned().size(axis);
  return io::Hyperslab::of(outer, cells, 3);
}

/// The same for its columns, in a variable over (..., y, x).
inline io::Hyperslab owned_columns(const Subdomain& domain, const std::vector<Index>& outer) {
  halo::Box columns = domain.grid().owned();
  columns.end[2] = 1;
  return io::Hyperslab::of(outer, columns, 2);
}

}  // namespace multigrain::multisplit
