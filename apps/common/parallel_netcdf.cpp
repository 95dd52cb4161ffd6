#include "common/parallel_netcdf.hpp"

#include <fmt/format.h>
#include <pnetcdf.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <array>
#include <numeric>

#include "common/netcdf_layout.hpp"

namespace multigrain::app {
namespace {

nc_type stored_as(ParallelNetcdf::Type type) {
  return std::array{NC_BYTE, NC_INT, NC_INT64, NC_FLOAT, NC_DOUBLE}.at(static_cast<int>(type));
}

}  // namespace

ParallelNetcdf::ParallelNetcdf(MPI_Comm comm, const std::string& path) : comm_(comm), path_(path) {
  std::string temporary;
  agree(comm, [&] {
    if (rank_of(comm) != 0) return;
    temporary = file_.emplace(path).temporary();
    // PnetCDF would remove a device or pipe, to put its file there.
    if (temporary == path) throw Error(path + ": NetCDF needs an ordinary file");
  });
  broadcast(comm, temporary);
  check(ncmpi_create(comm, temporary.c_str(), NC_CLOBBER | NC_64BIT_DATA, MPI_INFO_NULL, &id_));
}

void ParallelNetcdf::check_writable(MPI_Comm comm, const std::string& path) {
  try {
    const ParallelNetcdf trial(comm, path);
    trial.check(ncmpi_close(trial.id_));
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

void ParallelNetcdf::check(int status) const {
  agree(comm_, [&] {
    if (status != NC_NOERR)
      throw Error(fmt::format("{}: cannot write it: {}", path_, ncmpi_strerror(status)));
  });
}

int ParallelNetcdf::dimension(const std::string& name, Index length) {
  int id = 0;
  check(ncmpi_def_dim(id_, name.c_str(), length, &id));
  lengths_.push_back(length);
  return id;
}

int ParallelNetcdf::variable(const std::string& name, Type type, const std::vector<int>& dimensions) {
  int id = 0;
  check(ncmpi_def_var(id_, name.c_str(), stored_as(type), static_cast<int>(dimensions.size()),
                      dimensions.data(), &id));
  Extent& extent =
      extents_.emplace_back(Extent{.bytes = std::array{1, 4, 8, 4, 8}.at(static_cast<int>(type))});
  for (const int dimension : dimensions) {
    if (lengths_.at(dimension) == unlimited)
      extent.has_records = true;
    else
      extent.bytes *= lengths_[dimension];
  }
  return id;
}

void ParallelNetcdf::attribute(int variable, const std::string& name, const std::string& text) {
  check(ncmpi_put_att_text(id_, variable, name.c_str(), std::ssize(text), text.data()));
}

void ParallelNetcdf::attribute(int variable, const std::string& name, double value, Type type) {
  check(ncmpi_put_att_double(id_, variable, name.c_str(), stored_as(type), 1, &value));
}

void ParallelNetcdf::end_definitions() {
  if (std::exchange(defining_, false)) check(ncmpi_enddef(id_));
}

/// Open MPI's own MPI-IO reports success for a write that found the disk full. So the space is claimed first.
void ParallelNetcdf::reserve(int variable, Index record) {
  agree(comm_, [&] {
    if (!file_) return;
    const Extent& extent = extents_.at(variable);
    MPI_Offset offset = 0;
    MPI_Offset record_bytes = 0;
    if (ncmpi_inq_varoffset(id_, variable, &offset) != NC_NOERR ||
        ncmpi_inq_recsize(id_, &record_bytes) != NC_NOERR)
      throw Error(path_ + ": cannot write it: PnetCDF does not tell its layout");
    all_reserved_ &= file_->reserve(offset + (extent.has_records ? record * record_bytes : 0) + extent.bytes);
  });
}

void ParallelNetcdf::write_block(int variable, const std::vector<Index>& start,
                                 const std::vector<Index>& count, const void* values, MPI_Datatype type) {
  end_definitions();
  reserve(variable, start.empty() ? 0 : start[0] + std::max<Index>(count[0], 1) - 1);
  const Index total = std::accumulate(count.begin(), count.end(), Index{1}, std::multiplies{});
  std::vector<MPI_Offset> first(start.begin(), start.end());
  if (total == 0) first.assign(first.size(), 0);
  const std::vector<MPI_Offset> sizes(count.begin(), count.end());
  check(ncmpi_put_vara_all(id_, variable, first.data(), sizes.data(), values, total, type));
}

void ParallelNetcdf::write(int variable, const std::vector<Index>& start, const std::vector<Index>& count,
                           const float* values) {
  write_block(variable, start, count, values, MPI_FLOAT);
}

void ParallelNetcdf::write(int variable, const std::vector<Index>& start, const std::vector<Index>& count,
                           const double* values) {
  write_block(variable, start, count, values, MPI_DOUBLE);
}

void ParallelNetcdf::write_whole(int variable, const std::vector<double>& values) {
  write(variable, {0}, {file_ ? std::ssize(values) : 0}, values.data());
}

void ParallelNetcdf::close() {
  end_definitions();
  check(ncmpi_close(id_));
  agree(comm_, [&] {
    if (!file_) return;
    // Where no space could be claimed, a disk that still takes a byte has taken the rest.
    try {
      if (!all_reserved_) app::check_writable(path_);
    } catch (const InputError& error) {
      throw Error(error.what());
    }
    if (netcdf_layout(file_->temporary()) != NetcdfLayout::whole)
      throw Error(path_ + ": cannot write it: a part did not reach the disk, which may be full");
    file_->commit();
  });
}

}  // namespace multigrain::app
