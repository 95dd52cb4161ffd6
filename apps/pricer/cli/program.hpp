#pragma once

#include "common/run/driver.hpp"

namespace multigrain::pricer {

/// mg-pricer: its help, its own flags and its driver.
app::Program make_program();

}  // namespace multigrain::pricer
