#pragma once

#include <cstdint>
#include <string>

namespace multigrain::app {

/// A whole file of at most 256 MiB. Throws InputError, naming the file.
std::string read_bytes(const std::string& path);

/// The same as UTF-8 with "\n" line ends and no byte-order mark. It may have been saved as UTF-8, UTF-16 or
/// Windows-1252, with any line ends.
std::string read_text(const std::string& path);

/// A hash of the contents of all files that these two have read in this process.
std::uint64_t fingerprint_of_inputs();

}  // namespace multigrain::app
