// Any file in a classic NetCDF format, block by block, for what <multigrain/io/io.hpp> does not cover.
#pragma once

#include <multigrain/core/mpi.hpp>
#include <multigrain/io/hyperslab.hpp>
#include <multigrain/io/types.hpp>

#include <functional>
#include <memory>

namespace multigrain::io {

namespace detail {
class SharedFile;
}

/// Construction, read() and close() are collective over the communicator, and throw the same InputError on
/// all its ranks. If some rank finds no such file, or another, rank 0 reads every rank's blocks from its own.
class Reader {
 public:
  /// Takes the values of a part of a block.
  using Sink = std::function<void(const Hyperslab& part, const void* values)>;

  Reader(MPI_Comm comm, std::string path);
  /// For one rank of a running MPI job. It needs no close().
  explicit Reader(std::string path) : Reader(MPI_COMM_SELF, std::move(path)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  /// Never waits for another rank.
  ~Reader();

  [[nodiscard]] const std::vector<Declaration>& variables() const { return variables_; }
  [[nodiscard]] bool has(const std::string& variable) const;
  /// Refuses a name that the file lacks.
  [[nodiscard]] const Declaration& declaration(const std::string& variable) const;
  [[nodiscard]] Index records() const { return records_; }

  // An empty name of a variable stands for the file. An absent attribute is empty.
  [[nodiscard]] const std::vector<Attribute>& attributes(const std::string& variable = "") const;
  [[nodiscard]] std::string text(const std::string& variable, const std::string& attribute) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& variable, const std::string& attribute) const;

  /// Reads this rank's block, which may be empty, as values of that type.
  void read(const std::string& variable, const Hyperslab& block, Type type, const Sink& sink) const;
  [[nodiscard]] std::vector<double> read(const std::string& variable, const Hyperslab& block) const;
  /// All of it.
  [[nodiscard]] std::vector<double> read(const std::string& variable) const;

  void close();

  /// Throws InputError, naming the file.
  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  [[nodiscard]] int id_of(const std::string& variable) const;
  [[nodiscard]] Attribute attribute(const std::string& variable, const std::string& name) const;
  [[nodiscard]] Hyperslab all_of(const std::string& variable) const;
  void check_bytes() const;
  void read_header();
  void share_header();

  std::string path_;
  std::unique_ptr<detail::SharedFile> file_;
  std::vector<Declaration> variables_;
  std::vector<std::vector<Attribute>> attributes_;  ///< The file's, then each variable's.
  Index records_ = 0;
};

}  // namespace multigrain::io
