#include "multisplit/kernels/cpu_strips.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace multigrain::multisplit {
namespace {

using Pack = Vector<double>;
using UnalignedPack __attribute__((aligned(8))) = Pack;
constexpr int pack_width = sizeof(Pack) / sizeof(double);
constexpr int packs_per_register = longest_strip / pack_width;

MULTIGRAIN_INLINE Pack ramp() {
  Pack steps{};
  for (int n = 0; n < pack_width; ++n) steps[n] = n;
  return steps;
}

/// One SIMD vector of a strip. Rows are padded, so loads may run past the strip's end; stores may not.
struct PackLane {
  using Real = Pack;
  static constexpr bool prefetches_twice = false;
  Index i;
  int live;  ///< Elements inside the strip.
  Pack* registers;

  [[nodiscard]] MULTIGRAIN_INLINE bool is_whole() const {
    return __builtin_expect(live >= pack_width, 1) != 0;
  }
  MULTIGRAIN_INLINE Pack load(const double* row) const {
    return *reinterpret_cast<const UnalignedPack*>(row + i);
  }
  MULTIGRAIN_INLINE Pack fetch(const double* row) const { return load(row); }
  MULTIGRAIN_INLINE void prefetch(const double* row) const { __builtin_prefetch(row + i); }
  MULTIGRAIN_INLINE void store(double* row, Pack value) const {
    if (is_whole()) {
      *reinterpret_cast<UnalignedPack*>(row + i) = value;
    } else {
      store_part(row + i, value, live);
    }
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack keep(Pack value) const {
    return is_whole() ? value : ramp() < Pack{} + live ? value : Pack{};
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack x_index() const { return ramp() + static_cast<double>(i); }
  [[nodiscard]] MULTIGRAIN_INLINE bool holds(int index) const {
    return static_cast<std::uint64_t>(index - i) < pack_width;
  }
  [[nodiscard]] MULTIGRAIN_INLINE bool is_zero(Pack value) const {
    value = keep(value);
#if defined(__AVX512F__)
    return _mm512_cmp_pd_mask(value, Pack{}, _CMP_NEQ_UQ) == 0;
#elif defined(__AVX2__)
    return _mm256_movemask_pd(_mm256_cmp_pd(value, Pack{}, _CMP_NEQ_UQ)) == 0;
#else
    return value[0] == 0 && value[1] == 0;
#endif
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack value(const Program& program, int operand) const {
    return operand >= 0 ? registers[operand * packs_per_register] : program.uniforms[~operand] - Pack{};
  }
  MULTIGRAIN_INLINE void set(int index, Pack value) const { registers[index * packs_per_register] = value; }

  MULTIGRAIN_INLINE static void store_part(double* to, Pack value, int count) {
#if defined(__AVX512F__)
    _mm512_mask_storeu_pd(to, (1U << count) - 1, value);
#elif defined(__AVX2__)
    _mm256_maskstore_pd(to, _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3)),
                        value);
#else
    if (count > 0) to[0] = value[0];
#endif
  }
};

struct Strip {
  using Real = Pack;
  int i_begin, i_end, j, k_begin, k_end;
  Pack* registers;
  double* sums;
  double* peaks;

  template <class Visit>
  MULTIGRAIN_INLINE void each(Visit&& visit) const {
    Pack* own = registers;
    for (int i = i_begin; i < i_end; i += pack_width) visit(PackLane{i, i_end - i, own++});
  }

  template <class Formula>
  MULTIGRAIN_INLINE void apply(const Program& program, const Instruction& step, Formula formula) const {
    const auto loop = [&](auto a, auto b) {
      each([&](const PackLane& lane) {
        lane.set(step.result, formula(a(lane), b(lane), lane.value(program, step.c)));
      });
    };
    const auto varying = [](int index) {
      return [index](const PackLane& lane) { return lane.registers[index * packs_per_register]; };
    };
    const auto uniform = [&](int operand) {
      return [value = program.uniforms[~operand] - Pack{}](const PackLane&) { return value; };
    };
    if (step.a >= 0 && step.b >= 0) return loop(varying(step.a), varying(step.b));
    if (step.a >= 0) return loop(varying(step.a), uniform(step.b));
    if (step.b >= 0) return loop(uniform(step.a), varying(step.b));
    loop(uniform(step.a), uniform(step.b));
  }

  MULTIGRAIN_INLINE void apply_to_elements(const Program& program, const Instruction& step) const {
    each([&](const PackLane& lane) {
      Pack a = lane.value(program, step.a);
      const Pack b = lane.value(program, step.b);
      for (int n = 0; n < pack_width && n < lane.live; ++n) a[n] = library_function(step.op, a[n], b[n]);
      lane.set(step.result, a);
    });
  }

  void run(const Program& program, int k, const Array& state, const Array& output) const;

  MULTIGRAIN_INLINE void sum(int slot, Pack value) const {
    for (int n = 0; n < pack_width; ++n) sums[slot] += value[n];
  }
  MULTIGRAIN_INLINE void peak(int slot, Pack value) const {
    for (int n = 0; n < pack_width; ++n) peaks[slot] = larger<double>(value[n], peaks[slot]);
  }
};

/// Takes the strip by value, so that the kernels' own copy can stay in registers.
__attribute__((noinline, flatten)) void run_program(Strip strip, const Program& program, int k,
                                                    const Array& state, const Array& output) {
  interpret(strip, program, k, state, output);
}

inline void Strip::run(const Program& program, int k, const Array& state, const Array& output) const {
  run_program(*this, program, k, state, output);
}

template <int count>
struct StripOf : Strip {
  static constexpr int species = count;
};

struct ItemRange {
  Index begin, end;
  double* sums;

  template <class Visit>
  MULTIGRAIN_INLINE void each(Visit&& visit) const {
    for (Index n = begin; n < end; ++n) visit(n);
  }
  MULTIGRAIN_INLINE void sum(int slot, double value) const { sums[slot] += value; }
};

template <int species, class Some>
__attribute__((noinline, flatten)) void sweep(const Some& shared, const Strips& strips) {
  const Some kernel = shared;  // a copy that no store can alias
  const Cells& cells = strips.cells;
  if constexpr (Some::listed) {
    const Index end = strips.last * strips.length;
    ItemRange items{strips.first * strips.length, end < cells.end[0] ? end : cells.end[0], strips.results};
    kernel(items);
  } else {
    const Index per_row = divide_up(cells.size(0), strips.length);
    for (Index n = strips.first; n < strips.last; ++n) {
      const int i = cells.begin[0] + static_cast<int>(n % per_row) * strips.length;
      StripOf<species> strip{{i, i + strips.length < cells.end[0] ? i + strips.length : cells.end[0],
                              cells.begin[1] + static_cast<int>(n / per_row), cells.begin[2], cells.end[2],
                              reinterpret_cast<Pack*>(strips.registers), strips.results,
                              strips.results + kernel.sums()}};
      kernel(strip);
    }
  }
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY void run_strips<compiled_isa>(const Kernel& kernel, const Strips& strips) {
  std::visit(
      [&](const auto& some) {
#if defined(__x86_64__) && !defined(__AVX2__)
        sweep<0>(some, strips);  // too rare a processor to be worth more code
#else
        for_species_count(some, [&](auto count) { sweep<count()>(some, strips); });
#endif
      },
      kernel);
}

}  // namespace multigrain::multisplit
