#include "pricer/trials.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace multigrain::pricer {

app::Divisible tiles_to_share(const Job& job, Index paths, Engine& engine, const std::string& book) {
  const auto trial = [&job, &engine, paths](Index tiles) {
    return [&job, &engine, paths, tiles] {
      Tally tally(job.plan);
      engine.begin(job);
      engine.simulate({0, tiles, paths});
      engine.collect(tally);
    };
  };
  return {.workload = {.units = tiles_for(job.plan, paths), .alone = trial},
          .description =
              fmt::format("pricer, {}, {} asset-steps a path, generator {}, {} precision",
                          std::filesystem::path(book).filename().string(), job.asset_steps_per_path,
                          static_cast<int>(job.plan.generator), job.tables.single() ? "single" : "double")};
}

}  // namespace multigrain::pricer
