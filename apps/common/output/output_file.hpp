#pragma once

#include <multigrain/core/output_file.hpp>

#include <string>
#include <string_view>

namespace multigrain::app {

/// To a file or to standard_output. A reader of a pipe that has gone, as `head` does, is no failure.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace multigrain::app
