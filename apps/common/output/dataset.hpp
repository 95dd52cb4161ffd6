// Where a driver's fields go: into a NetCDF file, or to a caller who wants them as arrays.
#pragma once

#include <multigrain/io/writer.hpp>

namespace multigrain::app {

/// Named variables over named dimensions. The members mean what those of io::Writer do, and the ranks that
/// compute call them together.
class Dataset {
 public:
  static constexpr int global = io::Writer::global;
  static constexpr Index unlimited = io::Writer::unlimited;

  virtual ~Dataset() = default;

  virtual int dimension(const std::string& name, Index length) = 0;
  virtual int variable(const std::string& name, io::Type type, const std::vector<int>& dimensions) = 0;
  virtual void attribute(int variable, const std::string& name, const std::string& text) = 0;
  virtual void attribute(int variable, const std::string& name, double value, io::Type type) = 0;
  virtual void write(int variable, const io::Hyperslab& block, const double* values) = 0;
};

class NetcdfDataset final : public Dataset {
 public:
  NetcdfDataset(MPI_Comm comm, const std::string& path) : file_(comm, path) {}

  int dimension(const std::string& name, Index length) override { return file_.dimension(name, length); }
  int variable(const std::string& name, io::Type type, const std::vector<int>& dimensions) override {
    return file_.variable(name, type, dimensions);
  }
  void attribute(int variable, const std::string& name, const std::string& text) override {
    file_.attribute(variable, name, text);
  }
  void attribute(int variable, const std::string& name, double value, io::Type type) override {
    file_.attribute(variable, name, value, type);
  }
  void write(int variable, const io::Hyperslab& block, const double* values) override {
    file_.write(variable, block, values);
  }

  /// To close it.
  io::Writer& file() { return file_; }

 private:
  io::Writer file_;
};

}  // namespace multigrain::app
