#include "opencl/copy_kernel.hpp"

#include <map>
#include <mutex>

#include "packing/tiling.hpp"

namespace multigrain::halo::opencl {
namespace {

constexpr const char* kernel_source = R"(
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum { COPY, NEGATE, ADD, SUBTRACT, SET };
enum { INT8, INT16, INT32, INT64, FLOAT32, FLOAT64 };

typedef struct { long array, offset, strides[3]; } End;
typedef struct { End from, to; long run_bytes, counts[3], operation, word; ulong pattern; } Copy;
typedef struct { long begin_bytes; int bytes, copy; } Tile;

#define MOVE_TILE(T, Count)                                                                                  \
  for (int at = get_local_id(0) * sizeof(T); at < tile.bytes; at += get_local_size(0) * sizeof(T)) {         \
    const Count position = tile.begin_bytes + at;                                                            \
    const Count run = position / (Count)copy.run_bytes;                                                      \
    const Count row = run / (Count)copy.counts[0];                                                           \
    const Count k = row / (Count)copy.counts[1];                                                             \
    const long byte = position - run * copy.run_bytes;                                                       \
    const long i = run - row * copy.counts[0];                                                               \
    const long j = row - k * copy.counts[1];                                                                 \
    global const T* source = (global const T*)(from + OFFSET(copy.from));                                    \
    global T* target = (global T*)(to + OFFSET(copy.to));                                                    \
    const T word = copy.operation == SET ? ((union { ulong bits; T word; }){copy.pattern}).word : *source;   \
    if (copy.operation == ADD) *target += word;                                                              \
    else if (copy.operation == SUBTRACT) *target -= word;                                                    \
    else *target = copy.operation == NEGATE ? -word : word;                                                  \
  }
#define OFFSET(end) (end.offset + byte + i * end.strides[0] + j * end.strides[1] + k * end.strides[2])

// 64-bit division is several times dearer.
#define MOVE(T) { if (short_copy) { MOVE_TILE(T, uint) } else { MOVE_TILE(T, long) } } break

#define ARRAY(n) (n < 0 ? messages : n < 4 ? (n < 2 ? (n == 0 ? f0 : f1) : n == 2 ? f2 : f3)                 \
                                           : (n < 6 ? (n == 4 ? f4 : f5) : n == 6 ? f6 : f7))

kernel void copy_tiles(global const Copy* copies, global const Tile* tiles, long first_tile,
                       global uchar* messages, global uchar* f0, global uchar* f1, global uchar* f2,
                       global uchar* f3, global uchar* f4, global uchar* f5, global uchar* f6, global uchar* f7) {
  const Tile tile = tiles[first_tile + get_group_id(0)];
  const Copy copy = copies[tile.copy];
  global const uchar* from = ARRAY(copy.from.array);
  global uchar* to = ARRAY(copy.to.array);
  const bool short_copy = copy.run_bytes * copy.counts[0] * copy.counts[1] * copy.counts[2] <= UINT_MAX;
  switch (copy.word) {
    case INT8: MOVE(uchar);
    case INT16: MOVE(ushort);
    case INT32: MOVE(uint);
    case INT64: MOVE(ulong);
    case FLOAT32: MOVE(float);
#ifdef cl_khr_fp64
    case FLOAT64: MOVE(double);
#endif
  }
}
)";

std::string build_log(cl_program program, cl_device_id device) {
  std::size_t bytes = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
  std::string log(bytes, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr);
  return log;
}

}  // namespace

KernelCopy for_kernel(const detail::Copy& copy, const KernelCopy::End& from, const KernelCopy::End& to) {
  using detail::Word;
  Word word = copy.word;
  if (copy.operation == detail::Operation::copy) {
    const Index bits = detail::shape_bits(copy) | from.offset | to.offset;
    word = bits % 8 == 0   ? Word::int64
           : bits % 4 == 0 ? Word::int32
           : bits % 2 == 0 ? Word::int16
                           : Word::int8;
  }
  return {.from = from,
          .to = to,
          .run_bytes = copy.run_bytes,
          .counts = {copy.counts[0], copy.counts[1], copy.counts[2]},
          .operation = static_cast<cl_long>(copy.operation),
          .word = static_cast<cl_long>(word),
          .constant = copy.constant};
}

std::shared_ptr<_cl_program> copy_program(cl_context context, cl_device_id device) {
  // A program retains its context, so no other context can have the key of one that is alive.
  static std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<_cl_program>> programs;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::erase_if(programs, [](const auto& entry) { return entry.second.expired(); });
  if (auto known = programs[{context, device}].lock()) return known;

  const char* source = kernel_source;
  std::shared_ptr<_cl_program> program =
      created("clCreateProgramWithSource", clCreateProgramWithSource, context, 1, &source, nullptr);
  if (clBuildProgram(program.get(), 1, &device, "-w", nullptr, nullptr) != CL_SUCCESS)
    throw DeviceError("OpenCL cannot build the halo's kernel: " + build_log(program.get(), device));
  programs[{context, device}] = program;
  return program;
}

}  // namespace multigrain::halo::opencl
