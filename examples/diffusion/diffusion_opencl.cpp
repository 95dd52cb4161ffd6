// The diffusion example on OpenCL. The arrays are the program's own buffers, and the kernels its own; the
// library only exchanges the halos, in order with the other commands on the queue.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <multigrain/halo/opencl.hpp>

#include <sstream>

#include "diffusion/model.hpp"

namespace example::diffusion {

/// The formulas of diffusion.cpp, with the same roundings. The host defines a macro that indexes each array.
/// A work-item loads for LEVELS cells of a column before it stores for any, to keep many loads in flight.
/// `begin.z` is the first work-item's i, which is aligned.
constexpr const char* kernels = R"(
#pragma OPENCL FP_CONTRACT OFF

#define FOR_LEVELS _Pragma("unroll") for (int n = 0, k = first; n < LEVELS; ++n, ++k)
#define FOR_COLUMN(load, store)                                                                  \
  const int i = begin.z + get_global_id(0);                                                      \
  const int j = begin.y + get_global_id(2);                                                      \
  const int first = get_global_id(1) * LEVELS;                                                   \
  if (i < begin.x || i >= end.x || j >= end.y) return;                                           \
  if (first + LEVELS > NZ) {                                                                     \
    for (int k = first; k < NZ; ++k) { const float value = load; store; }                        \
    return;                                                                                      \
  }                                                                                              \
  float values[LEVELS];                                                                          \
  FOR_LEVELS values[n] = load;                                                                   \
  FOR_LEVELS { const float value = values[n]; store; }

#define FACE(ratio, a, b)                                                                        \
  (ratio * (0.25f * RDX) * (mass(i, j, 0) + mass(a, b, 0)) * (diffusivity(i, j, k) + diffusivity(a, b, k)))
#define DIVERGENCE(ratio, di, dj)                                                                \
  (map_area(i, j, 0) * RDX *                                                                     \
   (FACE(ratio(i + di, j + dj, 0), i + di, j + dj) * (f(i + di, j + dj, k) - f(i, j, k)) -       \
    FACE(ratio(i, j, 0), i - di, j - dj) * (f(i, j, k) - f(i - di, j - dj, k))))

kernel void add_diffusion(int4 begin, int2 end, global const float* f, global const float* diffusivity,
                          global float* tendency, global const float* mass, global const float* map_area,
                          global const float* ratio_x, global const float* ratio_y) {
  FOR_COLUMN(tendency(i, j, k) + (DIVERGENCE(ratio_x, 1, 0) + DIVERGENCE(ratio_y, 0, 1)),
             tendency(i, j, k) = value)
}

kernel void advance(int4 begin, int2 end, global float* f, global float* tendency, global const float* mass) {
  FOR_COLUMN(f(i, j, k) + STEP_S / mass(i, j, 0) * tendency(i, j, k),
             (f(i, j, k) = value, tendency(i, j, k) = 0))
}
)";

constexpr Index group_items = 128;
constexpr Index group_width = 64;

/// The ranks of a node take the devices that suit --device and --opencl in turn. GPUs come first.
cl::Device choose_device(const Program& program, const halo::Grid& grid) {
  std::vector<cl::Platform> platforms;
  if (cl_uint count = 0; clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count > 0)
    cl::Platform::get(&platforms);
  const std::string& kind = program.text("device");
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
    if (kind != "auto" && (kind == "cpu") != (type == CL_DEVICE_TYPE_CPU)) continue;
    for (const cl::Platform& platform : platforms) {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      std::erase_if(devices, [&](const cl::Device& device) {
        const std::string names =
            platform.getInfo<CL_PLATFORM_NAME>() + ' ' + device.getInfo<CL_DEVICE_NAME>();
        return (device.getInfo<CL_DEVICE_TYPE>() & type) == 0 ||
               names.find(program.text("opencl")) == std::string::npos;
      });
      if (!devices.empty()) return devices[rank_of(grid.node_comm()) % devices.size()];
    }
  }
  throw InputError("no OpenCL device suits --device " + kind + " and --opencl '" + program.text("opencl") +
                   "'; clinfo -l lists them, and pocl-opencl-icd gives one for the CPU. If only mpirun hides "
                   "it, set HWLOC_COMPONENTS=-opencl");
}

/// A host array's twin on the device, with each row's first owned cell on a cache line.
class DeviceArray {
 public:
  DeviceArray(const cl::CommandQueue& queue, const Array& host)
      : queue_(queue),
        host_(host),
        lead_(32 - host.layout().origin % 32),
        buffer_(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, lead_ * sizeof(float) + bytes()) {
    if (bytes() > 0) queue.enqueueWriteBuffer(buffer_, CL_TRUE, lead_ * sizeof(float), bytes(), host.data());
  }

