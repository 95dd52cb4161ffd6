#include "bindings.hpp"

namespace multigrain::python {

void bind_drivers(nb::module_& /*module*/) {}

}  // namespace multigrain::python
