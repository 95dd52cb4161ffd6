#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "support/process.hpp"

namespace multigrain::test {

/// The run record of a command that ends in `--json -`, and must succeed.
inline nlohmann::json record_of(const std::vector<std::string>& command) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

}  // namespace multigrain::test
