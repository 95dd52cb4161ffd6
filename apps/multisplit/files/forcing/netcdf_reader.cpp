#include "multisplit/files/forcing/netcdf_reader.hpp"

#include <fmt/format.h>
#include <netcdf.h>
#include <multigrain/core/error.hpp>
#include <multigrain/io/soundness.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <utility>

#include "common/input/input_files.hpp"
#include "common/text/words.hpp"

namespace multigrain::multisplit {
namespace {

/// What the library leaves in values that were never written. Bytes have none, since all their values are in
/// use.
std::vector<double> default_fill(nc_type type) {
  const std::pair<nc_type, double> fills[] = {{NC_SHORT, NC_FILL_SHORT},
                                              {NC_USHORT, NC_FILL_USHORT},
                                              {NC_INT, NC_FILL_INT},
                                              {NC_UINT, NC_FILL_UINT},
                                              {NC_INT64, static_cast<double>(NC_FILL_INT64)},
                                              {NC_UINT64, static_cast<double>(NC_FILL_UINT64)},
                                              {NC_FLOAT, NC_FILL_FLOAT},
                                              {NC_DOUBLE, NC_FILL_DOUBLE}};
  for (const auto& [listed, fill] : fills)
    if (listed == type) return {fill};
  return {};
}

bool is_real_type(nc_type type) { return type == NC_FLOAT || type == NC_DOUBLE; }

}  // namespace

/// How a variable's stored numbers stand for values, by section 2.5.1 of the CF conventions.
struct NetcdfReader::Encoding {
  double wrap = 0;  ///< Added to a negative number, where a signed type holds unsigned ones.
  double scale = 1, offset = 0;
  std::vector<double> missing;
  double least = -HUGE_VAL, most = HUGE_VAL;  ///< Of the stored numbers.
  /// The range is not of the stored type, as CF asks, and so may be meant for the unpacked values.
  bool range_may_be_unpacked = false;

  [[nodiscard]] double wrapped(double stored) const { return stored < 0 ? stored + wrap : stored; }
  /// A bound may have been rounded to single precision.
  [[nodiscard]] static bool outside(double value, double from, double to) {
    return value < from - FLT_EPSILON * std::abs(from) || value > to + FLT_EPSILON * std::abs(to);
  }
  [[nodiscard]] double decoded(double stored) const {
    stored = wrapped(stored);
    const double value = stored * scale + offset;
    const bool marked =
        !std::isfinite(stored) || std::find(missing.begin(), missing.end(), stored) != missing.end();
    const bool invalid = outside(stored, wrapped(least), wrapped(most)) &&
                         (!range_may_be_unpacked || outside(value, least, most));
    return marked || invalid ? NAN : value;
  }
};

NetcdfReader::NetcdfReader(std::string path) : path_(std::move(path)) {
  // The library would take a name such as "http://..." for an address, and fetch it.
  std::error_code error;
  const auto file = std::filesystem::canonical(path_, error);
  if (error) refuse(app::cannot_read(error.message()));
  if (!std::filesystem::is_regular_file(file, error)) refuse("expected a NetCDF file");
  if (io::soundness_of(file) == io::Soundness::broken) refuse(io::broken_file);
  const int status = nc_open(file.c_str(), NC_NOWRITE, &id_);
  if (status == NC_EHDFERR)
    refuse("cannot read it: the file is cut short or damaged, or another program is still writing it");
  check(status);
}

NetcdfReader::NetcdfReader(std::string name, InMemory /*tag*/) : path_(std::move(name)) {
  check(nc_create(path_.c_str(), NC_DISKLESS | NC_CLOBBER, &id_));
}

NetcdfReader::~NetcdfReader() { nc_close(id_); }

void NetcdfReader::refuse(const std::string& reason) const { throw InputError(path_ + ": " + reason); }

void NetcdfReader::check(int status) const {
  if (status != NC_NOERR) refuse(std::string("cannot read it: ") + nc_strerror(status));
}

std::vector<std::string> NetcdfReader::variables() const {
  int count = 0;
  check(nc_inq_nvars(id_, &count));
  std::vector<std::string> names;
  for (int id = 0; id < count; ++id) {
    char name[NC_MAX_NAME + 1];
    check(nc_inq_varname(id_, id, name));
    names.emplace_back(name);
  }
  return names;
}

bool NetcdfReader::has(const std::string& variable) const {
  int id = 0;
  return nc_inq_varid(id_, variable.c_str(), &id) == NC_NOERR;
}

int NetcdfReader::id_of(const std::string& variable) const {
  int id = NC_GLOBAL;
  if (!variable.empty() && nc_inq_varid(id_, variable.c_str(), &id) != NC_NOERR)
    refuse("it has no variable '" + app::printable(variable) + "'; " + app::suggest(variable, variables()));
  return id;
}

std::vector<NetcdfReader::Dimension> NetcdfReader::dimensions(const std::string& variable) const {
  int count = 0;
  check(nc_inq_varndims(id_, id_of(variable), &count));
  std::vector<int> ids(count + 1);
  check(nc_inq_vardimid(id_, id_of(variable), ids.data()));
  std::vector<Dimension> found;
  for (int n = 0; n < count; ++n) {
    char name[NC_MAX_NAME + 1];
    std::size_t length = 0;
    check(nc_inq_dim(id_, ids[n], name, &length));
    found.push_back({name, static_cast<Index>(length)});
  }
  return found;
}

std::string NetcdfReader::text(const std::string& variable, const std::string& attribute) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  if (nc_inq_att(id_, id_of(variable), attribute.c_str(), &type, &length) != NC_NOERR) return "";
  std::string value;
  if (type == NC_CHAR) {
    value.resize(length);
    check(nc_get_att_text(id_, id_of(variable), attribute.c_str(), value.data()));
    std::erase(value, '\0');
  } else if (type == NC_STRING && length == 1) {
    char* held = nullptr;
    check(nc_get_att_string(id_, id_of(variable), attribute.c_str(), &held));
    if (held != nullptr) value = held;
    nc_free_string(1, &held);
  }
  return value;
}

