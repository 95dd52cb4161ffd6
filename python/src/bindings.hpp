// The parts of multigrain._core, one for each source file. The package's Python files give them their public
// form.
#pragma once

#include <nanobind/nanobind.h>

namespace multigrain::python {

namespace nb = nanobind;

void bind_array(nb::module_& module);
void bind_communicator(nb::module_& module);
void bind_unlocked(nb::module_& module);
void bind_grid(nb::module_& module);
void bind_exchange(nb::module_& module);
void bind_random(nb::module_& module);
void bind_meter(nb::module_& module);
void bind_drivers(nb::module_& module);

}  // namespace multigrain::python
