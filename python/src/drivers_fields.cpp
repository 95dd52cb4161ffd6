#include "drivers_fields.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/host.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <numeric>

namespace multigrain::python {
namespace {

constexpr Index most_values_in_a_message = Index{1} << 24;

}  // namespace

void GatheredFields::plan(double bytes, Index records) {
  records_ = records;
  double needed = (is_root_ || to_ == Gather::all ? bytes : 0) + (is_root_ ? 0 : bytes / size_of(comm_));
  global_sum(Communicator::node(comm_).get(), std::span(&needed, 1));
  agree(comm_, [&] {
    if (const auto free = static_cast<double>(host::available_bytes()); needed > free)
      throw InputError(
          fmt::format("the fields would take {} of memory on {}, where {} is free; ask for fewer, or pass "
                      "gather=\"none\" and "
                      "name a file with output=",
                      host::format_bytes(needed), host::name(), host::format_bytes(free)));
  });
}

int GatheredFields::dimension(const std::string& name, Index length) {
  dimensions_.push_back({name, length});
  return static_cast<int>(dimensions_.size()) - 1;
}

int GatheredFields::variable(const std::string& name, io::Type type, const std::vector<int>& dimensions) {
  std::vector<std::string> names;
  std::vector<Index> shape;
  for (const int dimension : dimensions) {
    names.push_back(dimensions_.at(dimension).name);
    shape.push_back(dimensions_[dimension].length);
  }
  header_["variables"].push_back({{"name", name},
                                  {"type", io::name(type)},
                                  {"dimensions", names},
                                  {"shape", shape},
                                  {"attributes", app::Json::object()}});
  values_.emplace_back();
  return static_cast<int>(values_.size()) - 1;
}

app::Json& GatheredFields::attributes_of(int variable) {
  return (variable == global ? header_ : header_["variables"].at(variable))["attributes"];
}

void GatheredFields::attribute(int variable, const std::string& name, const std::string& text) {
  attributes_of(variable)[name] = text;
}

void GatheredFields::attribute(int variable, const std::string& name, double value, io::Type type) {
  const bool is_real = type == io::Type::float32 || type == io::Type::float64;
  attributes_of(variable)[name] = is_real ? app::Json(value) : app::Json(static_cast<Index>(value));
}

void GatheredFields::write(int variable, const io::Hyperslab& block, const double* values) {
  if (block.values() == 0) return;
  if (is_root_) return put_in_place(variable, block, values);
  for (const io::Hyperslab& part :
       block.count.empty() ? std::vector{block} : block.in_parts(most_values_in_a_message)) {
    kept_.push_back({variable, part, {values, values + part.values()}});
    values += part.values();
  }
}

void GatheredFields::put_in_place(int variable, const io::Hyperslab& block, const double* values) {
  auto shape = header_["variables"][variable]["shape"].get<std::vector<Index>>();
  std::vector<double>& whole = values_[variable];
  if (shape.empty()) return whole.assign(1, *values);
  const Index layer = std::accumulate(shape.begin() + 1, shape.end(), Index{1}, std::multiplies{});
  if (shape[0] == unlimited) {
    whole.reserve(records_ * layer);
    shape[0] = block.start[0] + block.count[0];
  }
  whole.resize(std::max(shape[0] * layer, std::ssize(whole)));

  const Index row = block.count.back();
  for (Index first = 0; first < block.values(); first += row) {
    Index place = 0;
    Index rest = first;
    Index stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= block.count[axis], stride *= shape[axis])
      place += (block.start[axis] + rest % block.count[axis]) * stride;
    std::copy_n(values + first, row, whole.begin() + place);
  }
}

/// Each block goes as its place and then its values. An empty message ends them.
void GatheredFields::send_blocks() {
  const Waiting waiting;
  for (Block& block : kept_) {
    const std::string place = wire::pack(block.variable, block.place.start, block.place.count);
    check_mpi(MPI_Send(place.data(), static_cast<int>(place.size()), MPI_BYTE, 0, 0, comm_), "MPI_Send");
    const std::vector<double> values = std::move(block.values);
    check_mpi(MPI_Send(values.data(), static_cast<int>(values.size()), MPI_DOUBLE, 0, 0, comm_), "MPI_Send");
  }
  check_mpi(MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, comm_), "MPI_Send");
}

void GatheredFields::receive_blocks(int rank) {
  const Waiting waiting;
  for (Block block;;) {
    MPI_Status status;
    int bytes = 0;
    check_mpi(MPI_Probe(rank, 0, comm_, &status), "MPI_Probe");
    check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes), "MPI_Get_count");
    std::string place(bytes, '\0');
    check_mpi(MPI_Recv(place.data(), bytes, MPI_BYTE, rank, 0, comm_, MPI_STATUS_IGNORE), "MPI_Recv");
    if (bytes == 0) return;
    wire::unpack(place, block.variable, block.place.start, block.place.count);
    block.values.resize(block.place.values());
    check_mpi(MPI_Recv(block.values.data(), static_cast<int>(block.values.size()), MPI_DOUBLE, rank, 0, comm_,
                       MPI_STATUS_IGNORE),
              "MPI_Recv");
    put_in_place(block.variable, block.place, block.values.data());
  }
}

void GatheredFields::broadcast_values() {
  const Waiting waiting;
  for (std::vector<double>& whole : values_) {
    whole.resize(static_cast<std::size_t>(global_max(comm_, static_cast<double>(whole.size()))));
    for (Index first = 0; first < std::ssize(whole); first += most_values_in_a_message) {
      const auto count = static_cast<int>(std::min(most_values_in_a_message, std::ssize(whole) - first));
      check_mpi(MPI_Bcast(whole.data() + first, count, MPI_DOUBLE, 0, comm_), "MPI_Bcast");
    }
  }
}

void GatheredFields::gather() {
  const int ranks = size_of(comm_);
  const auto first_writer = static_cast<int>(global_min(comm_, header_.is_null() ? ranks : rank_of(comm_)));
  if (first_writer == ranks) return;
  std::string text = app::json_text(header_);
  broadcast(comm_, text, first_writer);
  header_ = app::Json::parse(text);
  values_.resize(header_["variables"].size());

  if (!is_root_) send_blocks();
  for (int rank = 1; is_root_ && rank < ranks; ++rank) receive_blocks(rank);
  if (to_ == Gather::all)
    broadcast_values();
  else if (!is_root_)
    header_ = nullptr;
}

}  // namespace multigrain::python
