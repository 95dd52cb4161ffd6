#include "multisplit/kernels/cpu_strips.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "multisplit/kernels/interpreter.hpp"

namespace multigrain::multisplit {
namespace {

using Pack = Vector<double>;
using UnalignedPack __attribute__((aligned(8))) = Pack;
constexpr int pack_width = sizeof(Pack) / sizeof(double);
constexpr int packs_per_register = register_pitch / pack_width;

MULTIGRAIN_INLINE Pack ramp() {
  Pack steps{};
  for (int n = 0; n < pack_width; ++n) steps[n] = n;
  return steps;
}

/// One SIMD vector of a strip. Rows are padded, so loads may run past the strip's end; stores may not.
struct PackLane {
  using Real = Pack;
  Index i;
  int live;  ///< Elements inside the strip.
  Pack* registers;
  Pack* carries;

  MULTIGRAIN_INLINE Pack load(const double* row) const {
    return *reinterpret_cast<const UnalignedPack*>(row + i);
  }
  MULTIGRAIN_INLINE Pack fetch(const double* row) const { return load(row); }
  MULTIGRAIN_INLINE void prefetch(const double* row) const {
    __builtin_prefetch(row + i);
    asm volatile("");  // or GCC drops a lambda that only prefetches
  }
#ifdef __AVX512F__
  [[nodiscard]] MULTIGRAIN_INLINE __mmask8 mask() const {
    return _bzhi_u32(0xff, live < pack_width ? live : pack_width);
  }
  MULTIGRAIN_INLINE void store(double* row, Pack value) const {
    _mm512_mask_storeu_pd(row + i, mask(), value);
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack keep(Pack value) const { return _mm512_maskz_mov_pd(mask(), value); }
#else
  [[nodiscard]] MULTIGRAIN_INLINE bool is_whole() const {
    return __builtin_expect(live >= pack_width, 1) != 0;
  }
  MULTIGRAIN_INLINE void store(double* row, Pack value) const {
    if (is_whole()) {
      *reinterpret_cast<UnalignedPack*>(row + i) = value;
      return;
    }
#ifdef __AVX2__
    _mm256_maskstore_pd(row + i, _mm256_cmpgt_epi64(_mm256_set1_epi64x(live), _mm256_setr_epi64x(0, 1, 2, 3)),
                        value);
#else
    row[i] = value[0];
#endif
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack keep(Pack value) const {
    return is_whole() ? value : ramp() < Pack{} + live ? value : Pack{};
  }
#endif
  [[nodiscard]] MULTIGRAIN_INLINE static bool is_zero(Pack value) {
#if defined(__AVX512F__)
    return _mm512_cmp_pd_mask(value, Pack{}, _CMP_NEQ_UQ) == 0;
#elif defined(__AVX2__)
    return _mm256_movemask_pd(_mm256_cmp_pd(value, Pack{}, _CMP_NEQ_UQ)) == 0;
#else
    return value[0] == 0 && value[1] == 0;
#endif
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack x_index() const { return ramp() + static_cast<double>(i); }
  [[nodiscard]] MULTIGRAIN_INLINE bool holds(int index) const {
    return static_cast<std::uint64_t>(index - i) < pack_width;
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack value(const Program& program, int operand) const {
    return operand >= 0 ? registers[operand * packs_per_register] : program.uniforms[~operand] - Pack{};
  }
  [[nodiscard]] MULTIGRAIN_INLINE Pack result(const Program& program, int n) const {
    return value(program, program.results[n]);
  }
  MULTIGRAIN_INLINE void set(int index, Pack value) const { registers[index * packs_per_register] = value; }
  [[nodiscard]] MULTIGRAIN_INLINE Pack carried(int index) const {
    return carries[index * packs_per_register];
  }
  MULTIGRAIN_INLINE void carry(int index, Pack value) const { carries[index * packs_per_register] = value; }
};

struct Strip {
  using Real = Pack;
  static constexpr bool on_gpu = false;
  static constexpr int solve_lead = 4;  ///< The entries that are on their way while one is used.
  static constexpr int member = 0, team = 1;
  static constexpr int sparse_group = has_dense_kernels(compiled_isa) ? most_dense_species : 1;
  int i_begin, i_end, j, k_begin, k_end, heading;
  Pack *sums, *peaks, *carries, *registers;

  template <class Visit>
  MULTIGRAIN_INLINE void each(Visit&& visit) const {
    Index n = 0;
    for (int i = i_begin; i < i_end; i += pack_width, ++n)
      visit(PackLane{i, i_end - i, registers + n, carries + n});
  }

  template <class Work>
  MULTIGRAIN_INLINE static void in_turn(int /*k*/, int /*step*/, Work&& work) {
    work();
  }

  MULTIGRAIN_INLINE void solve(const ColumnFactors& factors, const double* entries, Index pitch) const {
    for (int n = 0; n < factors.step_count; ++n, entries += pitch) {
      const SolveStep step = factors.steps[n];
      each([&](const PackLane& lane) {
        lane.prefetch(entries + solve_lead * pitch);
        lane.carry(step.row,
                   step.applied(lane.fetch(entries), lane.carried(step.row), lane.carried(step.column)));
      });
    }
  }

  /// Calls `use(read)`, where read(n) gives vector n of the operand.
  template <class Use>
  MULTIGRAIN_INLINE void with_operand(const Program& program, int operand, Use&& use) const {
    if (operand >= 0) {
      use([row = registers + Index{operand} * packs_per_register](Index n) { return row[n]; });
    } else {
      use([value = program.uniforms[~operand] - Pack{}](Index) { return value; });
    }
  }

  /// The registers have room to run past the strip's end.
  template <class Formula>
  MULTIGRAIN_INLINE void apply(const Program& program, const Instruction& step, Formula formula) const {
    constexpr int together = 4;
    Pack* const result = registers + Index{step.result} * packs_per_register;
    const Index packs = (i_end - i_begin + pack_width - 1) / pack_width;
    with_operand(program, step.a, [&](auto a) MULTISPLIT_INLINED {
      with_operand(program, step.b, [&](auto b) MULTISPLIT_INLINED {
        with_operand(program, step.c, [&](auto c) MULTISPLIT_INLINED {
          for (Index first = 0; first < packs; first += together) {
            MULTISPLIT_UNROLL
            for (int n = 0; n < together; ++n)
              result[first + n] = formula(a(first + n), b(first + n), c(first + n));
          }
        });
      });
    });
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

  MULTIGRAIN_INLINE void sum(int slot, Pack value) const { sums[slot] += value; }
  MULTIGRAIN_INLINE void peak(int slot, Pack value) const { peaks[slot] = larger(value, peaks[slot]); }
};

/// Takes all by value, so that the kernels' own copies can stay in registers.
__attribute__((noinline, flatten)) void run_program(Strip strip, Program program, int k, Array state,
                                                    Array output) {
  interpret(strip, program, k, state, output);
}

inline void Strip::run(const Program& program, int k, const Array& state, const Array& output) const {
  if (program.length > 0) run_program(*this, program, k, state, output);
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

/// Takes each result out of its vector, which it leaves at 0.
__attribute__((noinline)) void collect(Pack* totals, int sums, int count, double* results) {
  for (int slot = 0; slot < count; ++slot) {
    const Pack total = totals[slot];
    double result = 0;
    for (int n = 0; n < pack_width; ++n)
      result = slot < sums ? result + total[n] : larger<double>(total[n], result);
    results[slot] = result;
    totals[slot] = Pack{};
  }
}

/// First-order transport of all species alike, between equal cells. It leaves so little arithmetic that the
/// tests for the rest would take much of the time.
template <class Some>
MULTIGRAIN_INLINE bool is_plain(const Some& kernel) {
  const Transport& transport = kernel.columns.transport;
  return transport.settling == nullptr && transport.volume.data == nullptr && transport.immobile.size == 0 &&
         !transport.faces[2].wraps && !(transport.limited && std::is_same_v<Some, Residual>);
}

/// Tells the compiler.
MULTIGRAIN_INLINE void make_plain(Columns& columns) {
  Transport& transport = columns.transport;
  transport.settling = nullptr;
  transport.volume = transport.faces[0].per_volume = transport.faces[1].per_volume =
      transport.faces[2].per_volume = columns.factors.vertical.per_volume = Array{};
  transport.immobile.size = columns.factors.settles.size = 0;
  transport.limited = transport.faces[2].wraps = columns.factors.vertical.wraps = false;
}

template <int species, bool plain, class Some>
__attribute__((noinline, flatten)) void sweep(const Some& shared, const Strips& strips) {
  Some kernel = shared;  // a copy that no store can alias
  if constexpr (plain) make_plain(kernel.columns);
  const int sums = kernel.sums(), count = sums + kernel.peaks();
  Pack* const totals = reinterpret_cast<Pack*>(strips.scratch);
  for (int slot = 0; slot < count; ++slot) totals[slot] = Pack{};
  for (Index done = 0; done < strips.count; ++done) {
    const Index n = strips.heading > 0 ? done : strips.count - 1 - done;
    const RowPart part = strips.parts[n];
    double* results = strips.results + n * count;
    if constexpr (Some::listed) {
      for (int slot = 0; slot < count; ++slot) results[slot] = 0;
      ItemRange items{part.begin, part.end, results};
      kernel(items);
    } else {
      Pack* const carries = totals + count;
      StripOf<species> strip{{part.begin, part.end, part.j, strips.k_begin, strips.k_end, strips.heading,
                              totals, totals + sums, carries,
                              carries + Index{kernel.carried()} * packs_per_register}};
      kernel(strip);
      collect(totals, sums, count, results);
    }
  }
}

}  // namespace

template <>
MULTIGRAIN_SIMD_ENTRY void run_strips<compiled_isa>(const Kernel& kernel, const Strips& strips) {
  std::visit(
      [&]<class Some>(const Some& some) {
        with_dense_species<has_dense_kernels(compiled_isa) ? most_dense_species : 0>(some, [&](auto count) {
          if constexpr (count() > 0 && !std::is_same_v<Some, Factor>) {
            if (is_plain(some)) return sweep<count(), true>(some, strips);
          }
          sweep<count(), false>(some, strips);
        });
      },
      kernel);
}

}  // namespace multigrain::multisplit
