// Baseline: examples/pricer/asian.json with Philox and libm, in loops that the compiler vectorises.
// Prints "workload precision steps-per-second price".
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>

namespace {
constexpr int batch = 256;
constexpr int fixings = 256;

void philox_batch(std::uint32_t block, std::uint32_t first_path, std::uint32_t (&words)[4][batch]) {
#pragma omp simd
  for (int i = 0; i < batch; ++i) {
    std::uint32_t a = block, b = 0, c = first_path + i, d = 0;
#pragma GCC unroll 10
    for (std::uint32_t round = 0; round < 10; ++round) {
      const std::uint64_t left = std::uint64_t{0xD2511F53} * a;
      const std::uint64_t right = std::uint64_t{0xCD9E8D57} * c;
      a = (right >> 32) ^ b ^ (1 + round * 0x9E3779B9);
      c = (left >> 32) ^ d ^ (round * 0xBB67AE85);
      b = right;
      d = left;
    }
    words[0][i] = a;
    words[1][i] = b;
    words[2][i] = c;
    words[3][i] = d;
  }
}

template <class Real>
double payoff_sum(std::uint32_t first_path) {
  constexpr Real drift = 0.03 / fixings;
  constexpr Real deviation = 0.2 / 16;
  constexpr Real to_angle = M_PI * 0x1p-31;
  alignas(64) Real log_ratio[batch] = {}, sum[batch] = {}, cosine[batch];
  alignas(64) std::uint32_t words[4][batch];
  for (int block = 0; block < fixings / 4; ++block) {
    philox_batch(block, first_path, words);
    for (int pair = 0; pair < 4; pair += 2) {
      // The cosine has its own loop, or the compiler would call a sincos that has no vector form.
#pragma omp simd
      for (int i = 0; i < batch; ++i)
        cosine[i] = std::cos(static_cast<std::int32_t>(words[pair + 1][i]) * to_angle);
#pragma omp simd
      for (int i = 0; i < batch; ++i) {
        const Real u = (static_cast<std::int32_t>(words[pair][i] / 2) + Real(0.5)) * Real(0x1p-31);
        const Real radius = deviation * std::sqrt(-2 * std::log(u));
        const Real half_way = log_ratio[i] + drift + radius * cosine[i];
        log_ratio[i] =
            half_way + drift + radius * std::sin(static_cast<std::int32_t>(words[pair + 1][i]) * to_angle);
        sum[i] += std::exp(half_way) + std::exp(log_ratio[i]);
      }
    }
  }
  double total = 0;
  for (const Real levels : sum) total += 100 * std::max(levels / double{fixings} - 1, 0.0);
  return total;
}

template <class Real>
void report(const char* precision) {
  const int paths = omp_get_max_threads() << 18;
  double best_s = 1e9;
  double total = 0;
  for (int trial = 0; trial < 3; ++trial) {
    const double start_s = omp_get_wtime();
    total = 0;
#pragma omp parallel for reduction(+ : total) schedule(dynamic, 4)
    for (int first = 0; first < paths; first += batch) total += payoff_sum<Real>(first);
    best_s = std::min(best_s, omp_get_wtime() - start_s);
  }
  std::printf("asian %s %g %g\n", precision, paths / best_s * fixings, std::exp(-0.05) * total / paths);
}
}  // namespace

int main() {
  report<float>("single");
  report<double>("double");
}
