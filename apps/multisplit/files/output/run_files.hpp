// The files that a run restarts from and writes.
#pragma once

#include "common/output/outputs.hpp"
#include "multisplit/files/output/state_files.hpp"
#include "multisplit/solver/solver.hpp"

namespace multigrain::multisplit {

/// Files with empty names are left out.
struct OutputPaths {
  std::string fields, picture, probes;
};

/// Members are collective over the solver's communicator.
class RunFiles final : private FieldSink {
 public:
  /// Starts the solver, from the checkpoint `restart` if that is named. Throws InputError on every rank. The
  /// case and the solver must outlive it. So must `copy`, which gets the fields from here on unless it is
  /// null.
  RunFiles(MPI_Comm comm, const CaseFile& problem, Solver& solver, OutputPaths paths,
           const std::string& restart, app::Dataset* copy = nullptr);

  /// Writes a checkpoint. Ranks without a subdomain need not call it.
  void save(const app::CheckpointTarget& target);
  /// After the solve: closes the fields' file, and writes the others.
  void finish(const Results& results, app::Outputs& outputs);

 private:
  void write(const Subdomain& domain, double time, std::vector<double> values) override;
  void resume_from(const std::string& restart);

  MPI_Comm comm_;
  const CaseFile& case_;
  Solver& solver_;
  OutputPaths paths_;
  std::optional<FieldOutput> fields_;
  std::optional<FieldRecords> copy_;
  double last_copied_ = -HUGE_VAL;
};

}  // namespace multigrain::multisplit
