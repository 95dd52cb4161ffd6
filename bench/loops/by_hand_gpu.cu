#include <cub/device/device_reduce.cuh>
#include <multigrain/core/cuda_check.cuh>

#include <memory>

#include "by_hand.hpp"

namespace multigrain::bench {

template <class Real, int axes, int radius, int depth>
__global__ void sweep_kernel(const Real* __restrict__ from, Real* __restrict__ to, int nx, int ny, int nz,
                             Index dy, Index dz) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int j = (blockIdx.y * blockDim.y + threadIdx.y) * depth;
  const int k = blockIdx.z * blockDim.z + threadIdx.z;
  if (i >= nx || j >= ny || k >= nz) return;
#pragma unroll
  for (int n = 0; n < depth; ++n) {
    const Index cell = i + (j + n) * dy + k * dz;
    to[cell] =
        Star<Real, axes, radius>::of([=](int x, int y, int z) { return from[cell + x + y * dy + z * dz]; });
  }
}

template <class Real, int axes, int radius, int depth>
std::vector<Loop> sweeps_on_gpu(const Sweep<Real>& s) {
  if (s.ny % depth != 0) throw Error("the rows do not divide among the threads");
  std::vector<dim3> shapes{{256, 1}, {128, 2}, {64, 4}, {32, 8}, {128, 4}};
  if (axes == 3) shapes.insert(shapes.end(), {{64, 2, 2}, {32, 4, 4}, {64, 1, 4}});
  std::vector<Loop> loops;
  for (const dim3 block : shapes)
    loops.push_back([=] {
      const dim3 blocks(divide_up(s.nx, block.x), divide_up(s.ny, block.y * depth), divide_up(s.nz, block.z));
      sweep_kernel<Real, axes, radius, depth><<<blocks, block>>>(s.from, s.to, s.nx, s.ny, s.nz, s.dy, s.dz);
      gpu::check_launch("sweep_kernel");
    });
  return loops;
}

template <class Real>
std::function<double()> reduction_on_gpu(Goal goal, const Real* terms, Index count) {
  const auto result = std::make_shared<Buffer<Real>>(1, Memory::pinned);
  const auto call = [=](void* scratch, std::size_t bytes) {
    const int items = static_cast<int>(count);
    gpu::check(goal == Goal::sum ? cub::DeviceReduce::Sum(scratch, bytes, terms, result->data(), items)
                                 : cub::DeviceReduce::Max(scratch, bytes, terms, result->data(), items),
               "cub::DeviceReduce");
    return bytes;
  };
  const auto scratch = std::make_shared<Buffer<char>>(call(nullptr, 0), Memory::device);
  return [=] {
    call(scratch->data(), scratch->bytes());
    gpu::synchronize(nullptr);
    return (*result)[0];
  };
}

template std::vector<Loop> sweeps_on_gpu<double, 2, 1, 1>(const Sweep<double>&);
template std::vector<Loop> sweeps_on_gpu<double, 2, 1, 4>(const Sweep<double>&);
template std::vector<Loop> sweeps_on_gpu<float, 2, 1, 1>(const Sweep<float>&);
template std::vector<Loop> sweeps_on_gpu<float, 2, 1, 4>(const Sweep<float>&);
template std::vector<Loop> sweeps_on_gpu<double, 3, 1, 1>(const Sweep<double>&);
template std::vector<Loop> sweeps_on_gpu<double, 3, 1, 4>(const Sweep<double>&);
template std::vector<Loop> sweeps_on_gpu<float, 3, 4, 1>(const Sweep<float>&);
template std::vector<Loop> sweeps_on_gpu<float, 3, 4, 4>(const Sweep<float>&);
template std::function<double()> reduction_on_gpu(Goal, const double*, Index);
template std::function<double()> reduction_on_gpu(Goal, const float*, Index);

}  // namespace multigrain::bench
