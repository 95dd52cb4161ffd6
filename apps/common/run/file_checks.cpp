#include "common/run/file_checks.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/io/writer.hpp>

#include <algorithm>

#include "common/checkpoint/earlier_checkpoint.hpp"
#include "common/cli/output_names.hpp"

namespace multigrain::app {
namespace {

void check_netcdf(MPI_Comm comm, const std::string& path, double least_bytes) {
  if (!path.empty()) io::Writer::check_writable(comm, path, static_cast<Index>(least_bytes));
}

}  // namespace

Outputs::Text check_outputs(MPI_Comm comm, const Flags& flags, const Files& files) {
  Outputs::Text text = Outputs::Text::nowhere;
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    Words paths;
    for (const Files::Output& output : files.outputs) paths.push_back(output.path);
    paths = check_output_names(flags, paths, files.inputs);
    for (const std::string& path : paths)
      if (is_checkpoint(path))
        throw InputError(path + ": it is a checkpoint, which this output would replace; choose another name");
    if (std::ranges::count(paths, standard_output) == 0)
      text = Outputs::Text::to_output;
    else if (!flags.quiet)
      text = Outputs::Text::to_errors;
  });
  for (const Files::Output& output : files.outputs) {
    if (output.continued && !flags.checkpoints.restart.empty()) check_same_files(comm, {output.path});
    if (output.netcdf_bytes > 0) check_netcdf(comm, output.path, output.netcdf_bytes);
  }
  check_netcdf(comm, flags.checkpoints.planned(), files.checkpoint_bytes);
  return text;
}

}  // namespace multigrain::app
