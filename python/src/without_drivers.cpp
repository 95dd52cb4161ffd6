// For a build with MULTIGRAIN_APPS off, which needs none of the drivers' libraries.
#include "bindings.hpp"

namespace multigrain::python {

void bind_drivers(nb::module_& /*module*/) {}

}  // namespace multigrain::python
