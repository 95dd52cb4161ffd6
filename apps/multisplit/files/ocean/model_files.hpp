// The files of an ocean model's run, and blocks of their variables.
#pragma once

#include <list>
#include <memory>

#include "common/text/words.hpp"
#include "multisplit/files/forcing/computed_field.hpp"
#include "multisplit/files/forcing/netcdf_reader.hpp"
#include "multisplit/files/units/units.hpp"

namespace multigrain::multisplit {

/// A series of files with the same variables, and perhaps one more with the grid. Only a few are open at a
/// time. Failures throw InputError.
class ModelFiles {
 public:
  /// `grid_path` may be empty.
  ModelFiles(app::Words paths, const std::string& grid_path);

  [[nodiscard]] const NetcdfReader& first() const { return first_; }
  /// The first file if it has the variable, else the grid's if that has it, else null.
  [[nodiscard]] const NetcdfReader* holder(const std::string& variable) const;
  /// Those of both, each once.
  [[nodiscard]] app::Words variables() const;
  /// The first of the names that is a variable, or nothing.
  [[nodiscard]] std::string first_of(const app::Words& names) const;

  /// Orders the records of all files by time, and of two at one time keeps the later file's. An empty
  /// `coordinate` makes the run steady. `units` replace those of the files unless they are empty.
  void list_records(const std::string& dimension, const std::string& coordinate, const std::string& units);
  [[nodiscard]] const std::string& time_dimension() const { return time_dimension_; }
  [[nodiscard]] const std::optional<TimeUnits>& time_units() const { return time_units_; }
  /// One for each record, rising.
  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  /// Of the record's file in the series.
  [[nodiscard]] const std::string& path_of(Index record) const { return paths_[records_.at(record).file]; }
  /// A record's file, which lasts until the next call, and its place there.
  [[nodiscard]] std::pair<const NetcdfReader&, Index> open(Index record) const;

 private:
  struct Record {
    std::size_t file = 0;
    Index place = 0;
  };

  app::Words paths_;
  NetcdfReader first_;
  std::optional<NetcdfReader> grid_;
  std::string time_dimension_;
  std::optional<TimeUnits> time_units_;
  std::vector<double> times_{0.0};
  std::vector<Record> records_{{}};
  mutable std::list<NetcdfReader> open_;  ///< The newest first.
};

/// How the points along an axis of the grid lie in a dimension of the files.
struct ModelAxis {
  std::string dimension;  ///< Empty if there is none.
  Index length = 1;       ///< Of the dimension.
  Index first = 0;        ///< The place of the grid's point 0.
  bool reversed = false;
};
using ModelAxes = std::array<ModelAxis, 3>;

class ModelVariable {
 public:
  /// Its values are converted to `units`, in which it is taken to be if it states none. With empty `units`
  /// they stand as they are. Throws InputError if it has other dimensions than the axes and the time.
  ModelVariable(std::shared_ptr<const ModelFiles> files, std::string name, ModelAxes axes,
                const std::string& units = "");

  /// Unpacked, in the order (z, y, x), with NaN for missing values. They repeat along an axis that it lacks.
  [[nodiscard]] std::vector<double> read(Index record, const Box& box) const;
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool varies_in_time() const { return timed_; }

 private:
  std::shared_ptr<const ModelFiles> files_;
  std::string name_;
  ModelAxes axes_;
  Conversion convert_;
  bool timed_ = false;
};

}  // namespace multigrain::multisplit
