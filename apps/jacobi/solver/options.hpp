#pragma once

#include <multigrain/core/placement.hpp>
#include <multigrain/halo/halo.hpp>

#include "jacobi/kernels/backend.hpp"

namespace multigrain::jacobi {

enum class Method { jacobi, chebyshev, multigrid, automatic };
/// Of all but the last.
inline constexpr std::array method_names{"jacobi", "chebyshev", "multigrid"};

inline const char* method_name(const Kernel& kernel) {
  return method_names.at(kernel.multigrid ? 2 : kernel.accelerated ? 1 : 0);
}

/// The same on every rank, but for the device.
struct Options {
  static constexpr int most_depth = 256;

  // At most one of these two. With neither, the solve works towards default_goal().
  std::optional<Index> iterations;    ///< Exactly so many sweeps, from 0 at every free node.
  std::optional<double> tolerance;    ///< For the error's bound.
  Method method = Method::automatic;  ///< See kernel().
  bool single = false;                ///< The precision. Multigrid takes no notice of it.
  bool capacitance = false;           ///< Whether to find the matrix.
  bool grid_error = true;             ///< Whether to estimate it, after a solve that has met a tolerance.

  // The layout, which changes only the time.
  Device device = Device::cpu;  ///< Or gpu, for the current one.
  int depth = 0;                ///< Sweeps for each exchange; 0 to choose.
  halo::Variant variant = halo::Variant::persistent;
  halo::Transport transport = halo::Transport::automatic;
  std::vector<double> weights;  ///< Each rank's share; empty for equal ones.
  bool in_bands = false;        ///< Gives each rank a band of rows even if the weights are equal.
  /// If set, this process plays one rank of that job, and its field means nothing.
  halo::Rehearsal* rehearsal = nullptr;

  /// By default, plain sweeps for a count. For a tolerance, multigrid.
  [[nodiscard]] Kernel kernel(bool weighted = false) const {
    const Method usual = iterations ? Method::jacobi : Method::multigrid;
    const Method chosen = method == Method::automatic ? usual : method;
    return {.single = single && chosen != Method::multigrid,
            .accelerated = chosen == Method::chebyshev,
            .multigrid = chosen == Method::multigrid,
            .weighted = weighted};
  }
  /// See Encoding. Of the potentials' range, the point nearest to 0 leaves all digits to the differences.
  [[nodiscard]] double offset(const std::vector<double>& potentials) const {
    const auto [low, high] = std::minmax_element(potentials.begin(), potentials.end());
    return iterations ? 0 : std::clamp(0.0, *low, *high);
  }
};

}  // namespace multigrain::jacobi
