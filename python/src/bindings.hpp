// The parts of multigrain._core, one for each source file. The package's Python files give them their public
// form.
#pragma once

#include <nanobind/nanobind.h>

namespace multigrain::python {

namespace nb = nanobind;

void bind_communicator(nb::module_& module);
void bind_drivers(nb::module_& module);

}  // namespace multigrain::python
