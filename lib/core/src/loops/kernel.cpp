#include <multigrain/core/error.hpp>
#include <multigrain/core/loops/kernel.hpp>

#include <string>

namespace multigrain {

bool Executor::on_gpu() const {
  if (device != Device::cpu && device != Device::gpu)
    throw InputError("work runs on the device cpu or gpu, not on '" + std::string(name(device)) +
                     "'; pass the one that place() chose, which is placement.mine().device");
  return device == Device::gpu;
}

void Executor::wait() const {
  if (on_gpu()) gpu::synchronize(stream);
}

namespace detail {

void check_reach(const Box& box, int indices, int index_bytes) {
  // The loops step a little past the box's end, and take differences of its bounds.
  const int bits = 8 * index_bytes - 3;
  Index cells = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (box.begin[axis] < -(Index{1} << bits) || box.end[axis] > Index{1} << bits)
      throw InputError("the box reaches beyond 2^" + std::to_string(bits) + " along axis " +
                       std::to_string(axis) +
                       (index_bytes < 8 ? "; let the kernel take Index in place of int" : ""));
    if (axis >= indices && box.size(axis) > 1)
      throw InputError("the box has " + std::to_string(box.size(axis)) + " cells along axis " +
                       std::to_string(axis) + ", but the kernel takes no index for that axis");
    if (__builtin_mul_overflow(cells, box.size(axis), &cells) || cells > Index{1} << 62)
      throw InputError("the box has more than 2^62 cells");
  }
}

void refuse_gpu_without_nvcc() {
  throw InputError(
      "this loop cannot run on a GPU, because nvcc did not compile its source. In CMake, name that file in "
      "multigrain_kernel_sources()");
}

}  // namespace detail
}  // namespace multigrain
