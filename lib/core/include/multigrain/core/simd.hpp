// One binary for every x86-64 processor: kernels are compiled once per instruction set, and chosen at run
// time.
//
//   kernel.hpp   template <Isa isa> void kernel(Arguments);
//   kernel.cpp   template <> MULTIGRAIN_SIMD_ENTRY void kernel<compiled_isa>(Arguments) { ... }
//   CMake        multigrain_simd_sources(target kernel.cpp)
//   caller       with_isa([&](auto isa) { kernel<isa()>(arguments); });
//
// The linker keeps one copy of an inline function, which may be the widest. So all that an entry calls must
// be inlined into it (MULTIGRAIN_SIMD_ENTRY does that), be local to its file, or be defined out of line
// elsewhere.
#pragma once

#include <string_view>
#include <type_traits>

#define MULTIGRAIN_SIMD_ENTRY __attribute__((flatten))

namespace multigrain {

/// `baseline` is SSE2 on x86-64 and NEON on AArch64.
enum class Isa { baseline, avx2, avx512 };

std::string_view name(Isa isa);

/// The widest set that this processor runs, capped by MULTIGRAIN_SIMD=baseline|avx2|avx512 in the
/// environment.
Isa best_isa();

constexpr int vector_bytes(Isa isa) { return isa == Isa::avx512 ? 64 : isa == Isa::avx2 ? 32 : 16; }

#ifdef MULTIGRAIN_COMPILED_ISA
constexpr Isa compiled_isa = Isa::MULTIGRAIN_COMPILED_ISA;

namespace detail {
// On an alias template itself, GCC drops the attribute when the alias is a dependent template argument.
template <class T, int bytes>
struct VectorOf {
  using Type __attribute__((vector_size(bytes))) = T;
};
}  // namespace detail

/// One register of T, with the arithmetic operators of the GCC and Clang vector extension.
template <class T>
using Vector = typename detail::VectorOf<T, vector_bytes(compiled_isa)>::Type;
#endif

/// Calls `call(std::integral_constant<Isa, isa>{})`.
template <class Call>
decltype(auto) with_isa([[maybe_unused]] Isa isa, Call&& call) {
#if defined(__x86_64__) && !defined(MULTIGRAIN_BASELINE_SIMD)
  if (isa == Isa::avx512) return call(std::integral_constant<Isa, Isa::avx512>{});
  if (isa == Isa::avx2) return call(std::integral_constant<Isa, Isa::avx2>{});
#endif
  return call(std::integral_constant<Isa, Isa::baseline>{});
}

template <class Call>
decltype(auto) with_isa(Call&& call) {
  return with_isa(best_isa(), call);
}

}  // namespace multigrain
