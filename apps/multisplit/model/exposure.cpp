#include "multisplit/model/exposure.hpp"

#include <algorithm>

namespace multigrain::multisplit {

void Exposure::add(double begin, double end, double first, double last) {
  if (std::max(first, last) > peak) {
    peak = std::max(first, last);
    peak_time = last > first ? end : begin;
  }
  const double level = threshold.value;
  if (first <= level && last <= level) return;
  const auto crossing = [&] { return std::lerp(begin, end, (level - first) / (last - first)); };
  const double from = first > level ? begin : crossing();
  last_above = last > level ? end : crossing();
  arrival = std::min(arrival, from);
  time_above += last_above - from;
}

std::vector<double> numbers_of(std::span<const Exposure> exposures) {
  std::vector<double> numbers;
  for (const Exposure& one : exposures) {
    const auto& [probe, species, value] = one.threshold;
    numbers.insert(numbers.end(), {static_cast<double>(probe), static_cast<double>(species), value, one.since,
                                   one.arrival, one.last_above, one.time_above, one.peak, one.peak_time});
  }
  return numbers;
}

std::vector<Exposure> exposures_from(std::span<const double> numbers) {
  constexpr std::size_t each = 9;
  const auto index = [](double number) { return std::abs(number) < 1e9 ? static_cast<int>(number) : -1; };
  std::vector<Exposure> exposures;
  for (; numbers.size() >= each; numbers = numbers.subspan(each))
    exposures.push_back({{index(numbers[0]), index(numbers[1]), numbers[2]},
                         numbers[3],
                         numbers[4],
                         numbers[5],
                         numbers[6],
                         numbers[7],
                         numbers[8]});
  return exposures;
}

}  // namespace multigrain::multisplit
