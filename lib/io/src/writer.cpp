#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/io/soundness.hpp>
#include <multigrain/io/writer.hpp>

#include <algorithm>
#include <cstring>

#include "shared_file.hpp"

namespace multigrain::io {
namespace {

// What each definition adds to the header, by the grammar of CDF-5.
constexpr Index empty_header_bytes = 48;
Index dimension_bytes(const std::string& name) { return 16 + round_up(std::ssize(name), 4); }
Index attribute_bytes(const std::string& name, Index value_bytes) {
  return dimension_bytes(name) + 4 + round_up(value_bytes, 4);
}
Index variable_bytes(const std::string& name, Index dimensions) {
  return dimension_bytes(name) + 8 * dimensions + 32;
}

}  // namespace

Writer::Writer(MPI_Comm comm, const std::string& path)
    : path_(path), file_(std::make_unique<detail::SharedFile>(comm, detail::SharedFile::Use::write, path)) {
  std::string temporary;
  file_->agree([&] {
    if (!file_->is_rank_0()) return;
    if (path.empty()) throw InputError("the name of a file to write is empty");
    temporary = output_.emplace(path).temporary();
    // PnetCDF would remove a device or pipe, to put its file there.
    if (temporary == path) throw Error(path + ": NetCDF needs an ordinary file");
  });
  broadcast(file_->comm(), temporary);
  file_->open(temporary, access(temporary.c_str(), W_OK) == 0);
}

Writer::~Writer() = default;

void Writer::check_writable(MPI_Comm comm, const std::string& path, Index bytes) {
  try {
    Writer(comm, path).file_->close();
  } catch (const MpiError&) {
    throw;
  } catch (const Error& error) {
    throw InputError(error.what());
  }
  agree(comm, [&] {
    if (rank_of(comm) == 0) multigrain::check_writable(path, bytes);
  });
}

int Writer::dimension(const std::string& name, Index length) {
  auto id = static_cast<int>(lengths_.size());  // as PnetCDF numbers them
  file_->call([&] { return ncmpi_def_dim(file_->id(), name.c_str(), length, &id); },
              "the dimension '" + name + "'");
  lengths_.push_back(length);
  definition_bytes_ += dimension_bytes(name);
  return id;
}

int Writer::variable(const std::string& name, Type type, const std::vector<int>& dimensions) {
  auto id = static_cast<int>(extents_.size());
  Extent extent{.dimensions = static_cast<int>(dimensions.size()), .bytes = bytes_of(type)};
  file_->call(
      [&] {
        return ncmpi_def_var(file_->id(), name.c_str(), detail::netcdf_type(type), extent.dimensions,
                             dimensions.data(), &id);
      },
      "the variable '" + name + "'");
  for (const int dimension : dimensions) {
    if (lengths_.at(dimension) == unlimited)
      extent.has_records = true;
    else
      extent.bytes *= lengths_[dimension];
  }
  extents_.push_back(extent);
  definition_bytes_ += variable_bytes(name, extent.dimensions);
  return id;
}

void Writer::attribute(int variable, const std::string& name, const std::string& text) {
  definition_bytes_ += attribute_bytes(name, std::ssize(text));
  file_->call(
      [&] { return ncmpi_put_att_text(file_->id(), variable, name.c_str(), std::ssize(text), text.data()); },
      "the attribute '" + name + "'");
}

void Writer::attribute(int variable, const std::string& name, double value, Type type) {
  attribute(variable, name, std::vector{value}, type);
}

void Writer::attribute(int variable, const std::string& name, const std::vector<double>& values, Type type) {
  definition_bytes_ += attribute_bytes(name, std::ssize(values) * bytes_of(type));
  file_->call(
      [&] {
        return ncmpi_put_att_double(file_->id(), variable, name.c_str(), detail::netcdf_type(type),
                                    std::ssize(values), values.data());
      },
      "the attribute '" + name + "'");
}

void Writer::end_definitions() {
  if (!std::exchange(defining_, false)) return;
  // MPI-IO prints a message of its own where the header finds the disk full.
  file_->agree([&] {
    if (output_) all_reserved_ &= output_->reserve(empty_header_bytes + definition_bytes_);
  });
  file_->call([&] { return ncmpi_enddef(file_->id()); });
}

Hyperslab Writer::block_of(int variable, const std::vector<Index>& outer, const halo::Box& box) const {
  if (variable < 0 || variable >= std::ssize(extents_)) return {};  // which reserve() refuses on all ranks
  const int axes = extents_[variable].dimensions - static_cast<int>(outer.size());
  return Hyperslab::of(outer, box, std::clamp(axes, 0, 3));
}

/// Open MPI's own MPI-IO reports success for a write that found the disk full. So the space is claimed first.
void Writer::reserve(int variable, const Hyperslab& block) {
  file_->agree([&] {
    if (variable < 0 || variable >= std::ssize(extents_))
      throw InputError(path_ + ": there is no variable " + std::to_string(variable) +
                       "; pass a number that variable() gave");
    const int dimensions = extents_[variable].dimensions;
    if (std::ssize(block.start) != dimensions || std::ssize(block.count) != dimensions)
      throw InputError(path_ + ": a block must have a start and a count for each dimension of its variable");
  });
  const Extent& extent = extents_[variable];
  const Index end = extent.has_records && block.values() > 0 ? block.start[0] + block.count[0] : 1;
  const auto last_record = static_cast<Index>(global_max(file_->comm(), static_cast<double>(end))) - 1;
  file_->agree([&] {
    if (!output_) return;
    MPI_Offset offset = 0;
    MPI_Offset record_bytes = 0;
    file_->check(ncmpi_inq_varoffset(file_->id(), variable, &offset));
    file_->check(ncmpi_inq_recsize(file_->id(), &record_bytes));
    all_reserved_ &= output_->reserve(offset + last_record * record_bytes + extent.bytes);
  });
}

void Writer::write(int variable, const Hyperslab& block, Type type, const Source& source) {
  end_definitions();
  reserve(variable, block);
  file_->transfer(variable, block, type, source);
}

void Writer::write(int variable, const Hyperslab& block, Type type, const void* values) {
  const auto* next = static_cast<const std::byte*>(values);
  write(variable, block, type, [&](const Hyperslab& part, void* to) {
    const Index bytes = part.values() * bytes_of(type);
    std::memcpy(to, std::exchange(next, next + bytes), bytes);
  });
}

void Writer::write_whole(int variable, const std::vector<double>& values) {
  write(variable, {{0}, {output_ ? std::ssize(values) : 0}}, values.data());
}

void Writer::finish_temporary() {
  end_definitions();
  file_->close();
  file_->agree([&] {
    if (!output_) return;
    // Where no space could be claimed, a disk that still takes a byte has taken the rest.
    try {
      if (!all_reserved_) multigrain::check_writable(path_);
    } catch (const InputError& error) {
      throw Error(error.what());
    }
    if (soundness_of(output_->temporary()) != Soundness::whole)
      throw Error(path_ + ": cannot write it: a part did not reach the disk, which may be full");
  });
}

void Writer::close() {
  finish_temporary();
  file_->agree([&] {
    if (output_) output_->commit();
  });
}

void Writer::close(GrowingFile& whole) {
  finish_temporary();
  whole.add(file_->comm(), output_);
}

}  // namespace multigrain::io
