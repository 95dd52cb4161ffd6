#pragma once

#include <string_view>

namespace multigrain::remote {

/// CUDA takes GPU code without its length, so this reads that from the header of a fat binary or a cubin, or
/// finds the 0 that ends PTX. Nothing else is parsed. Throws InputError if it exceeds `most_bytes`.
std::size_t code_size(const char* code, std::size_t most_bytes);

inline constexpr std::size_t most_code_bytes = std::size_t{1} << 31;

}  // namespace multigrain::remote
