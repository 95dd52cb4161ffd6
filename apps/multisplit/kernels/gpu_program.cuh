// A program in a block's shared memory: its instructions, then its uniforms, then each thread's registers.
// In global memory the streams of the state would push the first two out of the cache.
//
// Decoding costs far more than arithmetic. So sums, differences and products, which are most of a rate law,
// are all staged as one instruction, a * b + c, with their operands' places worked out. Their bits are the
// same.
#pragma once

#include "multisplit/kernels/array.hpp"

namespace multigrain::multisplit {

extern __shared__ __align__(16) char program_space[];

/// The bytes of an Instruction, or of a multiply-add, which has minus the place of its result in `head`.
struct alignas(16) StagedInstruction {
  int head, a, b, c;

  __device__ static StagedInstruction of(const Instruction& step) {
    return {static_cast<int>(step.op) | step.result << 8, step.a, step.b, step.c};
  }
  __device__ bool is_multiply_add() const { return head < 0; }
  __device__ int result_place() const { return -head; }
  __device__ Instruction plain() const {
    return {static_cast<Op>(head & 0xff), static_cast<std::int16_t>(head >> 8), a, b, c};
  }
};

/// A place counts bytes from the start of shared memory. That of a register is the first thread's.
struct ProgramLayout {
  /// Instructions beyond these are read from global memory.
  static constexpr int most_staged = 512;
  static constexpr int word = sizeof(double);

  int constants;  ///< The place of 1, -1 and -0, which the uniforms follow.
  int registers;

  __host__ __device__ explicit ProgramLayout(const Program& program)
      : constants((program.length < most_staged ? program.length : most_staged) * sizeof(StagedInstruction)),
        registers(constants + (3 + program.uniform_count) * word) {}

  __device__ int register_place(int index) const { return registers + index * blockDim.x * word; }
  __device__ int place(int operand) const {
    return operand >= 0 ? register_place(operand) : constants + (3 + ~operand) * word;
  }
  __device__ static double& shared(int place) { return *reinterpret_cast<double*>(program_space + place); }
  __device__ static double& own(int place) { return shared(place + threadIdx.x * word); }
  __device__ double at(int place) const {
    return shared(place + (place >= registers ? threadIdx.x * word : 0));
  }

  __device__ StagedInstruction instruction(const Program& program, int n) const {
    return n < most_staged ? staged()[n] : StagedInstruction::of(program.code[n]);
  }

  /// By all threads of the block.
  __device__ void stage(const Program& program) const {
    if (program.length == 0 && program.uniform_count == 0) return;
    for (int n = threadIdx.x; n < program.length && n < most_staged; n += blockDim.x)
      staged()[n] = prepared(program.code[n]);
    for (int n = threadIdx.x; n < program.uniform_count; n += blockDim.x)
      shared(place(~n)) = program.uniforms[n];
    if (threadIdx.x < 3)
      shared(constants + threadIdx.x * word) = threadIdx.x == 0 ? 1 : threadIdx.x == 1 ? -1 : -0.0;
    __syncthreads();
  }

 private:
  __device__ static StagedInstruction* staged() {
    return reinterpret_cast<StagedInstruction*>(program_space);
  }

  __device__ StagedInstruction prepared(const Instruction& step) const {
    const int one = constants, minus_one = constants + word, minus_zero = constants + 2 * word;
    const int head = -register_place(step.result), a = place(step.a), b = place(step.b);
    if (step.op == Op::add) return {head, b, one, a};
    if (step.op == Op::subtract) return {head, b, minus_one, a};
    if (step.op == Op::multiply) return {head, a, b, minus_zero};
    return StagedInstruction::of(step);
  }
};

}  // namespace multigrain::multisplit
