// Reads the file that docs/drivers/multisplit-case.md describes.
#pragma once

#include "common/input/entry.hpp"
#include "multisplit/files/ocean/flow_file.hpp"
#include "multisplit/files/units/units.hpp"
#include "multisplit/model/case.hpp"

namespace multigrain::multisplit {

struct Slice {
  int species = 0;
  int axis = 2;  ///< Across it.
  Index index = 0;
  std::optional<double> height;  ///< In place of the index, where the levels follow the bed.
};

/// A case, with what only files need of it.
struct CaseFile : Case {
  std::string title;
  app::Words input_files;
  std::string length_units = "m";
  TimeUnits time_units;
  Slice picture;
  std::shared_ptr<const FlowFile> flow_file;  ///< If an ocean model gives the grid and the flow.
};

/// The number of a species. Refuses `entry` if there is none of that name.
int species_named(const Case& problem, const app::Entry& entry, const std::string& name);

/// `size` replaces the file's number of cells. Throws InputError.
CaseFile read_case(const app::Entry& file, const std::string& path,
                   const std::optional<CellIndex>& size = {});

}  // namespace multigrain::multisplit
