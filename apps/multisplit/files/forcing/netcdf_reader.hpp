#pragma once

#include <multigrain/core/portable.hpp>

#include <optional>
#include <string>
#include <vector>

namespace multigrain::multisplit {

/// What a case adds to a variable's own marks for gaps.
struct GapMarks {
  std::vector<double> codes;                             ///< As stored, or unpacked.
  std::optional<std::pair<double, double>> valid_range;  ///< Of unpacked values. It replaces the file's.
};

/// A NetCDF file of any format, read by one rank. Failures throw InputError, naming the file.
class NetcdfReader {
 public:
  struct Dimension {
    std::string name;
    Index length = 0;
  };

  explicit NetcdfReader(std::string path);
  NetcdfReader(const NetcdfReader&) = delete;
  NetcdfReader& operator=(const NetcdfReader&) = delete;
  virtual ~NetcdfReader();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::vector<std::string> variables() const;
  [[nodiscard]] bool has(const std::string& variable) const;
  /// The last varies fastest.
  [[nodiscard]] virtual std::vector<Dimension> dimensions(const std::string& variable) const;

  // An empty name of a variable stands for the file. An absent attribute is empty.
  [[nodiscard]] std::string text(const std::string& variable, const std::string& attribute) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& variable, const std::string& attribute) const;
  /// Its attribute `units`, also where a program misspells that.
  [[nodiscard]] std::string units(const std::string& variable) const;

  /// A block as it is stored.
  [[nodiscard]] virtual std::vector<double> read(const std::string& variable, const std::vector<Index>& start,
                                                 const std::vector<Index>& count) const;
  [[nodiscard]] std::vector<double> read(const std::string& variable) const;
  /// Whole and unpacked. CF allows no gaps in a coordinate, so its valid range marks none.
  [[nodiscard]] std::vector<double> read_coordinate(const std::string& variable) const;
  /// Applies scale_factor and add_offset, and turns fill values, missing values and those outside the valid
  /// range into NaN.
  void unpack(const std::string& variable, std::vector<double>& values, const GapMarks& marks = {}) const;

  [[noreturn]] void refuse(const std::string& reason) const;

 protected:
  static constexpr struct InMemory {
  } in_memory{};
  /// An empty dataset, which `name` stands for in messages.
  NetcdfReader(std::string name, InMemory /*tag*/);
  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] int id_of(const std::string& variable) const;
  void check(int status) const;

 private:
  struct Encoding;
  [[nodiscard]] Encoding encoding_of(const std::string& variable) const;
  void read_valid_range(const std::string& variable, Encoding& encoding) const;

  std::string path_;
  int id_ = -1;
};

}  // namespace multigrain::multisplit
