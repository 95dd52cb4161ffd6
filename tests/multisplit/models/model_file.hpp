// Small files in the forms that ocean models write.
#pragma once

#include <netcdf.h>

#include <numbers>

#include "../case_folder.hpp"

namespace multigrain::multisplit {

inline constexpr double metres_in_a_degree = 6'371'000 * std::numbers::pi / 180;

struct ModelFile {
  /// Gets the indices from the fastest dimension on: i, j, and then the level or the record.
  using Values = std::function<double(int, int, int, int)>;
  using Texts = std::map<std::string, std::string>;
  struct Variable {
    app::Words dimensions;
    Values values;
    Texts texts;
    double scale = 0;  ///< If given, it is packed into shorts.
  };

  std::map<std::string, int> dimensions;
  std::map<std::string, Variable> variables;
  Texts texts;
  std::map<std::string, std::vector<double>> numbers;

  static Values constant(double value) {
    return [value](int, int, int, int) { return value; };
  }
  void list(const std::string& name, const std::string& dimension, const std::vector<double>& values,
            Texts attributes = {}) {
    dimensions[dimension] = static_cast<int>(values.size());
    variables[name] = {
        {dimension}, [values](int n, int, int, int) { return values.at(n); }, std::move(attributes)};
  }
  /// Moves variables to a file of their own.
  ModelFile split_off(const app::Words& names) {
    ModelFile other{dimensions};
    for (const std::string& name : names) other.variables.insert(variables.extract(name));
    return other;
  }

  void write(const std::string& path) const {
    int file = 0;
    ASSERT_EQ(nc_create(path.c_str(), NC_NETCDF4, &file), NC_NOERR);
    std::map<std::string, int> ids;
    for (const auto& [name, length] : dimensions) nc_def_dim(file, name.c_str(), length, &ids[name]);
    for (const auto& [key, text] : texts)
      nc_put_att_text(file, NC_GLOBAL, key.c_str(), text.size(), text.data());
    for (const auto& [key, all] : numbers)
      nc_put_att_double(file, NC_GLOBAL, key.c_str(), NC_DOUBLE, all.size(), all.data());
    for (const auto& [name, variable] : variables) {
      std::vector<int> along;
      std::array<int, 4> counts{1, 1, 1, 1};
      for (const std::string& dimension : variable.dimensions) {
        along.push_back(ids.at(dimension));
        counts.at(variable.dimensions.size() - along.size()) = dimensions.at(dimension);
      }
      int id = 0;
      nc_def_var(file, name.c_str(), variable.scale != 0 ? NC_SHORT : NC_DOUBLE,
                 static_cast<int>(along.size()), along.data(), &id);
      for (const auto& [key, text] : variable.texts)
        nc_put_att_text(file, id, key.c_str(), text.size(), text.data());
      if (variable.scale != 0) nc_put_att_double(file, id, "scale_factor", NC_DOUBLE, 1, &variable.scale);
      std::vector<double> values;
      for (int n = 0; n < counts[0] * counts[1] * counts[2] * counts[3]; ++n) {
        const int plane = counts[0] * counts[1];
        const double value = variable.values(n % counts[0], n % plane / counts[0], n / plane % counts[2],
                                             n / plane / counts[2]);
        values.push_back(variable.scale != 0 ? std::round(value / variable.scale) : value);
      }
      ASSERT_EQ(nc_put_var_double(file, id, values.data()), NC_NOERR) << name;
    }
    ASSERT_EQ(nc_close(file), NC_NOERR);
  }
};

/// A channel along the equator, of 24 x 3 cells of 1 km between two rows of land, and 20 m deep. Its four
/// levels move at 0.1, 0.2, 0.3 and 0.4 m/s from the bed up at first, and three times as fast 4 hours later.
/// `shift` cuts u and v to as many points as rho: 1 keeps the face after each point, -1 the one before it.
inline ModelFile roms_channel(int shift = 0) {
  ModelFile file{{{"xi_rho", 26},
                  {"eta_rho", 5},
                  {"xi_u", shift == 0 ? 25 : 26},
                  {"eta_u", 5},
                  {"xi_v", 26},
                  {"eta_v", shift == 0 ? 4 : 5},
                  {"s_rho", 4}}};
  const app::Words rho{"eta_rho", "xi_rho"};
  const int behind = shift < 0 ? 1 : 0;
  const auto is_water = [](int j) { return j > 0 && j < 4; };
  file.list("ocean_time", "ocean_time", {86400, 100800},
            {{"units", "seconds since 2020-02-28"}, {"calendar", "noleap"}});
  file.list("s_w", "s_w", {-1, -0.75, -0.5, -0.25, 0});
  file.list("Cs_w", "s_w", {-1, -0.6, -0.3, -0.1, 0});
  file.variables.insert(
      {{"Vtransform", {{}, file.constant(2)}},
       {"hc", {{}, file.constant(5)}},
       {"h", {rho, file.constant(20), {{"units", "meter"}}}},
       {"pm", {rho, file.constant(1e-3)}},
       {"pn", {rho, file.constant(1e-3)}},
       {"lon_rho", {rho, [](int i, int, int, int) { return 1000 * i / metres_in_a_degree; }}},
       {"lat_rho", {rho, [](int, int j, int, int) { return 1000 * (j - 2) / metres_in_a_degree; }}},
       {"lon_u",
        {{"eta_u", "xi_u"},
         [=](int i, int, int, int) { return 1000 * (i + 0.5 - behind) / metres_in_a_degree; }}},
       {"mask_rho", {rho, [=](int, int j, int, int) { return is_water(j); }}},
       {"mask_v",
        {{"eta_v", "xi_v"},
         [=](int, int j, int, int) { return is_water(j - behind) && is_water(j + 1 - behind); }}},
       {"zeta",
        {{"ocean_time", "eta_rho", "xi_rho"}, [=](int, int j, int, int) { return is_water(j) ? 0 : NAN; }}},
       {"u",
        {{"ocean_time", "s_rho", "eta_u", "xi_u"},
         [](int, int, int k, int n) { return 0.1 * (k + 1) * (1 + 2 * n); },
         {{"units", "meter second-1"}}}},
       // As in a packed file, whose fill values have become numbers.
       {"v", {{"ocean_time", "s_rho", "eta_v", "xi_v"}, [=](int, int j, int, int) {
                return is_water(j - behind) && is_water(j + 1 - behind) ? 0 : 0.7;
              }}}});
  return file;
}

/// A puff 6 km from longitude 0, where `level` holds, in the flow of "his.nc".
inline std::string puff_in_model(const std::string& flow = "file = 'his.nc'",
                                 const std::string& level = "z > -2") {
  return "flow = { " + flow + " }\nsolver = { rtol = 1e-3 }\nspecies = [{ name = 'A', initial = '(" + level +
         ") * exp(-((x * 111.195 - 6) / 2)^2)' }]\n";
}

/// With NaN for fill values.
inline std::vector<double> values_of(const std::string& path, const std::string& variable) {
  return NetcdfReader(path).read_coordinate(variable);
}

}  // namespace multigrain::multisplit
