// What the bytes of a file in a classic NetCDF format (CDF-1, CDF-2 or CDF-5) tell, without a library.
#pragma once

#include <multigrain/core/portable.hpp>

#include <string>

namespace multigrain::io {

enum class Soundness { whole, broken, other_format };

inline constexpr const char* broken_file =
    "the file is cut short or damaged; use another copy, or an earlier one";

/// Whether it holds all that its header promises. The NetCDF libraries read past the end of a file, and
/// allocate whatever length a damaged header gives.
Soundness soundness_of(const std::string& path);

struct Records {
  Index count = 0;
  Index start = 0;  ///< Of the first, in bytes.
  Index bytes_each = 0;
};

/// Of a whole file in the format CDF-5. Throws Error for any other.
Records records_of(const std::string& path);

}  // namespace multigrain::io
