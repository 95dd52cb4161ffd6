#include <multigrain/rng/sobol.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/random/detail/sobol_table.hpp>

namespace multigrain::rng {
namespace {
using JoeKuo = boost::random::detail::qrng_tables::sobol;
static_assert(JoeKuo::max_dimension >= sobol_dimensions);

/// By the recurrence of Bratley and Fox (ACM TOMS 14, 1988), as fractions of 2^32.
std::array<std::uint32_t, 32> direction_numbers(int dimension) {
  std::array<std::uint32_t, 32> v{};
  if (dimension == 0) {
    for (int k = 0; k < 32; ++k) v[k] = 1U << (31 - k);
    return v;
  }
  const unsigned polynomial = JoeKuo::polynomial(dimension - 1);
  const int degree = static_cast<int>(std::bit_width(polynomial)) - 1;
  for (int k = 0; k < degree; ++k) v[k] = std::uint32_t{JoeKuo::minit(dimension - 1, k)} << (31 - k);
  for (int k = degree; k < 32; ++k) {
    v[k] = v[k - degree] >> degree;
    for (int back = 1; back <= degree; ++back)
      if ((polynomial >> (degree - back) & 1) != 0) v[k] ^= v[k - back];
  }
  return v;
}

SobolDimension tabulate(const std::array<std::uint32_t, 32>& directions) {
  // The Gray code is linear: bit k of a point's number brings in directions k and k - 1.
  const auto of_bit = [&](int k) {
    return k < 32 ? reverse_bits(directions[k] ^ (k > 0 ? directions[k - 1] : 0)) : 0;
  };
  const auto fill = [&](auto& table, int first_bit) {
    for (unsigned i = 1; i < std::size(table); ++i)
      table[i] = table[i & (i - 1)] ^ of_bit(first_bit + std::countr_zero(i));
  };
  SobolDimension result{};
  fill(result.low, 0);
  for (int digit = 0; digit < 7; ++digit) fill(result.high[digit], 5 + 4 * digit);
  return result;
}
}  // namespace

std::vector<SobolDimension> sobol_table(Index count) {
  std::vector<SobolDimension> table(std::clamp<Index>(count, 0, sobol_dimensions));
  for (int i = 0; i < std::ssize(table); ++i) table[i] = tabulate(direction_numbers(i));
  return table;
}

}  // namespace multigrain::rng
