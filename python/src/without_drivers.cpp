// For a build with MULTIGRAIN_APPS off, which needs none of the drivers' libraries.
#include <nanobind/stl/string.h>
#include <multigrain/core/error.hpp>
#include <multigrain/meter/cluster_file.hpp>

#include "bindings.hpp"

namespace multigrain {

meter::Site meter::read_cluster_file(const std::string& path) {
  throw InputError(path + ": this build reads no cluster file; install multigrain with MULTIGRAIN_APPS on");
}

void python::bind_drivers(nb::module_& module) {
  // Python asks this for the names that the module lacks.
  module.def("__getattr__", [](const std::string& name) {
    throw nb::attribute_error(
        ("this build has no " + name + "; install multigrain with MULTIGRAIN_APPS on").c_str());
  });
}

}  // namespace multigrain
