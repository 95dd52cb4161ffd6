#include "pricer/engine/step_records.hpp"

#include <multigrain/core/portable.hpp>

#include <unordered_map>

namespace multigrain::pricer {
namespace {
/// The widest load of a GPU.
constexpr Index record_alignment = 16;
}  // namespace

std::uint32_t StepRecords::offset_for(const std::string& name, std::size_t bytes, std::size_t alignment) {
  const auto [place, is_new] = offsets_.try_emplace(name, round_up(record_bytes_, alignment));
  if (is_new) record_bytes_ = place->second + bytes;
  return place->second;
}

std::vector<std::byte> StepRecords::bytes() const {
  const std::size_t steps = watched_.size();
  std::vector<std::byte> all(round_up(scenarios_.size() * steps * sizeof(std::uint32_t), record_alignment));
  std::unordered_map<std::string, std::uint32_t> starts;
  std::string record;
  for (std::size_t s = 0; s < scenarios_.size(); ++s) {
    for (std::size_t step = 0; step < steps; ++step) {
      record.assign(round_up(record_bytes_, record_alignment), 0);
      auto* const first = reinterpret_cast<std::byte*>(record.data());
      std::memcpy(first, &watched_[step], sizeof(int));
      for (const auto& [table, column] : scenarios_[s])
        if (column.read == Read::always || watched_[step] != 0)
          column.write(static_cast<int>(step), first + column.offset);
      const auto [start, is_new] = starts.try_emplace(record, all.size());
      if (is_new) all.insert(all.end(), first, first + record.size());
      std::memcpy(&all[(s * steps + step) * sizeof(std::uint32_t)], &start->second, sizeof(std::uint32_t));
    }
  }
  return all;
}

}  // namespace multigrain::pricer
