#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include "monitor/monitor.hpp"

int main(int argc, char** argv) {
  using namespace multigrain;
  const app::Launch job = app::this_launch();
  bool understood = false;
  try {
    const monitor::Options options = monitor::parse_options({argv + 1, argv + argc});
    understood = true;
    if (!options.information.empty()) {
      if (job.rank == 0) fmt::print("{}", options.information);
    } else if (options.lists_sensors) {
      fmt::print("{}", monitor::describe_sensors(options));
    } else {
      return monitor::pass_on(monitor::measure(options, job));
    }
    return 0;
  } catch (const std::exception& error) {
    if (understood || job.rank == 0) fmt::print(stderr, "mg-monitor: {}\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
