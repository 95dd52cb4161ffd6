#pragma once

#include <multigrain/meter/record.hpp>

#include "common/cli/flags.hpp"

namespace multigrain::monitor {

struct Options {
  app::Words command;
  app::Flags flags;  ///< The device, and those for reporting.
  meter::SensorOptions sensors;
  meter::Site site;
  meter::Work work{.amount = NAN};
  double idle_s = 0;
  bool lists_sensors = false;
  bool profiles_mpi = false;
  std::string mpi_trace;     ///< The folder for it, if one is wanted.
  std::string shared_flags;  ///< As app::shared_flags() packs them.
  std::string information;   ///< The answer to --help, --version or --examples.
  std::string error;         ///< What is wrong with the arguments. All else is then at its default.
};

/// Reads the cluster file too. Bad input is not thrown, because the other ranks must hear of it.
Options parse_options(const app::Words& arguments);

}  // namespace multigrain::monitor
