// The grammar is that of the "CDF-5 File Format Specification" of PnetCDF. CDF-1 and CDF-2 differ
// from it in the widths of their numbers.
#include <multigrain/core/error.hpp>
#include <multigrain/io/soundness.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

namespace multigrain::io {
namespace {

/// Lengths are doubles, so that damaged ones cannot overflow. After the first flaw, every number reads as 0.
class HeaderWalk {
 public:
  HeaderWalk(std::istream& file, double file_bytes, int version)
      : file_(file),
        file_bytes_(file_bytes),
        count_bytes_(version == 5 ? 8 : 4),
        offset_bytes_(version == 1 ? 4 : 8) {}

  bool is_whole() {
    records_ = count();
    for (double left = list_length(); left > 0 && file_; --left) {
      skip_name();
      dimensions_.push_back(count());
    }
    skip_attributes();
    for (double left = list_length(); left > 0 && file_; --left) check_variable();
    if (records_ > 0) demand(end_of_first_record_ + (records_ - 1) * record_bytes() <= file_bytes_);
    return static_cast<bool>(file_);
  }

  /// After is_whole().
  [[nodiscard]] Records records() const {
    return {static_cast<Index>(records_), static_cast<Index>(start_of_records_),
            static_cast<Index>(record_bytes())};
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

  double count() { return number(count_bytes_); }

  double list_length() {
    number(4);  // its tag
    return count();
  }

  static double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

  void skip_padded(double bytes) {
    demand(static_cast<double>(file_.tellg()) + bytes <= file_bytes_);
    if (file_) file_.seekg(static_cast<std::streamoff>(padded(bytes)), std::ios::cur);
  }

  void skip_name() {
    constexpr double longest = 256;
    const double length = count();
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
      skip_padded(bytes * count());
    }
  }

  void check_variable() {
    skip_name();
    double elements = 1;
    bool has_records = false;
    for (double left = count(); left > 0 && file_; --left) {
      const double id = count();
      demand(id < static_cast<double>(dimensions_.size()));
      const double length = file_ ? dimensions_[static_cast<std::size_t>(id)] : 0;
      has_records = has_records || length == 0;
      elements *= std::max(length, 1.0);
    }
    skip_attributes();
    const double bytes = elements * element_bytes();
    count();  // its size, which follows from the rest
    const double end = number(offset_bytes_) + bytes;
    if (has_records) {
      if (record_parts_.empty()) start_of_records_ = end - bytes;
      record_parts_.push_back(bytes);
      end_of_first_record_ = std::max(end_of_first_record_, end);
    } else {
      demand(end <= file_bytes_);
    }
  }

  /// A record holds a part of each variable that has records. A lone part is not padded.
  [[nodiscard]] double record_bytes() const {
    if (record_parts_.size() == 1) return record_parts_[0];
    double bytes = 0;
    for (const double part : record_parts_) bytes += padded(part);
    return bytes;
  }

  std::istream& file_;
  double file_bytes_;
  int count_bytes_, offset_bytes_;
  std::vector<double> dimensions_;
  std::vector<double> record_parts_;
  double records_ = 0, start_of_records_ = 0, end_of_first_record_ = 0;
};

}  // namespace

Soundness soundness_of(const std::string& path) {
  std::error_code no_ordinary_file;
  const auto bytes = static_cast<double>(std::filesystem::file_size(path, no_ordinary_file));
  if (no_ordinary_file) return Soundness::other_format;
  std::ifstream file(path, std::ios::binary);
  if (!file) return Soundness::other_format;
  for (const int expected : {int{'C'}, int{'D'}, int{'F'}})
    if (file.get() != expected) return file ? Soundness::other_format : Soundness::broken;
  const int version = file.get();
  if (!file) return Soundness::broken;
  if (version != 1 && version != 2 && version != 5) return Soundness::other_format;
  return HeaderWalk(file, bytes, version).is_whole() ? Soundness::whole : Soundness::broken;
}

Records records_of(const std::string& path) {
  std::error_code ignored;
  std::ifstream file(path, std::ios::binary);
  std::string format(4, '\0');
  file.read(format.data(), std::ssize(format));
  HeaderWalk walk(file, static_cast<double>(std::filesystem::file_size(path, ignored)), 5);
  if (file && format != "CDF\5") throw Error(path + ": it is no longer in the format CDF-5");
  if (!walk.is_whole()) throw Error(path + ": " + broken_file);
  return walk.records();
}

}  // namespace multigrain::io
