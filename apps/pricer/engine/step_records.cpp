#include "pricer/engine/step_records.hpp"

#include <multigrain/core/portable.hpp>

#include <algorithm>
#include <unordered_map>

namespace multigrain::pricer {
namespace {
/// The widest load of a GPU.
constexpr Index record_alignment = 16;
}  // namespace

std::uint32_t StepRecords::offset_for(const std::string& name, std::size_t bytes, std::size_t alignment) {
  const auto [place, is_new] = offsets_.try_emplace(name, round_up(used_bytes_, alignment));
  if (is_new) used_bytes_ = place->second + bytes;
  return place->second;
}

std::size_t StepRecords::record_bytes() const { return round_up(used_bytes_, record_alignment); }

std::vector<std::byte> StepRecords::bytes(int together) const {
  const int steps = static_cast<int>(watched_.size());
  const std::size_t runs = round_up(steps, 4) / together;
  std::vector<std::byte> all(round_up(scenarios_.size() * runs * sizeof(std::uint32_t), record_alignment));
  std::unordered_map<std::string, std::uint32_t> starts;
  std::string run;
  for (std::size_t s = 0; s < scenarios_.size(); ++s) {
    for (int first = 0; first < steps; first += together) {
      run.assign(together * record_bytes(), 0);
      auto* const records = reinterpret_cast<std::byte*>(run.data());
      for (int step = first; step < std::min(first + together, steps); ++step) {
        std::byte* const record = records + (step - first) * record_bytes();
        std::memcpy(record, &watched_[step], sizeof(int));
        for (const auto& [table, column] : scenarios_[s])
          if (column.read == Read::always || watched_[step] != 0) column.write(step, record + column.offset);
      }
      const auto [start, is_new] = starts.try_emplace(run, all.size());
      if (is_new) all.insert(all.end(), records, records + run.size());
      std::memcpy(&all[(s * runs + first / together) * sizeof(std::uint32_t)], &start->second,
                  sizeof(std::uint32_t));
    }
  }
  return all;
}

}  // namespace multigrain::pricer
