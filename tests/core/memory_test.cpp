#include <gmock/gmock.h>
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/error.hpp>

#include "support/gpu.hpp"

namespace multigrain {
namespace {

TEST(Buffer, IsAlignedForTheWidestVectors) {
  const Buffer<char> buffer(3);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64, 0U);
}

TEST(Buffer, NamesTheAmountThatItCannotGet) {
  EXPECT_THAT([] { return Buffer<double>(Index{1} << 62); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("32.0 EiB of host memory")));
}

TEST(GpuBuffer, ReturnsWhatWasCopiedIn) {
  MULTIGRAIN_NEED_GPU();
  const gpu::Stream stream;
  const Buffer<int> device(3, Memory::device);
  const Buffer<int> pinned(3, Memory::pinned);
  const std::vector values{4, 5, 6};
  gpu::copy(device.data(), values.data(), device.bytes(), stream.get());
  gpu::copy(pinned.data(), device.data(), device.bytes(), stream.get());
  gpu::synchronize(stream.get());
  EXPECT_EQ(std::vector(pinned.data(), pinned.data() + 3), values);
  EXPECT_TRUE(gpu::is_device_memory(device.data()));
  EXPECT_FALSE(gpu::is_device_memory(pinned.data()));
}

}  // namespace
}  // namespace multigrain
