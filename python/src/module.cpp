#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>

#include "bindings.hpp"

namespace multigrain::python {
namespace {

void raise_as(const char* type, const Error& error) {
  // A message may quote a file that is not UTF-8.
  const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
  PyErr_SetObject(nb::module_::import_("multigrain.errors").attr(type).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const MpiError& error) {
    raise_as("MpiError", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace
}  // namespace multigrain::python

NB_MODULE(_core, module) {
  using namespace multigrain::python;
  // Objects that are still in use when the interpreter ends are no fault of the user's.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.def("version", [] { return MULTIGRAIN_VERSION; });
  module.def("has_cuda", [] { return multigrain::gpu::built; });
  bind_array(module);
  bind_communicator(module);
  bind_unlocked(module);
  bind_grid(module);
  bind_exchange(module);
  bind_random(module);
  bind_meter(module);
  bind_drivers(module);
}
