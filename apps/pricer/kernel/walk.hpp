// The one entry to the kernels, for both back ends. A Sink has add(column, value, control = 0), which a whole
// team calls alike, and add_own(column, value), for a column that is one member's.
#pragma once

#include "pricer/kernel/walk_general.hpp"
#include "pricer/kernel/walk_likelihood.hpp"
#include "pricer/kernel/walk_lognormal.hpp"
#include "pricer/kernel/walk_pathwise.hpp"

namespace multigrain::pricer {

/// In kernel/adjoint/walk.hpp, which is compiled apart from the other kernels.
template <class T, class Sink>
MULTIGRAIN_INLINE void walk_adjoint(const Path<T>& path, Sink& sink);

template <class T>
using PriceFollowers = std::conditional_t<is_shaped || !lanes::is_scalar<T>, CoarseWalks<T>, AssetsAlone<T>>;

template <Kernel kernel, class T, class Sink>
MULTIGRAIN_INLINE void walk(const Path<T>& path, Sink& sink) {
  if constexpr (kernel == Kernel::one_asset) walk_one_asset(path, sink);
  if constexpr (kernel == Kernel::lognormal) walk_lognormal(path, sink);
  if constexpr (kernel == Kernel::general) walk_general<PricingMeasure<T>, PriceFollowers<T>>(path, sink);
  if constexpr (kernel == Kernel::twins) walk_general<PricingMeasure<T>, Twins<T>>(path, sink);
  if constexpr (kernel == Kernel::weighted && !lanes::is_single<T>)
    walk_general<Mixture<T>, AssetsAlone<T>>(path, sink);
  if constexpr (kernel == Kernel::adjoint) walk_adjoint(path, sink);
  if constexpr (kernel == Kernel::pathwise) walk_pathwise(path, sink);
  if constexpr (kernel == Kernel::likelihood) walk_likelihood(path, sink);
}

/// Calls `call(std::integral_constant<Kernel, kernel>{})`, unless it is the adjoint.
template <class Call>
void with_kernel(Kernel kernel, Call call) {
  if (kernel == Kernel::one_asset) call(std::integral_constant<Kernel, Kernel::one_asset>{});
  if (kernel == Kernel::lognormal) call(std::integral_constant<Kernel, Kernel::lognormal>{});
  if (kernel == Kernel::general) call(std::integral_constant<Kernel, Kernel::general>{});
  if (kernel == Kernel::weighted) call(std::integral_constant<Kernel, Kernel::weighted>{});
  if (kernel == Kernel::twins) call(std::integral_constant<Kernel, Kernel::twins>{});
  if (kernel == Kernel::pathwise) call(std::integral_constant<Kernel, Kernel::pathwise>{});
  if (kernel == Kernel::likelihood) call(std::integral_constant<Kernel, Kernel::likelihood>{});
}

}  // namespace multigrain::pricer
