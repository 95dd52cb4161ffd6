#pragma once

#include "support/command.hpp"
#include "support/record.hpp"

namespace multigrain::jacobi {

using nlohmann::json;
using test::record_of;
using test::Words;
using test::operator+;

inline Words coax_command(int ranks, const Words& flags) {
  const Words coax{test::program("mg-jacobi"), test::source_file("examples/jacobi/coax.toml"), "--json", "-"};
  return test::on_ranks(ranks, coax + flags);
}

/// Flags for a size and a count of sweeps that nothing divides.
inline Words odd_run(const Words& more) { return Words{"--size", "211x157", "--iterations", "101"} + more; }

}  // namespace multigrain::jacobi
