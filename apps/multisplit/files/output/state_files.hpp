// The NetCDF files that hold concentrations: the output, and checkpoints. Neither depends on the layout or
// the device.
#pragma once

#include <multigrain/io/writer.hpp>

#include "common/checkpoint/checkpoint_target.hpp"
#include "multisplit/files/output/output_grid.hpp"
#include "multisplit/solver/stepper.hpp"

namespace multigrain::multisplit {

/// The concentrations over time with their coordinates, by the CF conventions. Collective.
class FieldRecords {
 public:
  /// Defines the variables, and writes those that do not change. The arguments must outlive it.
  FieldRecords(const CaseFile& problem, const Workspace& workspace, app::Dataset& file);

  /// `values` are as a FieldSink gets them. They become what is written, with the land marked.
  void append(double time, std::vector<double>& values);
  [[nodiscard]] Index count() const { return records_; }

 private:
  const Workspace& workspace_;
  app::Dataset& file_;
  OutputGrid grid_;
  int time_ = 0;
  std::vector<int> species_;
  Index records_ = 0;
};

/// Those in a file. Collective. Records reach the file at flush(), which costs only the new ones.
class FieldOutput final : public FieldSink {
 public:
  /// With `kept_until`, it opens with the records up to that time of the file that is already at `path`.
  FieldOutput(const CaseFile& problem, const Workspace& workspace, std::string path,
              std::optional<double> kept_until);

  void write(const Subdomain& domain, double time, std::vector<double> values) override;
  void flush();
  [[nodiscard]] double last_time() const { return last_time_; }
  /// Names the last record by its time and its values, whatever the layout. `no_record` if there is none.
  [[nodiscard]] std::string last_record() const;
  static constexpr const char* no_record = "none";

  /// Throws InputError if there is a file at `path` whose records this case cannot continue.
  static void check_continues(const CaseFile& problem, const std::string& path);

 private:
  struct Piece {
    app::NetcdfDataset dataset;
    FieldRecords records;

    Piece(const CaseFile& problem, const Workspace& workspace, const std::string& path)
        : dataset(workspace.domain.comm(), path), records(problem, workspace, dataset) {}
  };
  void begin_piece();
  void copy_records(double until);

  const CaseFile& case_;
  const Workspace& workspace_;
  std::string path_;
  io::GrowingFile file_;
  std::unique_ptr<Piece> piece_;  ///< With the records since the last flush.
  double last_time_ = -HUGE_VAL;
  std::uint64_t last_fingerprint_ = 0;  ///< Of the owned values.
};

/// The sum of the fingerprints of owned values, species by species, as the `layer` of a file of such states.
std::uint64_t fingerprint_of_owned(const Workspace& workspace, int layer, std::span<const double> values);

/// Collective. Writes the integrator's whole memory. `last_record` is that of the run's FieldOutput.
void write_checkpoint(const app::CheckpointTarget& target, const CaseFile& problem, const Stepper& stepper,
                      const std::string& last_record);

/// Its probes are empty if the case has none, or had none.
struct Checkpoint : SavedState {
  /// This rank's part of a sum that is 0, modulo 2^64, if the file is whole.
  std::uint64_t imbalance = 0;
  std::string last_record;  ///< Empty if the file does not say.
};

/// Puts the fields where Integrator::resume expects them. Does not communicate. Throws InputError.
Checkpoint read_checkpoint(const std::string& path, const CaseFile& problem, const Stepper& stepper);

}  // namespace multigrain::multisplit
