#include "array.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <multigrain/core/error.hpp>

#include <optional>
#include <string>
#include <vector>

namespace multigrain::python {
namespace {

/// As NumPy writes it, or "" for a type that NumPy lacks.
std::string type_name(const nb::dlpack::dtype& type) {
  using Code = nb::dlpack::dtype_code;
  const std::string bits = std::to_string(type.bits);
  if (type.lanes != 1 || type.bits % 8 != 0) return "";
  switch (static_cast<Code>(type.code)) {
    case Code::Bool:
      return "bool";
    case Code::Int:
      return "int" + bits;
    case Code::UInt:
      return "uint" + bits;
    case Code::Float:
      return "float" + bits;
    case Code::Complex:
      return "complex" + bits;
    default:
      return "";
  }
}

std::optional<Array> borrow_array(nb::handle source) {
  Array array;
  if (!nb::try_cast(source, array.memory, false) || type_name(array.memory.dtype()).empty()) return {};
  const int device = array.memory.device_type();
  if (!array.on_gpu() && device != nb::device::cpu::value && device != nb::device::cuda_host::value)
    return {};
  if (array.on_gpu() && gpu::count() == 0)
    throw DeviceError("the array is on a GPU, which multigrain cannot use: " + gpu::absence_reason());
  return array;
}

}  // namespace

void bind_array(nb::module_& module) {
  using namespace nb::literals;
  using Numbers = std::vector<std::int64_t>;
  nb::class_<Array>(module, "Array")
      .def_prop_ro("address", [](const Array& array) { return std::uintptr_t(array.memory.data()); })
      .def_prop_ro("dtype", [](const Array& array) { return type_name(array.memory.dtype()); })
      .def_prop_ro("on_gpu", &Array::on_gpu)
      .def_prop_ro("shape",
                   [](const Array& array) {
                     return Numbers(array.memory.shape_ptr(), array.memory.shape_ptr() + array.memory.ndim());
                   })
      .def_prop_ro("strides", [](const Array& array) {
        return Numbers(array.memory.stride_ptr(), array.memory.stride_ptr() + array.memory.ndim());
      });
  module.def("borrow_array", &borrow_array, "source"_a.none(),
             "None unless DLPack or the buffer protocol lends writable numbers, on the host or a CUDA GPU.");
}

}  // namespace multigrain::python
