// A dictionary as the input of a driver.
#pragma once

#include <functional>

#include "bindings.hpp"
#include "common/input/entry.hpp"

namespace multigrain::python {

struct Dictionary {
  /// Its arrays are the caller's, so the last copy must go on a thread that can take the GIL.
  std::shared_ptr<const app::Entry> root;
  /// Equal for equal values. It reads every array to its end, and needs no GIL.
  std::function<std::uint64_t()> digest;
};

/// `values` holds dictionaries, lists, text, numbers, booleans, None and InputArray alone. `name` stands for
/// it in messages.
Dictionary read_dictionary(nb::handle values, const std::string& name);

void bind_input_array(nb::module_& module);

}  // namespace multigrain::python
