#include "jacobi/kernels/weighted.hpp"

#include <multigrain/core/loops/for_each.hpp>
#include <multigrain/core/loops/reduce.hpp>

#include "jacobi/kernels/area_box.hpp"

namespace multigrain::jacobi {
namespace weighted {

/// Plain sweeps leave `from_before` and `to_before` alone.
template <class Real, bool accelerated>
void sweep_area(const Executor& executor, const Pass& pass, const Rect& area) {
  const Links links = pass.domain.links.without_null();
  const Index pitch = pass.domain.pitch;
  const Step<double> step = accelerated ? *pass.steps : Step<double>{};
  const auto* from = static_cast<const Real*>(pass.from);
  const auto* from_before = static_cast<const Real*>(pass.from_before);
  auto* to = static_cast<Real*>(pass.to);
  auto* to_before = static_cast<Real*>(pass.to_before);
  for_each(executor, box_of(area), MULTIGRAIN_KERNEL([=](Index x, Index y) {
             const Index at = y * pitch + x;
             const Real centre = from[at];
             const double change = accelerated ? double{centre} - from_before[at] : 0;
             const auto moved = static_cast<Real>(weighted_update(links, from, at, pitch, step, change));
             const Real next = links.fixed[at] != 0 ? centre : moved;
             return [=] {
               to[at] = next;
               if (accelerated) to_before[at] = centre;
             };
           }));
}

template <class Real>
ResidualNorms norms_in(const Executor& executor, const Domain& domain, const Real* field, const Rect& area) {
  const Links links = domain.links.without_null();
  const Index pitch = domain.pitch;
  const double residual =
      reduce(executor, box_of(area), op::maximum, MULTIGRAIN_KERNEL([=](Index x, Index y) {
               const Index at = y * pitch + x;
               const double size = weighted_residual_bound(links, field, at, pitch);
               return links.fixed[at] != 0 ? 0.0 : size;
             }));
  return {residual, residual, 0};
}

class WeightedBackend final : public Backend {
 public:
  WeightedBackend(const Kernel& kernel, Device device) : kernel_(kernel), device_(device) {
    if (device == Device::gpu) stream_.emplace();
  }

  [[nodiscard]] int best_sweeps() const override { return 1; }
  [[nodiscard]] int sweeps_in_pass(int /*wanted*/) const override { return 1; }
  [[nodiscard]] Index strip_width(int /*sweeps*/) const override { return 1; }
  [[nodiscard]] gpu::StreamHandle stream() const override { return stream_ ? stream_->get() : nullptr; }

  void sweep(const Pass& pass, std::span<const Rect> areas, const std::function<void()>& /*poll*/) override {
    const auto in_single = kernel_.accelerated ? sweep_area<float, true> : sweep_area<float, false>;
    const auto in_double = kernel_.accelerated ? sweep_area<double, true> : sweep_area<double, false>;
    for (const Rect& area : areas) (kernel_.single ? in_single : in_double)(executor(), pass, area);
  }

  ResidualNorms residual_norms(const Domain& domain, const void* field, const Rect& area) override {
    return kernel_.single ? norms_in(executor(), domain, static_cast<const float*>(field), area)
                          : norms_in(executor(), domain, static_cast<const double*>(field), area);
  }

  std::optional<double> drain() override {
    executor().wait();
    return std::nullopt;
  }

 private:
  [[nodiscard]] Executor executor() const { return {device_, stream()}; }

  Kernel kernel_;
  Device device_;
  std::optional<gpu::Stream> stream_;
};

}  // namespace weighted

std::unique_ptr<Backend> weighted_backend(const Kernel& kernel, Device device) {
  return std::make_unique<weighted::WeightedBackend>(kernel, device);
}

double peak_of(Peak peak, const Domain& domain, const double* field, const Rect& area, Device device,
               gpu::StreamHandle stream) {
  if (area.empty()) return 0;
  const Links links = domain.links;
  const Index pitch = domain.pitch;
  return reduce({device, stream}, box_of(area), op::maximum, MULTIGRAIN_KERNEL([=](Index x, Index y) {
                  const Index at = y * pitch + x;
                  return fabs(field[at]) * (peak == Peak::of_values ? 1 : links.sum_at(at, pitch));
                }));
}

void set_free_nodes(double value, const Domain& domain, double* field, const Rect& area, Device device,
                    gpu::StreamHandle stream) {
  const std::uint8_t* fixed = domain.links.fixed;
  const Index pitch = domain.pitch;
  for_each({device, stream}, box_of(area), MULTIGRAIN_KERNEL([=](Index x, Index y) {
             if (fixed[y * pitch + x] == 0) field[y * pitch + x] = value;
           }));
}

}  // namespace multigrain::jacobi
