#pragma once

#include <multigrain/meter/record.hpp>

#include "common/flags.hpp"

namespace multigrain::monitor {

struct Options {
  app::Words command;
  app::Flags flags;  ///< The device, and those for reporting.
  meter::SensorOptions sensors;
  meter::Site site;
  meter::Work work{.amount = NAN};
  double idle_s = 0;
  bool lists_sensors = false;
  std::string information;  ///< The text for --help or --version, if one was asked for.
};

/// Reads the cluster file too. Throws InputError.
Options parse_options(const app::Words& arguments);

}  // namespace multigrain::monitor
