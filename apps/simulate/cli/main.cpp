#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "common/cli/output_names.hpp"
#include "common/output/output_file.hpp"
#include "common/output/outputs.hpp"
#include "common/output/trace_folder.hpp"
#include "simulate/cli/scenario.hpp"
#include "simulate/files/report.hpp"

namespace multigrain::simulate {
namespace {

void say(const std::string& text) { std::fputs(("mg-simulate: " + text + "\n").c_str(), stderr); }

void run(const Options& options) {
  const app::Words files = app::check_output_names({.cluster = options.cluster, .json = options.json},
                                                   {options.csv}, app::files_of_traces(options.traces));
  const Scenario scenario = read_scenario(options);
  const Simulation simulation = simulate(scenario);
  const app::Words warnings = warnings_on(scenario);
  for (const std::string& warning : warnings) say("warning: " + warning);

  using Text = app::Outputs::Text;
  const bool output_is_taken = std::ranges::count(files, standard_output) > 0;
  app::Outputs outputs(options.quiet ? Text::nowhere : output_is_taken ? Text::to_errors : Text::to_output);
  if (!options.json.empty())
    outputs.write(options.json, app::json_text(record_of(scenario, simulation, warnings), 1) + "\n");
  if (!options.csv.empty()) outputs.write(options.csv, table_of(scenario, simulation));
  outputs.print(summary_of(scenario, simulation));
  outputs.finish();
}

}  // namespace
}  // namespace multigrain::simulate

int main(int argc, char** argv) {
  using namespace multigrain;
  try {
    const simulate::Options options = simulate::parse_options({argv + 1, argv + argc});
    if (options.information.empty())
      simulate::run(options);
    else
      app::write_file("-", options.information);
    return 0;
  } catch (const InputError& error) {
    simulate::say(error.what());
    return 2;
  } catch (const std::exception& error) {
    simulate::say(error.what());
    return 1;
  }
}
