// libFuzzer's entry point. A target defines fuzz(), from which only InputError may escape.
#pragma once

#include <multigrain/core/error.hpp>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace multigrain {

void fuzz(const std::string& text);

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace multigrain

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    multigrain::fuzz(std::string(bytes, bytes + size));
  } catch (const multigrain::InputError& error) {
    multigrain::require(*error.what() != '\0');
  }
  return 0;
}
