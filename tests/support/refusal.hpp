#pragma once

#include <multigrain/core/error.hpp>

#include <string>

namespace multigrain::test {

/// The message of the InputError that `attempt` throws, or "accepted".
template <class Attempt>
std::string refusal_of(Attempt attempt) {
  try {
    static_cast<void>(attempt());
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace multigrain::test
