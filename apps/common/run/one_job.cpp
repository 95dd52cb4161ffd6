#include "common/run/one_job.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/mpi.hpp>
#include <multigrain/core/wire.hpp>

#include "common/cli/shared_flags.hpp"
#include "common/input/input_files.hpp"

namespace multigrain::app {

void check_one_job(MPI_Comm comm, const std::string& program, CommandLine::Given given, const Flags& flags) {
  std::string first_program = program;
  broadcast(comm, first_program);
  // The cluster file and the calibration are compared by their contents, as the input is.
  const std::string own = shared_flags(
      std::move(given), {"device", "threads", "gpu-memory", "sysfs", "quiet", "cluster", "calibration"});
  std::string first = own;
  broadcast(comm, first);
  agree(comm, [&] {
    if (program != first_program)
      throw InputError(fmt::format("rank 0 runs {}, and another runs {}; start one program on all",
                                   first_program, program));
    if (const std::string difference = flag_difference(first, own, rank_of(comm)); !difference.empty())
      throw InputError(difference + ", but for --device and --threads");
  });
  if (!same_on_all(comm, wire::pack(flags.sharing, flags.calibration.empty(),
                                    flags.calibration == flags.save_calibration)))
    throw InputError(
        "--device hybrid and --calibration ask for a calibrated split, and only some ranks have them; give "
        "them to all, or state --split");
  check_same_files(comm, {flags.input, flags.cluster, flags.calibration, flags.checkpoints.restart});
}

}  // namespace multigrain::app
