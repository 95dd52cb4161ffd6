#pragma once

#include <multigrain/core/box.hpp>

#include "jacobi/kernels/pass.hpp"

namespace multigrain::jacobi {

/// An area as the libraries' loops and files take it.
inline index_space::Box box_of(const Rect& area) { return {{area.x0, area.y0}, {area.x1, area.y1}}; }

}  // namespace multigrain::jacobi
