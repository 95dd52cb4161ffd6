#include "linpack/cli/listing.hpp"

#include <multigrain/core/error.hpp>

#include <cstdio>
#include <filesystem>

#include "common/output/output_file.hpp"

namespace multigrain::linpack {

Listing::Listing(const HplInput& input, const app::Flags& flags)
    : destination_(input.destination),
      path_(input.output_file),
      output_is_taken_(flags.json == standard_output || flags.trace == standard_output) {}

void Listing::show() {
  std::error_code unknown;
  try {
    if (destination_ == Destination::standard_error) {
      std::fputs(std::exchange(text_, "").c_str(), stderr);
    } else if (destination_ == Destination::standard_output && !output_is_taken_) {
      app::write_file(std::string(standard_output), text_);
      text_.clear();
    } else if (destination_ == Destination::file && path_ != standard_output &&
               !std::filesystem::is_other(path_, unknown)) {
      app::write_file(path_, text_);
    }
  } catch (const Error&) {
    return;  // The text is kept, and the last attempt reports its failure.
  }
}

std::string Listing::take_printed() {
  return destination_ == Destination::standard_output ? std::exchange(text_, "") : "";
}

void Listing::finish(app::Outputs& outputs) {
  if (destination_ == Destination::file)
    outputs.write(path_, text_);
  else if (destination_ == Destination::standard_error)
    show();
}

}  // namespace multigrain::linpack
