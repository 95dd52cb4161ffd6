// The result table of a series, which appears run by run, since a series may take days.
#pragma once

#include "common/cli/flags.hpp"
#include "common/output/outputs.hpp"
#include "linpack/files/hpl_input.hpp"

namespace multigrain::linpack {

/// For rank 0.
class Listing {
 public:
  Listing(const HplInput& input, const app::Flags& flags);

  void add(const std::string& text) { text_ += text; }
  /// Writes what has been added, as far as that can be done now.
  void show();
  /// Takes what is left to be printed with the run's other results.
  std::string take_printed();
  /// Writes what is left to a destination of its own.
  void finish(app::Outputs& outputs);

 private:
  Destination destination_;
  std::string path_;
  bool output_is_taken_;  ///< By the record or the power trace.
  std::string text_;      ///< All of a file, or what a stream has not had yet.
};

}  // namespace multigrain::linpack
