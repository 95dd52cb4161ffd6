#pragma once

#include "common/run/driver.hpp"

namespace multigrain::jacobi {

/// mg-jacobi: its help, its own flags and its driver.
app::Program make_program();

}  // namespace multigrain::jacobi
