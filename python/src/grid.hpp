#pragma once

#include <multigrain/halo/field.hpp>

#include "array.hpp"
#include "collective.hpp"

namespace multigrain::python {

using Grid = Collective<halo::Grid>;

/// A halo field with the array that it lies in.
struct Field {
  halo::Field view;
  Array array;
};

}  // namespace multigrain::python
