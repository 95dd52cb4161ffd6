// The grammar is that of the "CDF-5 File Format Specification" of PnetCDF.
#include "common/netcdf_layout.hpp"

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

namespace multigrain::app {
namespace {

/// Lengths are doubles, so that damaged ones cannot overflow. After the first flaw, every number reads as 0.
class HeaderWalk {
 public:
  HeaderWalk(std::istream& file, double file_bytes) : file_(file), file_bytes_(file_bytes) {}

  bool is_whole() {
    const double records = number(8);
    for (double left = list_length(); left > 0 && file_; --left) {
      skip_name();
      dimensions_.push_back(number(8));
    }
    skip_attributes();
    for (double left = list_length(); left > 0 && file_; --left) check_variable(records);
    return static_cast<bool>(file_);
  }

 private:
  void demand(bool holds) {
    if (!holds) file_.setstate(std::ios::failbit);
  }

  double number(int bytes) {
    double value = 0;
    for (int n = 0; n < bytes; ++n) value = 256 * value + file_.get();
    return file_ ? value : 0;
  }

  double list_length() {
    number(4);  // its tag
    return number(8);
  }

  void skip_padded(double bytes) {
    demand(static_cast<double>(file_.tellg()) + bytes <= file_bytes_);
    if (file_) file_.seekg(static_cast<std::streamoff>(4 * std::ceil(bytes / 4)), std::ios::cur);
  }

  void skip_name() {
    constexpr double longest = 256;
    const double length = number(8);
    demand(length > 0 && length <= longest);
    skip_padded(length);
  }

  double element_bytes() {
    constexpr std::array by_type{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const auto type = static_cast<std::size_t>(number(4));
    demand(type > 0 && type < by_type.size());
    return file_ ? by_type.at(type) : 0;
  }

  void skip_attributes() {
    for (double left = list_length(); left > 0 && file_; --left) {
      skip_name();
      const double bytes = element_bytes();
      skip_padded(bytes * number(8));
    }
  }

  /// Records are interleaved, so for a variable that has them this is only the least that it must span.
  void check_variable(double records) {
    skip_name();
    double elements = 1;
    for (double left = number(8); left > 0 && file_; --left) {
      const double id = number(8);
      demand(id < static_cast<double>(dimensions_.size()));
      const double length = file_ ? dimensions_[static_cast<std::size_t>(id)] : 0;
      elements *= length > 0 ? length : records;
    }
    skip_attributes();
    const double bytes = elements * element_bytes();
    number(8);  // its size, which follows from the rest
    const double start = number(8);
    demand(bytes == 0 || start + bytes <= file_bytes_);
  }

  std::istream& file_;
  double file_bytes_;
  std::vector<double> dimensions_;
};

}  // namespace

NetcdfLayout netcdf_layout(const std::string& path) {
  std::error_code no_ordinary_file;
  const auto bytes = static_cast<double>(std::filesystem::file_size(path, no_ordinary_file));
  if (no_ordinary_file) return NetcdfLayout::other_format;
  std::ifstream file(path, std::ios::binary);
  if (!file) return NetcdfLayout::other_format;
  for (const int expected : {int{'C'}, int{'D'}, int{'F'}, 5})
    if (file.get() != expected) return file ? NetcdfLayout::other_format : NetcdfLayout::broken;
  return HeaderWalk(file, bytes).is_whole() ? NetcdfLayout::whole : NetcdfLayout::broken;
}

}  // namespace multigrain::app
