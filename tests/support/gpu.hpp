#pragma once

#include <gtest/gtest.h>
#include <multigrain/core/gpu.hpp>

#include <cstdlib>
#include <string_view>

/// Opens each test of a suite with "Gpu" in its name. Where there is no GPU it skips the test, or fails it if
/// MULTIGRAIN_REQUIRE_GPU is set.
#define MULTIGRAIN_NEED_GPU()                                                               \
  do {                                                                                      \
    if (multigrain::gpu::count() > 0) break;                                                \
    if (std::getenv("MULTIGRAIN_REQUIRE_GPU")) FAIL() << multigrain::gpu::absence_reason(); \
    GTEST_SKIP() << multigrain::gpu::absence_reason();                                      \
  } while (false)

namespace multigrain::test {

/// True if scripts/gpu-test runs this under compute-sanitizer. Kernels are then up to a thousand times
/// slower, so a test of billions of paths takes fewer.
inline bool gpu_is_sanitized() {
  const char* tool = std::getenv("SANITIZER");
  return tool != nullptr && *tool != '\0';
}

/// True if that tool is racecheck, under which even a small launch takes some milliseconds. A test of
/// thousands of steps then takes a few, with the same kernels.
inline bool gpu_is_racechecked() {
  const char* tool = std::getenv("SANITIZER");
  return tool != nullptr && std::string_view(tool) == "racecheck";
}

}  // namespace multigrain::test
