// The one-line files through which Linux shows its sensors.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace multigrain::meter {

namespace fs = std::filesystem;

/// The whole number that the file opens with. Throws Error.
std::uint64_t read_count(const fs::path& file);

/// The same, or NaN.
double number_if_any(const fs::path& file);

/// Empty if the file cannot be read.
std::string first_line(const fs::path& file);

/// The entries of a folder whose names begin with `prefix`, in order; none if it cannot be read.
std::vector<fs::path> entries(const fs::path& folder, const std::string& prefix);

}  // namespace multigrain::meter
