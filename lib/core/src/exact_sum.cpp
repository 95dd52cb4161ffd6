#include <multigrain/core/exact_sum.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace multigrain {
namespace {
constexpr std::int64_t digit_mask = 0xffffffff;
constexpr int lowest_exponent = -1074;  // of bit 0 of digit 0
}  // namespace

void ExactSum::add(double term) {
  spread(term, [&](int index, std::int64_t amount) { words_[index] += amount; });
  if (++uncarried_ == 1 << 20) carry();
}

void ExactSum::add(const ExactSum& other) {
  carry();
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] += other.words_[i];
  carry();
}

void ExactSum::carry() {
  for (int i = 0; i + 1 < digits; ++i) {
    words_[i + 1] += words_[i] >> 32;
    words_[i] &= digit_mask;
  }
  uncarried_ = 0;
}

std::span<std::int64_t> ExactSum::words() {
  carry();
  return words_;
}

double ExactSum::value() const {
  const bool plus_infinity = words_[digits] > 0;
  const bool minus_infinity = words_[digits + 1] > 0;
  if (words_[digits + 2] > 0 || (plus_infinity && minus_infinity)) return std::nan("");
  if (plus_infinity || minus_infinity)
    return (plus_infinity ? 1 : -1) * std::numeric_limits<double>::infinity();

  ExactSum magnitude = *this;
  magnitude.carry();
  auto& word = magnitude.words_;
  const bool negative = word[digits - 1] < 0;
  if (negative) {
    for (int i = 0; i < digits; ++i) word[i] = -word[i];
    magnitude.carry();
  }
  int top = digits - 1;
  while (top > 2 && word[top] == 0) --top;

  // Three digits hold at least 65 bits, so a sticky last bit makes the one conversion round correctly.
  __uint128_t leading = 0;
  for (int i = top; i > top - 3; --i) leading = leading << 32 | static_cast<std::uint64_t>(word[i]);
  if (std::any_of(word.begin(), word.begin() + top - 2, [](std::int64_t w) { return w != 0; })) leading |= 1;
  const double rounded = std::ldexp(static_cast<double>(leading), 32 * (top - 2) + lowest_exponent);
  return negative ? -rounded : rounded;
}

}  // namespace multigrain
