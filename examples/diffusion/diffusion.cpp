// Horizontal diffusion of a scalar in the form that the WRF weather model uses: in flux form on a map
// projection, weighted by column mass, and stored (i, k, j). The domain is periodic in x and y.
#include "diffusion/model.hpp"

namespace example::diffusion {

/// Reads the scalar and the diffusivity, and reads and writes the tendency: 16 bytes a cell.
struct AddDiffusion {
  View f, diffusivity, tendency;
  View mass, map_area, ratio_x, ratio_y;  // 2-D; the ratios of map factors lie on the cells' low faces

  MULTIGRAIN_INLINE auto operator()(int i, int j, int k) const {
    constexpr float rdx = 1 / spacing_m;
    const auto face = [&](float ratio, int other_i, int other_j) {
      return ratio * (0.25F * rdx) * (mass(i, j) + mass(other_i, other_j)) *
             (diffusivity(i, j, k) + diffusivity(other_i, other_j, k));
    };
    const float kxm = face(ratio_x(i, j), i - 1, j);
    const float kxp = face(ratio_x(i + 1, j), i + 1, j);
    const float kym = face(ratio_y(i, j), i, j - 1);
    const float kyp = face(ratio_y(i, j + 1), i, j + 1);
    const float here = f(i, j, k), mrdx = map_area(i, j) * rdx;
    const float sum =
        tendency(i, j, k) + (mrdx * (kxp * (f(i + 1, j, k) - here) - kxm * (here - f(i - 1, j, k))) +
                             mrdx * (kyp * (f(i, j + 1, k) - here) - kym * (here - f(i, j - 1, k))));
    return [=, this] { tendency(i, j, k) = sum; };
  }
};

/// A forward step, which also clears the tendency for the next one: 16 bytes a cell.
struct Advance {
  View f, tendency, mass;

  MULTIGRAIN_INLINE auto operator()(int i, int j, int k) const {
    const float next = f(i, j, k) + step_s / mass(i, j) * tendency(i, j, k);
    return [=, this] { f(i, j, k) = next, tendency(i, j, k) = 0; };
  }
};

Outcome solve(Program& program) {
  const Index steps = program.count("steps");
  const Model m(program, program.device());
  // A model renews its diffusivity at every step, so that travels with the scalar.
  halo::Exchange exchange{m.grid, {m.f, m.diffusivity}, program.exchange_options()};
  const AddDiffusion add{m.f, m.diffusivity, m.tendency, m.mass, m.map_area, m.ratio_x, m.ratio_y};
  program.measure({&exchange}, steps, [&](Index) {
    halo::overlap<columns>(m.on, m.grid, exchange, 1, add);
    for_each<columns>(m.on, m.grid.block(), Advance{m.f, m.tendency, m.mass});
  });
  return m.outcome(steps);
}

}  // namespace example::diffusion

int main(int argc, char** argv) {
  return example::run(argc, argv, "diffusion", example::diffusion::flags(), example::diffusion::solve);
}
