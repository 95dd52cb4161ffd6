// The halo exchange together with arrays and loops for both devices.
//
//   halo::Array<double> now(grid, device), next(grid, device);
//   halo::Exchange exchange{grid, {now}};
//   const halo::View<double> u = now, v = next;
//   halo::overlap(device, grid, exchange, 1, MULTIGRAIN_KERNEL([=](Index i) { v(i) = u(i - 1) + u(i + 1);
//   }));
#pragma once

#include <multigrain/core/loops/reduce.hpp>
#include <multigrain/halo/array.hpp>
#include <multigrain/halo/halo.hpp>
#include <multigrain/halo/overlap.hpp>
