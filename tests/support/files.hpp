// Looks at what a program has written.
#pragma once

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "support/process.hpp"

namespace multigrain::test {

/// Sorted.
inline std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

/// All values of a variable, by NetCDF's own ncdump, which shares no code with the writer.
inline std::vector<double> read_variable(const std::string& path, const std::string& name) {
  const std::string text = run({"ncdump", "-p", "9,17", "-v", name, path}).out;
  std::istringstream data(text.substr(text.find('=', text.find("data:")) + 1));
  std::vector<double> values;
  char comma = 0;
  for (double value = 0; data >> value >> comma;) values.push_back(value);
  return values;
}

}  // namespace multigrain::test