  void copy_to_host() const {
    if (bytes() > 0) queue_.enqueueReadBuffer(buffer_, CL_TRUE, lead_ * sizeof(float), bytes(), host_.data());
  }
  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] halo::Field field() const {
    return halo::opencl::view<float>(buffer_(), queue_(), host_.grid(), host_.options(), lead_);
  }
  /// Lets a kernel write `name(i, j, k)`.
  [[nodiscard]] std::string macro(const std::string& name) const {
    const halo::Layout& at = host_.layout();
    return "#define " + name + "(i, j, k) " + name + "[" + std::to_string(lead_ + at.origin) +
           " + (long)(i) + (long)(j) * " + std::to_string(at.strides[1]) + " + (long)(k) * " +
           std::to_string(at.strides[2]) + "]\n";
  }

 private:
  [[nodiscard]] std::size_t bytes() const { return host_.layout().elements * sizeof(float); }

  const cl::CommandQueue& queue_;
  const Array& host_;
  Index lead_;
  cl::Buffer buffer_;
};

cl::Program build(const cl::CommandQueue& queue, Index levels, const std::string& macros) {
  std::ostringstream options;
  options << "-w -DLEVELS=" << columns.depth << " -DNZ=" << levels << std::hexfloat
          << " -DRDX=" << 1 / spacing_m << "f -DSTEP_S=" << step_s << 'f';
  if ((queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() &
       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
    options << " -cl-fp32-correctly-rounded-divide-sqrt";
  cl::Program program(queue.getInfo<CL_QUEUE_CONTEXT>(), macros + kernels);
  program.build(options.str().c_str());
  return program;
}

/// Queues a kernel for the columns of a box.
class Loop {
 public:
  Loop(const cl::CommandQueue& queue, const cl::Program& program, const char* name,
       const std::vector<const DeviceArray*>& arrays)
      : queue_(queue), kernel_(program, name) {
    for (int argument = 2; const DeviceArray* array : arrays) kernel_.setArg(argument++, array->buffer());
  }

  void operator()(const Box& box) {
    if (box.empty()) return;
    const Index width = box.size(0) > 4 ? group_width : 4;
    const Index rows = group_items / width;
    const Index first = box.begin[0] / width * width;
    kernel_.setArg(0, cl_int4{{static_cast<int>(box.begin[0]), static_cast<int>(box.begin[1]),
                               static_cast<int>(first)}});
    kernel_.setArg(1, cl_int2{{static_cast<int>(box.end[0]), static_cast<int>(box.end[1])}});
    const cl::NDRange items(round_up(box.end[0] - first, width), divide_up(box.size(2), columns.depth),
                            round_up(box.size(1), rows));
    queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, items, cl::NDRange(width, 1, rows));
  }

 private:
  const cl::CommandQueue& queue_;
  cl::Kernel kernel_;
};

Outcome solve(Program& program) {
  const Index steps = program.count("steps");
  const Model model(program, Device::cpu);
  const halo::Grid& grid = model.grid;
  cl::Device device;
  agree(grid.comm(), [&] { device = choose_device(program, grid); });
  program.note("opencl", device.getInfo<CL_DEVICE_NAME>());
  const cl::CommandQueue queue(cl::Context(device), device);

  const DeviceArray f(queue, model.f), diffusivity(queue, model.diffusivity), tendency(queue, model.tendency);
  const DeviceArray mass(queue, model.mass), map_area(queue, model.map_area);
  const DeviceArray ratio_x(queue, model.ratio_x), ratio_y(queue, model.ratio_y);
  const cl::Program built = build(
      queue, grid.cells(2),
      f.macro("f") + diffusivity.macro("diffusivity") + tendency.macro("tendency") + mass.macro("mass") +
          map_area.macro("map_area") + ratio_x.macro("ratio_x") + ratio_y.macro("ratio_y"));
  Loop add(queue, built, "add_diffusion",
           {&f, &diffusivity, &tendency, &mass, &map_area, &ratio_x, &ratio_y});
  Loop advance(queue, built, "advance", {&f, &tendency, &mass});

  halo::Exchange exchange{grid, {f.field(), diffusivity.field()}, program.exchange_options()};
  program.measure({&exchange}, steps, [&](Index step) {
    auto pending = exchange.start();
    add(grid.interior(1));
    pending.finish();
    for (const Box& box : grid.rim(1)) add(box);
    advance(grid.block());
    if (step == steps - 1) queue.finish();
  });
  f.copy_to_host();
  return model.outcome(steps);
}

}  // namespace example::diffusion

int main(int argc, char** argv) {
  std::vector<example::Flag> flags = example::diffusion::flags();
  flags.push_back({"opencl", "", "part of the name of an OpenCL platform or device"});
  return example::run(argc, argv, "diffusion-opencl", flags, example::diffusion::solve);
}
