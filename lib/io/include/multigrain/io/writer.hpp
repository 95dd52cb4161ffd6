// Any NetCDF file, block by block, for what <multigrain/io/io.hpp> does not cover.
#pragma once

#include <multigrain/core/mpi.hpp>
#include <multigrain/core/output_file.hpp>
#include <multigrain/io/growing_file.hpp>
#include <multigrain/io/hyperslab.hpp>
#include <multigrain/io/types.hpp>

#include <functional>
#include <memory>
#include <optional>

namespace multigrain::io {

namespace detail {
class SharedFile;
}

/// A new file (CDF-5) that all ranks write at once. Every member is collective. A failure throws Error on
/// every rank, and ends the writing. The file takes its name at close(), and is dropped without it. If some
/// rank does not see the folder, rank 0 writes every rank's blocks.
class Writer {
 public:
  static constexpr int global = -1;      ///< In place of a variable, for the file's own attributes.
  static constexpr Index unlimited = 0;  ///< In place of a length.
  /// Sets the values of a part of a block.
  using Source = std::function<void(const Hyperslab& part, void* values)>;

  Writer(MPI_Comm comm, const std::string& path);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Never waits for another rank.
  ~Writer();

  /// Makes and drops a file there, and looks for that much room, before any work. Throws InputError.
  static void check_writable(MPI_Comm comm, const std::string& path, Index bytes = 1);

  // Define everything before the first write, and the same on all ranks.

  int dimension(const std::string& name, Index length);
  /// The last dimension varies fastest.
  int variable(const std::string& name, Type type, const std::vector<int>& dimensions);
  void attribute(int variable, const std::string& name, const std::string& text);
  /// Stored as `type`.
  void attribute(int variable, const std::string& name, double value, Type type = Type::float64);
  void attribute(int variable, const std::string& name, const std::vector<double>& values, Type type);

  /// Writes this rank's block, which may be empty, from values of that type. They are converted to the
  /// variable's.
  void write(int variable, const Hyperslab& block, Type type, const Source& source);
  /// From adjacent values on the host.
  void write(int variable, const Hyperslab& block, Type type, const void* values);
  template <Storable T>
  void write(int variable, const Hyperslab& block, const T* values) {
    write(variable, block, type_of<T>(), values);
  }
  /// A box of a variable over (..., z, y, x), at the indices `outer` of the dimensions before the grid's.
  template <Storable T>
  void write(int variable, const std::vector<Index>& outer, const halo::Box& box, const T* values) {
    write(variable, block_of(variable, outer, box), values);
  }
  /// A variable of one dimension, from rank 0's values.
  void write_whole(int variable, const std::vector<double>& values);

  void close();
  /// Adds the records to that file instead.
  void close(GrowingFile& whole);

 private:
  struct Extent {
    int dimensions = 0;
    Index bytes = 0;  ///< Of one record, if it has records.
    bool has_records = false;
  };

  [[nodiscard]] Hyperslab block_of(int variable, const std::vector<Index>& outer, const halo::Box& box) const;
  void reserve(int variable, const Hyperslab& block);
  void end_definitions();
  void finish_temporary();

  std::string path_;
  std::optional<OutputFile> output_;  ///< On rank 0.
  std::unique_ptr<detail::SharedFile> file_;
  bool defining_ = true;
  Index definition_bytes_ = 0;
  std::vector<Index> lengths_;   ///< By dimension.
  std::vector<Extent> extents_;  ///< By variable.
  bool all_reserved_ = true;     ///< On rank 0.
};

}  // namespace multigrain::io
