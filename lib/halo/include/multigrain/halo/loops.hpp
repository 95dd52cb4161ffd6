// The halo exchange together with arrays and loops for both devices.
//
//   halo::Array<double> now(grid, device), next(grid, device);
//   halo::Exchange exchange{grid, {now}};
//   const halo::View<double> u = now, v = next;
//   const auto stencil = MULTIGRAIN_KERNEL([=](Index i) { v(i) = u(i - 1) + u(i + 1); });
//   halo::overlap(device, grid, exchange, 1, stencil);
#pragma once

#include <multigrain/core/loops/reduce.hpp>
#include <multigrain/halo/array.hpp>
#include <multigrain/halo/halo.hpp>
#include <multigrain/halo/overlap.hpp>
