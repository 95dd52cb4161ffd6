// The secret that a server and its clients share.
#pragma once

#include <array>
#include <string>

namespace multigrain::remote {

using Key = std::array<unsigned char, 32>;

/// The digest of a file of at least 256 random bits, as hexadecimal, base 64 or raw bytes. How a text was
/// saved makes no difference. Throws InputError if others can read or write the file, or the key is weak.
Key read_key(const std::string& path);

/// Makes such a file. Throws InputError if it exists.
void write_new_key(const std::string& path);

}  // namespace multigrain::remote
