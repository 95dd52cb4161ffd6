#include <sys/stat.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/io/reader.hpp>
#include <multigrain/io/soundness.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "shared_file.hpp"

namespace multigrain::io {
namespace {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

/// The same on ranks that find the same file. Empty if it cannot be read.
std::string identity_of(const std::string& path) {
  struct stat file {};
  if (access(path.c_str(), R_OK) != 0 || stat(path.c_str(), &file) != 0) return "";
  return wire::pack(file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

std::vector<Attribute> attributes_in(const detail::SharedFile& file, int variable) {
  int count = 0;
  file.check(ncmpi_inq_varnatts(file.id(), variable, &count));
  std::vector<Attribute> all(count);
  for (int n = 0; n < count; ++n) {
    NetcdfName name{};
    nc_type type = NC_NAT;
    MPI_Offset length = 0;
    file.check(ncmpi_inq_attname(file.id(), variable, n, name.data()));
    all[n].name = name.data();
    // A damaged name is not found again. The attribute then counts as absent.
    if (ncmpi_inq_att(file.id(), variable, name.data(), &type, &length) != NC_NOERR || length == 0) continue;
    if (type == NC_CHAR) {
      all[n].text.resize(length);
      file.check(ncmpi_get_att_text(file.id(), variable, name.data(), all[n].text.data()));
    } else {
      all[n].numbers.resize(length);
      file.check(ncmpi_get_att_double(file.id(), variable, name.data(), all[n].numbers.data()));
    }
  }
  return all;
}

Declaration declaration_in(const detail::SharedFile& file, int variable, int unlimited) {
  NetcdfName name{};
  nc_type type = NC_NAT;
  int count = 0;
  file.check(ncmpi_inq_var(file.id(), variable, name.data(), &type, &count, nullptr, nullptr));
  Declaration declared{.name = name.data(), .type = detail::type_from_netcdf(type)};
  std::vector<int> ids(count + 1);
  file.check(ncmpi_inq_vardimid(file.id(), variable, ids.data()));
  declared.has_records = count > 0 && ids[0] == unlimited;
  for (int n = declared.has_records ? 1 : 0; n < count; ++n) {
    MPI_Offset length = 0;
    file.check(ncmpi_inq_dim(file.id(), ids[n], name.data(), &length));
    declared.dimensions.push_back({name.data(), length});
  }
  return declared;
}

/// Calls `visit` with the header's plain members in a fixed order, and with each list before its items.
template <class Visit>
void walk_header(std::vector<Declaration>& variables, std::vector<std::vector<Attribute>>& attributes,
                 const Visit& visit) {
  const auto each = [&](auto& list, const auto& visit_item) {
    std::size_t size = list.size();
    visit(size);
    list.resize(size);
    for (auto& item : list) visit_item(item);
  };
  each(variables, [&](Declaration& variable) {
    visit(variable.name, variable.type, variable.has_records);
    each(variable.dimensions, [&](Dimension& dimension) { visit(dimension.name, dimension.length); });
  });
  each(attributes, [&](std::vector<Attribute>& list) {
    each(list, [&](Attribute& one) { visit(one.name, one.text, one.numbers); });
  });
}

}  // namespace

Reader::Reader(MPI_Comm comm, std::string path)
    : path_(std::move(path)),
      file_(std::make_unique<detail::SharedFile>(comm, detail::SharedFile::Use::read, path_)) {
  file_->agree([&] {
    if (file_->is_rank_0()) check_bytes();
  });
  try {
    file_->open(path_, same_on_all(file_->comm(), identity_of(path_)));
  } catch (const InputError&) {
    refuse(broken_file);
  }
  file_->agree([&] {
    if (file_->is_rank_0()) read_header();
  });
  share_header();
}

Reader::~Reader() = default;

void Reader::close() { file_->close(); }

void Reader::refuse(const std::string& reason) const { throw InputError(path_ + ": " + reason); }

void Reader::check_bytes() const {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path_, error))
    refuse(error ? "cannot read it: " + error.message() : "expected a NetCDF file");
  if (access(path_.c_str(), R_OK) != 0) refuse(std::string("cannot read it: ") + std::strerror(errno));
  const Soundness soundness = soundness_of(path_);
  if (soundness == Soundness::other_format)
    refuse("expected NetCDF in the format CDF-5; if this is NetCDF-4, `nccopy -k cdf5` converts it");
  if (soundness == Soundness::broken) refuse(broken_file);
}

void Reader::read_header() {
  int count = 0;
  int unlimited = -1;
  MPI_Offset records = 0;
  file_->check(ncmpi_inq(file_->id(), nullptr, &count, nullptr, &unlimited));
  if (unlimited >= 0) file_->check(ncmpi_inq_dimlen(file_->id(), unlimited, &records));
  records_ = records;
  attributes_.push_back(attributes_in(*file_, NC_GLOBAL));
  for (int id = 0; id < count; ++id) {
    variables_.push_back(declaration_in(*file_, id, unlimited));
    attributes_.push_back(attributes_in(*file_, id));
  }
}

void Reader::share_header() {
  std::string bytes = wire::pack(records_);
  walk_header(variables_, attributes_, [&](const auto&... members) { bytes += wire::pack(members...); });
  broadcast(file_->comm(), bytes);
  std::string_view rest = wire::unpack(bytes, records_);
  walk_header(variables_, attributes_, [&](auto&... members) { rest = wire::unpack(rest, members...); });
}

bool Reader::has(const std::string& variable) const {
  return std::ranges::count(variables_, variable, &Declaration::name) > 0;
}

int Reader::id_of(const std::string& variable) const {
  const auto found = std::ranges::find(variables_, variable, &Declaration::name);
  if (found != variables_.end()) return static_cast<int>(found - variables_.begin());
  std::string names;
  for (const Declaration& other : variables_) names += (names.empty() ? "" : ", ") + other.name;
  std::ranges::replace_if(
      names, [](unsigned char letter) { return letter < ' '; }, '?');
  refuse("it has no variable '" + variable + "'" + (names.empty() ? "" : ", but only " + names));
}

const Declaration& Reader::declaration(const std::string& variable) const {
  return variables_[id_of(variable)];
}

const std::vector<Attribute>& Reader::attributes(const std::string& variable) const {
  return attributes_[variable.empty() ? 0 : id_of(variable) + 1];
}

Attribute Reader::attribute(const std::string& variable, const std::string& name) const {
  const std::vector<Attribute>& all = attributes(variable);
  const auto found = std::ranges::find(all, name, &Attribute::name);
  return found != all.end() ? *found : Attribute{};
}

std::string Reader::text(const std::string& variable, const std::string& attribute) const {
  return this->attribute(variable, attribute).text;
}

std::vector<double> Reader::numbers(const std::string& variable, const std::string& attribute) const {
  return this->attribute(variable, attribute).numbers;
}

Hyperslab Reader::all_of(const std::string& variable) const {
  const Declaration& declared = declaration(variable);
  Hyperslab all;
  if (declared.has_records) all.count.push_back(records_);
  for (const Dimension& dimension : declared.dimensions) all.count.push_back(dimension.length);
  all.start.resize(all.count.size());
  return all;
}

void Reader::read(const std::string& variable, const Hyperslab& block, Type type, const Sink& sink) const {
  file_->agree([&] {
    const std::vector<Index> lengths = all_of(variable).count;
    bool inside = block.start.size() == lengths.size() && block.count.size() == lengths.size();
    for (std::size_t n = 0; inside && block.values() != 0 && n < lengths.size(); ++n)
      inside = block.start[n] >= 0 && block.count[n] > 0 && block.count[n] <= lengths[n] - block.start[n];
    if (!inside) refuse("the block to read lies outside its " + declaration(variable).text());
  });
  file_->transfer(id_of(variable), block, type, sink);
}

std::vector<double> Reader::read(const std::string& variable, const Hyperslab& block) const {
  std::vector<double> values;
  read(variable, block, Type::float64, [&](const Hyperslab& part, const void* from) {
    const auto* first = static_cast<const double*>(from);
    values.reserve(block.values());
    values.insert(values.end(), first, first + part.values());
  });
  return values;
}

std::vector<double> Reader::read(const std::string& variable) const {
  return read(variable, all_of(variable));
}

}  // namespace multigrain::io
