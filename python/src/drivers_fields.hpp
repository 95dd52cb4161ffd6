// A run's fields in memory: the variables of its NetCDF output, each as one whole array.
#pragma once

#include <nlohmann/json.hpp>

#include "common/output/dataset.hpp"
#include "common/output/json.hpp"

namespace multigrain::python {

enum class Gather { root, all, none };

/// Rank 0 puts its blocks in place, and the others keep theirs until gather(). So writing never communicates,
/// and any part of the ranks may do it.
class GatheredFields final : public app::Dataset {
 public:
  /// The communicator must outlive gather().
  GatheredFields(MPI_Comm comm, Gather to) : comm_(comm), is_root_(rank_of(comm) == 0), to_(to) {}

  /// Collective. Throws InputError unless so many bytes in all fit where they will go.
  void plan(double bytes, Index records);

  int dimension(const std::string& name, Index length) override;
  int variable(const std::string& name, io::Type type, const std::vector<int>& dimensions) override;
  void attribute(int variable, const std::string& name, const std::string& text) override;
  void attribute(int variable, const std::string& name, double value, io::Type type) override;
  void write(int variable, const io::Hyperslab& block, const double* values) override;

  /// Collective.
  void gather();

  /// After gather(): "attributes", and "variables" with each one's name, type, dimensions, shape and
  /// attributes. An unlimited length is 0. Null on a rank that gets no fields.
  [[nodiscard]] const app::Json& header() const { return header_; }
  /// By variable.
  std::vector<std::vector<double>>& values() { return values_; }

 private:
  struct Block {
    int variable = 0;
    io::Hyperslab place;
    std::vector<double> values;
  };

  app::Json& attributes_of(int variable);
  void put_in_place(int variable, const io::Hyperslab& block, const double* values);
  void send_blocks();
  void receive_blocks(int rank);
  void broadcast_values();

  MPI_Comm comm_;
  bool is_root_;
  Gather to_;
  Index records_ = 0;
  std::vector<io::Dimension> dimensions_;
  app::Json header_;
  std::vector<std::vector<double>> values_;
  std::vector<Block> kept_;
};

}  // namespace multigrain::python
