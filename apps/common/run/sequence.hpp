// The steps of every driver's run, from its input to its record.
#pragma once

#include "common/run/frontend.hpp"

namespace multigrain::app {

/// What a user asks of a program.
struct Invocation {
  Flags flags;
  CommandLine::Given given;
  std::optional<InputFile> input;  ///< In place of the file that the flags name.
  /// Whether an interrupted run writes a checkpoint that no flag has asked for.
  bool rescues = true;
};

/// The program's own flags and the shared ones, which it parses into `flags`.
CommandLine command_line_of(const Program& program, Flags& flags);

/// Collective. The flags are parsed and settled. It binds the calling thread, and sets that thread's count of
/// OpenMP threads and its GPU.
Ending run_sequence(MPI_Comm comm, const Program& program, Invocation invocation, Frontend& frontend);

}  // namespace multigrain::app