std::string NetcdfReader::units(const std::string& variable) const {
  for (const char* attribute : {"units", "Units", "UNITS", "unit"})
    if (std::string found = text(variable, attribute); !found.empty()) return found;
  return "";
}

std::vector<double> NetcdfReader::numbers(const std::string& variable, const std::string& attribute) const {
  std::size_t length = 0;
  if (nc_inq_attlen(id_, id_of(variable), attribute.c_str(), &length) != NC_NOERR) return {};
  if (const auto number = app::to_number(text(variable, attribute))) return {*number};
  std::vector<double> values(length);
  if (nc_get_att_double(id_, id_of(variable), attribute.c_str(), values.data()) != NC_NOERR) return {};
  return values;
}

std::vector<double> NetcdfReader::read(const std::string& variable, const std::vector<Index>& start,
                                       const std::vector<Index>& count) const {
  if (dimensions(variable).size() != count.size())
    refuse("the variable '" + app::printable(variable) + "' has other dimensions than expected");
  const std::vector<std::size_t> first(start.begin(), start.end()), sizes(count.begin(), count.end());
  std::vector<double> values(std::accumulate(count.begin(), count.end(), Index{1}, std::multiplies{}));
  if (!values.empty())
    check(nc_get_vara_double(id_, id_of(variable), first.data(), sizes.data(), values.data()));
  return values;
}

std::vector<double> NetcdfReader::read(const std::string& variable) const {
  std::vector<Index> count;
  for (const Dimension& dimension : dimensions(variable)) count.push_back(dimension.length);
  return read(variable, std::vector<Index>(count.size()), count);
}

std::vector<double> NetcdfReader::read_coordinate(const std::string& variable) const {
  double count = 1;
  for (const Dimension& dimension : dimensions(variable)) count *= static_cast<double>(dimension.length);
  if (count > 1e8)
    refuse(fmt::format("'{}' has over 100000000 points; thin it out", app::printable(variable)));
  std::vector<double> values = read(variable);
  unpack(variable, values, {.valid_range = {{-HUGE_VAL, HUGE_VAL}}});
  return values;
}

NetcdfReader::Encoding NetcdfReader::encoding_of(const std::string& variable) const {
  nc_type type = NC_NAT;
  check(nc_inq_vartype(id_, id_of(variable), &type));
  nc_type mark_type = NC_NAT;
  nc_inq_atttype(id_, id_of(variable), "missing_value", &mark_type);
  const auto number_or = [&](const char* attribute, double absent) {
    const auto given = numbers(variable, attribute);
    return given.empty() ? absent : given[0];
  };
  Encoding encoding{.scale = number_or("scale_factor", 1), .offset = number_or("add_offset", 0)};
  if (app::lower(text(variable, "_Unsigned")) == "true" && !is_real_type(type))
    encoding.wrap = type == NC_BYTE ? 0x1p8 : type == NC_SHORT ? 0x1p16 : 0x1p32;
  const auto as_stored = [&](double value) {
    return type == NC_FLOAT && std::abs(value) <= FLT_MAX ? static_cast<float>(value)
                                                          : encoding.wrapped(value);
  };

  std::vector<double> marks = numbers(variable, "_FillValue");
  if (marks.empty()) marks = default_fill(type);
  for (const double mark : numbers(variable, "missing_value")) {
    marks.push_back(mark);
    // 1e20 in single precision, on doubles that hold 1e20 itself.
    if (type == NC_DOUBLE && mark_type == NC_FLOAT)
      marks.push_back(app::to_number(fmt::format("{}", static_cast<float>(mark))).value_or(mark));
  }
  for (const double mark : marks) encoding.missing.push_back(as_stored(mark));
  return encoding;
}

void NetcdfReader::read_valid_range(const std::string& variable, Encoding& encoding) const {
  nc_type type = NC_NAT;
  check(nc_inq_vartype(id_, id_of(variable), &type));
  for (const std::string attribute : {"valid_min", "valid_max", "valid_range"}) {
    const std::vector<double> bounds = numbers(variable, attribute);
    if (bounds.size() != (attribute == "valid_range" ? 2 : 1)) continue;
    if (attribute != "valid_max") encoding.least = bounds.front();
    if (attribute != "valid_min") encoding.most = bounds.back();
    nc_type bounds_type = NC_NAT;
    check(nc_inq_atttype(id_, id_of(variable), attribute.c_str(), &bounds_type));
    encoding.range_may_be_unpacked =
        encoding.range_may_be_unpacked || bounds_type != type || is_real_type(type);
  }
}

void NetcdfReader::unpack(const std::string& variable, std::vector<double>& values,
                          const GapMarks& marks) const {
  Encoding encoding = encoding_of(variable);
  if (!marks.valid_range) read_valid_range(variable, encoding);
  const auto [least, most] = marks.valid_range.value_or(std::pair{-HUGE_VAL, HUGE_VAL});
  for (double& value : values) {
    const double stored = std::exchange(value, encoding.decoded(value));
    const auto is_code = [&](double code) {
      return !Encoding::outside(stored, code, code) || !Encoding::outside(value, code, code);
    };
    if (Encoding::outside(value, least, most) || std::any_of(marks.codes.begin(), marks.codes.end(), is_code))
      value = NAN;
  }
}

}  // namespace multigrain::multisplit
