#pragma once

#include <omp.h>
#include <multigrain/core/loops/kernel.hpp>

#include "support/gpu.hpp"

/// Declares the tests `suite.name` and `Gpusuite.name`, whose body follows and has an `executor`. The CPU has
/// three threads, and the GPU a stream of its own.
#define TEST_ON_BOTH_DEVICES(suite, name)                 \
  void suite##name(const multigrain::Executor& executor); \
  TEST(suite, name) {                                     \
    omp_set_num_threads(3);                               \
    suite##name(multigrain::Device::cpu);                 \
  }                                                       \
  TEST(Gpu##suite, name) {                                \
    MULTIGRAIN_NEED_GPU();                                \
    const multigrain::gpu::Stream stream;                 \
    suite##name({multigrain::Device::gpu, stream.get()}); \
  }                                                       \
  void suite##name(const multigrain::Executor& executor)
