// What the checkpoints of all drivers share: a NetCDF file that names its driver, its format and its problem,
// and has a checksum. docs/formats.md describes it.
#pragma once

#include <multigrain/io/reader.hpp>
#include <multigrain/io/writer.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "common/checkpoint/checkpoint_target.hpp"

namespace multigrain::app {

inline constexpr const char* driver_attribute = "multigrain_checkpoint";
inline constexpr const char* damaged_checkpoint = "the checkpoint is damaged; restart from an earlier one";

/// All of a checkpoint but its fields, and the same on every rank. It points at the driver's own numbers, so
/// that one description serves for writing and for reading.
struct CheckpointHeader {
  using Scalar = std::variant<double*, Index*, int*>;
  template <class T>
  using Named = std::vector<std::pair<std::string, T>>;

  std::string driver;
  int format = 1;
  /// What a restart must share with the run that wrote the file. A text has a line for each of its items.
  Named<std::string> identity;
  std::string remedy;  ///< For a restart that does not.
  Named<Scalar> scalars;
  Named<std::vector<double>*> lists;

  /// Sets the numbers from a file that this rank reads alone. Throws InputError. Returns what the
  /// fingerprints of the fields add up to, if the file is whole.
  [[nodiscard]] std::uint64_t read(const io::Reader& file) const;

  [[nodiscard]] std::uint64_t fingerprint_of_numbers() const;

 private:
  // Each returns why the file cannot be used, or nothing.
  [[nodiscard]] std::string objection_to_kind(const std::string& its_driver,
                                              const std::vector<double>& its_format) const;
  [[nodiscard]] std::string objection_to_problem(const std::string& name, const std::string& stored,
                                                 const std::string& wanted) const;
  static std::string set(const Scalar& scalar, const std::vector<double>& stored);
  static std::string join_halves(const std::vector<double>& halves, std::uint64_t& whole);
};

/// Collective. Between its construction and finish(), the driver defines and writes its fields in file().
class CheckpointWriter {
 public:
  CheckpointWriter(MPI_Comm comm, CheckpointTarget target, CheckpointHeader header);

  [[nodiscard]] io::Writer& file() { return file_; }
  /// `fields` is the sum of the fingerprints of the values that this rank wrote, at places from 0 up.
  void finish(std::uint64_t fields = 0);

 private:
  MPI_Comm comm_;
  CheckpointHeader header_;
  CheckpointTarget target_;
  io::Writer file_;
  std::vector<int> lists_;
  int checksum_ = 0;
};

}  // namespace multigrain::app
