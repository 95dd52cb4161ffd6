#pragma once

#include "common/run/driver.hpp"

namespace multigrain::multisplit {

/// mg-multisplit: its help, its own flags and its driver.
app::Program make_program();

}  // namespace multigrain::multisplit
