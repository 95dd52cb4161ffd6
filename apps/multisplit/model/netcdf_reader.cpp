#include "multisplit/model/netcdf_reader.hpp"

#include <fmt/format.h>
#include <netcdf.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "common/netcdf_layout.hpp"
#include "common/words.hpp"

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

  [[nodiscard]] double wrapped(double stored) const { return stored < 0 ? stored + wrap : stored; }
  [[nodiscard]] double decoded(double stored) const {
    stored = wrapped(stored);
    const bool valid =
        std::isfinite(stored) && std::find(missing.begin(), missing.end(), stored) == missing.end();
    return valid ? stored * scale + offset : NAN;
  }
};

NetcdfReader::NetcdfReader(std::string path) : path_(std::move(path)) {
  // The library would take a name such as "http://..." for an address, and fetch it.
  std::error_code error;
  const auto file = std::filesystem::canonical(path_, error);
  if (error) refuse("cannot read it: " + error.message());
  if (!std::filesystem::is_regular_file(file, error)) refuse("expected a NetCDF file");
  if (app::netcdf_layout(file) == app::NetcdfLayout::broken) refuse(app::broken_netcdf);
  const int status = nc_open(file.c_str(), NC_NOWRITE, &id_);
  if (status == NC_EHDFERR)
    refuse("cannot read it: the file is cut short or damaged, or another program is still writing it");
  check(status);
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

void NetcdfReader::unpack(const std::string& variable, std::vector<double>& values) const {
  const Encoding encoding = encoding_of(variable);
  for (double& value : values) value = encoding.decoded(value);
}

void NetcdfReader::scan(const std::string& variable, std::vector<Index> start, std::vector<Index> count,
                        const std::function<void(const std::vector<double>&)>& visit) const {
  if (std::accumulate(count.begin(), count.end(), 1.0, std::multiplies{}) <= 0x1p21) {
    visit(read(variable, start, count));
    return;
  }
  const auto slowest =
      std::find_if(count.begin(), count.end(), [](Index n) { return n > 1; }) - count.begin();
  const Index whole = count[slowest];
  count[slowest] = whole / 2;
  scan(variable, start, count, visit);
  start[slowest] += whole / 2;
  count[slowest] = whole - whole / 2;
  scan(variable, start, count, visit);
}

std::string NetcdfReader::check_range(const std::string& variable, const std::vector<Index>& start,
                                      const std::vector<Index>& count) const {
  const auto range = numbers(variable, "valid_range");
  const bool ranged = range.size() == 2;
  const auto low = ranged ? range : numbers(variable, "valid_min");
  const auto high = ranged ? range : numbers(variable, "valid_max");
  if (low.empty() && high.empty()) return "";
  const double least = low.empty() ? NAN : low.front(), most = high.empty() ? NAN : high.back();
  // A bound may have been rounded to single precision. One that is NaN excludes nothing.
  const auto outside = [](double value, double from, double to) {
    return value < from - FLT_EPSILON * std::abs(from) || value > to + FLT_EPSILON * std::abs(to) ? 1 : 0;
  };
  // Files bound either the stored numbers or the unpacked ones, and their types do not tell which.
  const Encoding encoding = encoding_of(variable);
  Index as_stored = 0, as_unpacked = 0;
  scan(variable, start, count, [&](const std::vector<double>& piece) {
    for (const double stored : piece) {
      const double value = encoding.decoded(stored);
      if (std::isnan(value)) continue;
      as_stored += outside(encoding.wrapped(stored), encoding.wrapped(least), encoding.wrapped(most));
      as_unpacked += outside(value, least, most);
    }
  });
  const Index excluded = std::min(as_stored, as_unpacked);
  if (excluded == 0) return "";
  const char* attribute = ranged         ? "valid_range"
                          : low.empty()  ? "valid_max"
                          : high.empty() ? "valid_min"
                                         : "valid_min and valid_max";
  return fmt::format(
      "{}: '{}' has {} {} outside its {}, read as data; mark gaps with _FillValue or missing_value", path_,
      app::printable(variable), excluded, excluded == 1 ? "value" : "values", attribute);
}

}  // namespace multigrain::multisplit
