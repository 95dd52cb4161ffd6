#pragma once

namespace multigrain::halo {

/// How often this program has called operator new.
long allocations();

}  // namespace multigrain::halo
