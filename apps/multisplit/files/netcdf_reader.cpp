#include "multisplit/files/netcdf_reader.hpp"

#include <netcdf.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "common/words.hpp"

namespace multigrain::multisplit {

NetcdfReader::NetcdfReader(std::string path) : path_(std::move(path)) {
  // The library would take a name such as "http://..." for an address, and fetch it.
  std::error_code error;
  const auto file = std::filesystem::canonical(path_, error);
  if (error) refuse("cannot read it: " + error.message());
  if (!std::filesystem::is_regular_file(file, error)) refuse("expected a NetCDF file");
  check(nc_open(file.c_str(), NC_NOWRITE, &id_));
  try {
    check_length();
  } catch (...) {
    nc_close(id_);
    throw;
  }
}

NetcdfReader::~NetcdfReader() { nc_close(id_); }

void NetcdfReader::refuse(const std::string& reason) const { throw InputError(path_ + ": " + reason); }

void NetcdfReader::check(int status) const {
  if (status != NC_NOERR) refuse(std::string("cannot read it: ") + nc_strerror(status));
}

/// The library reads zeros beyond the end of a file in a classic format.
void NetcdfReader::check_length() const {
  int format = 0;
  check(nc_inq_format(id_, &format));
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return;
  double needed = 0;
  for (const std::string& variable : variables()) {
    nc_type type = NC_NAT;
    std::size_t element = 0;
    check(nc_inq_vartype(id_, id_of(variable), &type));
    check(nc_inq_type(id_, type, nullptr, &element));
    auto bytes = static_cast<double>(element);
    for (const Dimension& dimension : dimensions(variable)) bytes *= static_cast<double>(dimension.length);
    needed += bytes;
  }
  if (needed > static_cast<double>(std::filesystem::file_size(path_)))
    refuse("the file is cut short; copy or write it again");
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

void NetcdfReader::unpack(const std::string& variable, std::vector<double>& values) const {
  nc_type type = NC_NAT;
  check(nc_inq_vartype(id_, id_of(variable), &type));
  std::vector<double> missing = numbers(variable, "_FillValue");
  if (missing.empty() && type != NC_BYTE && type != NC_UBYTE)
    missing = {type == NC_SHORT ? NC_FILL_SHORT : type == NC_INT ? NC_FILL_INT : NC_FILL_DOUBLE};
  for (const double value : numbers(variable, "missing_value"))
    missing.push_back(type == NC_FLOAT ? static_cast<float>(value) : value);
  const auto scale = numbers(variable, "scale_factor");
  const auto offset = numbers(variable, "add_offset");
  const bool is_unsigned = app::lower(text(variable, "_Unsigned")) == "true";
  const double wrap = !is_unsigned ? 0 : type == NC_BYTE ? 0x1p8 : type == NC_SHORT ? 0x1p16 : 0x1p32;
  for (double& value : values) {
    if (!std::isfinite(value) || std::find(missing.begin(), missing.end(), value) != missing.end())
      value = NAN;
    if (value < 0) value += wrap;
    value = value * (scale.empty() ? 1 : scale[0]) + (offset.empty() ? 0 : offset[0]);
  }
}

}  // namespace multigrain::multisplit
