#include "loops.hpp"

namespace multigrain::ceilings {
namespace {

using Pack = Vector<double>;
constexpr int width = sizeof(Pack) / sizeof(double);

MULTIGRAIN_INLINE double arithmetic(Pack* packs, int repeats) {
  constexpr int chains = 12;
  const Pack factor = packs[chains];
  Pack products[chains];
  for (int n = 0; n < chains; ++n) products[n] = packs[n];
  for (int repeat = 0; repeat < repeats; ++repeat) {
#pragma GCC unroll 12
    for (Pack& product : products) product *= factor;
  }
  for (int n = 0; n < chains; ++n) packs[n] = products[n];
  return static_cast<double>(repeats) * chains;
}

MULTIGRAIN_INLINE double triad(Pack* packs, Index count, int repeats) {
  const Pack offset = packs[0];
  for (int repeat = 0; repeat < repeats; ++repeat) {
#pragma GCC unroll 8
    for (Index n = 0; n < count; ++n) packs[n] = (packs[count + n] + offset) + packs[2 * count + n];
    asm volatile("" : : : "memory");  // or the compiler would do the last repeat alone
  }
  return static_cast<double>(repeats) * static_cast<double>(count * width);
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY double run_loop<compiled_isa>(Loop loop, std::span<double> values, int repeats) {
  auto* packs = reinterpret_cast<Pack*>(values.data());
  return loop == Loop::arithmetic ? arithmetic(packs, repeats)
                                  : triad(packs, static_cast<Index>(values.size()) / (3 * width), repeats);
}

}  // namespace multigrain::ceilings
