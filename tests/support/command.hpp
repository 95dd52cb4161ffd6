// Puts together the commands that test::run takes.
#pragma once

#include <iterator>
#include <sstream>

#include "support/process.hpp"
#include "support/scratch.hpp"

namespace multigrain::test {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Split at spaces, so not for paths.
inline Words words_of(const std::string& flags) {
  std::istringstream text(flags);
  return {std::istream_iterator<std::string>(text), {}};
}

/// What goes before a command to run it there.
inline Words in_folder(const std::string& folder) { return {"env", "-C", folder}; }

/// One rank of each command, as one job.
inline Words side_by_side(const Words& first, const Words& second) {
  return on_ranks(1, first) + Words{":", "-n", "1"} + second;
}

/// Runs a Bash script in that folder, with the command as its arguments.
inline Outcome run_script(const Scratch& folder, const std::string& script, const Words& command) {
  return run(in_folder(folder.path()) + Words{"bash", "-c", script, "script"} + command, 90);
}

}  // namespace multigrain::test
