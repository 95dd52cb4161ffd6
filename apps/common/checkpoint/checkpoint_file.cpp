#include "common/checkpoint/checkpoint_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/checkpoint/earlier_checkpoint.hpp"
#include "common/solver/fingerprint.hpp"
#include "common/text/words.hpp"

namespace multigrain::app {
namespace {

double value_of(const CheckpointHeader::Scalar& scalar) {
  return std::visit([](const auto* number) { return static_cast<double>(*number); }, scalar);
}

}  // namespace

std::uint64_t CheckpointHeader::read(const io::Reader& file) const {
  const auto demand = [&](const std::string& objection) {
    if (!objection.empty()) file.refuse(objection);
  };
  demand(objection_to_kind(file.text("", driver_attribute), file.numbers("", "multigrain_format")));
  for (const auto& [name, text] : identity) demand(objection_to_problem(name, file.text("", name), text));
  for (const auto& [name, scalar] : scalars) demand(set(scalar, file.numbers("", name)));
  for (const auto& [name, list] : lists) *list = file.has(name) ? file.read(name) : std::vector<double>{};
  std::uint64_t checksum = 0;
  demand(join_halves(file.has("checksum") ? file.read("checksum") : std::vector<double>{}, checksum));
  return checksum - fingerprint_of_numbers();
}

std::uint64_t CheckpointHeader::fingerprint_of_numbers() const {
  std::uint64_t sum = 0;
  Index place = -1;
  for (const auto& [name, scalar] : scalars) sum += fingerprint(value_of(scalar), --place);
  for (const auto& [name, list] : lists)
    for (const double value : *list) sum += fingerprint(value, --place);
  return sum;
}

std::string CheckpointHeader::objection_to_kind(const std::string& its_driver,
                                                const std::vector<double>& its_format) const {
  if (its_driver != driver)
    return fmt::format("not a checkpoint of mg-{}{}; --checkpoint writes one", driver,
                       its_driver.empty() ? "" : ", but of mg-" + printable(its_driver));
  if (its_format.size() != 1 || !(its_format[0] >= 1)) return damaged_checkpoint;
  if (its_format[0] > format)
    return fmt::format("this release reads checkpoints of format {}; use a newer Multigrain", format);
  return "";
}

std::string CheckpointHeader::objection_to_problem(const std::string& name, const std::string& stored,
                                                   const std::string& wanted) const {
  if (stored == wanted) return "";
  if (stored.empty()) return damaged_checkpoint;
  const Words theirs = split(stored, '\n');
  const Words ours = split(wanted, '\n');
  const auto [their, our] = std::mismatch(theirs.begin(), theirs.end(), ours.begin(), ours.end());
  if (their == theirs.end() && our == ours.end()) return damaged_checkpoint;
  if (their == theirs.end()) return fmt::format("written without the {} {}; {}", name, *our, remedy);
  if (our == ours.end())
    return fmt::format("written with the {} {} as well; {}", name, printable(*their), remedy);
  return fmt::format("written for the {} {}, not {}; {}", name, printable(*their), *our, remedy);
}

std::string CheckpointHeader::set(const Scalar& scalar, const std::vector<double>& stored) {
  const auto take = [&]<class T>(T* number) {
    const bool fits = std::is_floating_point_v<T> ||
                      std::abs(stored[0]) < static_cast<double>(std::numeric_limits<T>::max());
    if (fits) *number = static_cast<T>(stored[0]);
    return fits;
  };
  return stored.size() == 1 && std::visit(take, scalar) ? "" : damaged_checkpoint;
}

std::string CheckpointHeader::join_halves(const std::vector<double>& halves, std::uint64_t& whole) {
  for (const double half : halves) {
    if (!(half >= 0 && half < 0x1p32)) return damaged_checkpoint;
    whole = whole << 32 | static_cast<std::uint64_t>(half);
  }
  return halves.size() == 2 ? "" : damaged_checkpoint;
}

CheckpointWriter::CheckpointWriter(MPI_Comm comm, CheckpointTarget target, CheckpointHeader header)
    : comm_(comm), header_(std::move(header)), target_(std::move(target)), file_(comm, target_.path) {
  using io::Type;
  constexpr int global = io::Writer::global;
  const auto define_list = [&](const std::string& name, const std::string& dimension, Index length) {
    return file_.variable(name, Type::float64, {file_.dimension(dimension, length)});
  };
  file_.attribute(global, driver_attribute, header_.driver);
  file_.attribute(global, "multigrain_format", header_.format, Type::int32);
  for (const auto& [name, text] : header_.identity) file_.attribute(global, name, text);
  for (const auto& [name, scalar] : header_.scalars) file_.attribute(global, name, value_of(scalar));
  std::erase_if(header_.lists, [](const auto& list) { return list.second->empty(); });
  for (const auto& [name, list] : header_.lists)
    lists_.push_back(define_list(name, name + "_count", std::ssize(*list)));
  checksum_ = define_list("checksum", "checksum_halves", 2);
}

void CheckpointWriter::finish(std::uint64_t fields) {
  for (std::size_t n = 0; n < lists_.size(); ++n) file_.write_whole(lists_[n], *header_.lists[n].second);
  global_sum(comm_, std::span(&fields, 1));
  const std::uint64_t sum = fields + header_.fingerprint_of_numbers();
  file_.write_whole(checksum_, {static_cast<double>(sum >> 32), static_cast<double>(sum & 0xffffffff)});
  agree(comm_, [&] {
    if (rank_of(comm_) == 0) keep_if_of_another_problem(target_, header_);
  });
  file_.close();
}

}  // namespace multigrain::app
