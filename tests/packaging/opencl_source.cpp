// A user's program with an OpenCL buffer, on the first device that there is.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <multigrain/halo/halo.hpp>
#include <multigrain/halo/opencl.hpp>

#include <cstdio>

int main() {
  using namespace multigrain;
  const MpiSession session;
  const halo::Grid grid{MPI_COMM_WORLD, {.cells = {2 * size_of(MPI_COMM_WORLD)}, .periodic = {true}}};
  std::vector u{0, 1, 2, 0};
  const cl::CommandQueue queue = cl::CommandQueue::getDefault();
  const cl::Buffer buffer(queue, u.begin(), u.end(), false);
  halo::Exchange{grid, {halo::opencl::view<int>(buffer(), queue(), grid)}}.run();
  cl::copy(queue, buffer, u.begin(), u.end());
  if (u != std::vector{2, 1, 2, 1}) return 1;
  std::puts("OpenCL: the halos are right");
}
