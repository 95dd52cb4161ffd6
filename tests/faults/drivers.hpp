// The drivers with checkpoints, on the kept samples, for the tests that all of them must pass.
#pragma once

#include <gmock/gmock.h>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/record.hpp"

namespace multigrain::faults {

using nlohmann::json;
using test::in_folder;
using test::names_in;
using test::run_script;
using test::side_by_side;
using test::Words;
using test::operator+;
using testing::HasSubstr;

inline std::string sample(const std::string& name) { return test::source_file("tests/formats/" + name); }

struct Job {
  std::string driver;
  std::string input;    ///< A sample.
  Words brief;          ///< The flags of a run that takes a moment,
  std::string halfway;  ///< and a place within it for --stop-at.
  Words endless;        ///< The flags of one that takes hours.
  Words outputs;        ///< The driver's own flags that name one.

  [[nodiscard]] Words on(const std::string& device, const std::string& file) const {
    return {test::program("mg-" + driver), file, "--device", device, "--threads", "1", "--quiet"};
  }
  [[nodiscard]] Words brief_run(const std::string& device = "cpu") const {
    return on(device, sample(input)) + brief;
  }
  [[nodiscard]] Words endless_run(const test::Scratch& folder) const {
    if (driver != "multisplit") return on("cpu", sample(input)) + endless;
    return on("cpu", folder.write(input,
                                  "grid = { size = [8, 2, 1] }\ntime = { end = 1e9, max_step = 1 }\n"
                                  "species = [{ name = 'A' }]\nprobe = [{ at = [0.5, 0.5, 0.5] }]"));
  }
};

inline void PrintTo(const Job& job, std::ostream* out) { *out << job.driver; }

inline const Job jacobi_job{.driver = "jacobi",
                            .input = "plate-1.toml",
                            .brief = {"--tolerance", "1e-9"},
                            .halfway = "1",
                            .endless = {"--iterations", "1e15"},
                            .outputs = {"--output", "--picture"}};
inline const Job pricer_job{.driver = "pricer",
                            .input = "book-1.json",
                            .brief = {"--paths", "4096", "--greeks"},
                            .halfway = "10000",
                            .endless = {"--paths", "1e11", "--greeks"},
                            .outputs = {"--csv"}};
inline const Job multisplit_job{.driver = "multisplit",
                                .input = "case-1.toml",
                                .halfway = "0.7",
                                .outputs = {"--output", "--picture", "--probes"}};

inline auto every_driver() { return testing::Values(jacobi_job, pricer_job, multisplit_job); }

/// The run ended with that status and one message, which holds `words`.
inline void expect_failure(const test::Outcome& outcome, const Job& job, int status,
                           const std::string& words) {
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_EQ(test::occurrences(outcome.err, "mg-" + job.driver + ": "), 1) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr(words));
}

/// Before a program: adds its process's number to the file "ranks" in that folder.
inline Words noting_its_id(const test::Scratch& folder) {
  return {"sh", "-c", R"(echo $$ >> "$0"; exec "$@")", folder.path("ranks")};
}

inline json results_of(const Words& command, int ranks = 0) {
  return test::record_of(test::on_ranks(ranks, command + Words{"--json", "-"}))["results"];
}

}  // namespace multigrain::faults
