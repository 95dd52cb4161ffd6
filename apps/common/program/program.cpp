#include "common/program/program.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/gpu.hpp>
#include <multigrain/core/launch.hpp>

#include <cstdio>
#include <thread>

#include "common/process/signals.hpp"
#include "common/process/standard_output.hpp"
#include "common/program/console.hpp"
#include "common/run/sequence.hpp"

namespace multigrain::app {
namespace {

enum class Status { success = 0, failure = 1, bad_input = 2, not_converged = 3, interrupted = 143 };

Status status_of(Ending ending) {
  if (ending == Ending::interrupted) return Status::interrupted;
  return ending == Ending::broke_down ? Status::not_converged : Status::success;
}

std::string information_on(const Program& program, const CommandLine& line, const Words& arguments) {
  const std::string help =
      fmt::format("Usage: [mpirun -np N] mg-{} {}\n\n{}\n{}\nExamples:\n{}", program.name, program.usage,
                  program.summary, line.help(), program.examples);
  return information(arguments, help, [&] {
    return fmt::format("mg-{} {} ({})\n", program.name, version,
                       gpu::built ? fmt::format("with CUDA; GPUs seen: {}", gpu::count()) : "without CUDA");
  });
}

/// Where the launcher and MPI speak different protocols, each task would run the whole job by itself.
void check_launch(int ranks) {
  if (const int tasks = this_launch().size; tasks > ranks)
    throw InputError(fmt::format(
        "the launcher started {} tasks, but MPI joined {} of them; launch with this MPI's own mpirun, or "
        "give srun a protocol from srun --mpi=list, usually --mpi=pmix. For independent runs, start each "
        "with its own srun -n 1",
        tasks, ranks));
}

/// True if every rank calls this within a few seconds.
bool all_arrive(MPI_Comm comm) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  if (MPI_Ibarrier(comm, &barrier) != MPI_SUCCESS) return false;
  int arrived = 0;
  for (const host::Stopwatch watch; arrived == 0 && watch.seconds() < 3;) {
    if (MPI_Test(&barrier, &arrived, MPI_STATUS_IGNORE) != MPI_SUCCESS) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return arrived != 0;
}

/// If all ranks failed together, one speaks and they leave in order. Otherwise the others may be waiting for
/// this one, so it ends the job.
void report_failure(const Communicator& failures, const std::string& program, const char* message,
                    Status status) {
  if (all_arrive(failures.get())) {
    if (failures.rank() == 0) std::fputs(fmt::format("{}: {}\n", program, message).c_str(), stderr);
    const Waiting waiting;
    MPI_Barrier(failures.get());
    return;
  }
  std::fputs(fmt::format("{}: rank {}: {}\n", program, failures.rank(), message).c_str(), stderr);
  let_launcher_read_standard_error();  // MPICH's would drop what it has not read
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
}

}  // namespace

int run_program(int argc, char** argv, const Program& program) {
  Invocation invocation;
  Flags& flags = invocation.flags;
  const CommandLine line = command_line_of(program, flags);
  const Words arguments(argv + 1, argv + argc);
  exit_on_signals();
  std::exception_ptr early_failure;  // kept until MPI can pick one rank to report it
  try {
    if (const std::string text = information_on(program, line, arguments); !text.empty()) {
      if (this_launch().rank == 0) std::fputs(text.c_str(), stdout);
      return 0;
    }
    invocation.given = line.parse(arguments);
    settle(flags);
    select_gpu_before_mpi(flags.device);
  } catch (...) {
    early_failure = std::current_exception();
  }

  const std::string name = "mg-" + program.name;
  Watchdog watchdog(name, flags.stalls);
  const MpiSession session;
  exit_on_signals();  // again, since some MPIs set handlers of their own
  const Communicator world = Communicator::duplicate(MPI_COMM_WORLD);
  const Communicator failures = Communicator::duplicate(MPI_COMM_WORLD);
  Status status = Status::failure;
  try {
    watchdog.connect(world.get());
    agree(world.get(), [&] {
      if (early_failure) std::rethrow_exception(early_failure);
      check_launch(world.size());
    });
    Console console(world.rank(), flags.quiet);
    status = status_of(run_sequence(world.get(), program, invocation, console));
    if (world.rank() == 0 && !console.failure().empty())
      fmt::print(stderr, "{}: {}\n", name, console.failure());
  } catch (const InputError& error) {
    status = Status::bad_input;
    report_failure(failures, name, error.what(), status);
  } catch (const std::bad_alloc&) {
    report_failure(failures, name, "out of memory", status);
  } catch (const std::exception& error) {
    report_failure(failures, name, error.what(), status);
  }
  return static_cast<int>(status);
}

}  // namespace multigrain::app
