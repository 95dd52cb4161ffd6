#pragma once

#include <gmock/gmock.h>
#include <multigrain/core/error.hpp>

namespace multigrain::halo {

/// Matches a callable that throws InputError with `words` in its message.
inline auto is_refused_with(const char* words) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

}  // namespace multigrain::halo
