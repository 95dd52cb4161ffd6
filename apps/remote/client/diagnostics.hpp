// How the client speaks. Many programs ignore CUDA's statuses, so what would leave them with a wrong result
// ends them.
#pragma once

#include <string>

namespace multigrain::remote {

/// Writes a line to the standard error, unless it has been written before.
void tell(const std::string& text);

[[noreturn]] void end_program(const std::string& why, int status);

/// Names what cannot be done on a remote GPU. Returns only if the user has asked for errors instead.
void refuse(const std::string& what, const std::string& remedy = "");

}  // namespace multigrain::remote
