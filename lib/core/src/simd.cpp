#include <multigrain/core/error.hpp>
#include <multigrain/core/simd.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>

namespace multigrain {
namespace {

Isa supported_isa() {
#if defined(__x86_64__) && !defined(MULTIGRAIN_BASELINE_SIMD)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
    return Isa::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

Isa allowed_isa() {
  const char* cap = std::getenv("MULTIGRAIN_SIMD");
  if (cap == nullptr || *cap == '\0') return Isa::avx512;
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512})
    if (name(isa) == cap) return isa;
  throw InputError(std::string("MULTIGRAIN_SIMD is '") + cap + "'; set it to baseline, avx2 or avx512");
}

}  // namespace

std::string_view name(Isa isa) {
  return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "baseline";
}

Isa best_isa() {
  static const Isa best = std::min(supported_isa(), allowed_isa());
  return best;
}

}  // namespace multigrain
