#include "packing/copy.hpp"

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <tuple>

namespace multigrain::halo::detail {
namespace {

/// Two tasks fit in the first-level cache.
constexpr Index task_bytes = 8 << 10;

/// Less is not worth waking threads for. Threads that computed the rim still hold it in their own caches,
/// from which one thread fetches this much in some tens of microseconds.
constexpr Index threaded_bytes = 64 << 10;

/// A short run still moves a whole cache line.
Index moved_bytes(const Copy& copy) { return copy.runs() * std::max<Index>(copy.run_bytes, 64); }

/// A mirror has a loop over the halo's few layers. A task stays in cache, so that one may go outside.
void put_longer_loop_inside(Copy& task) {
  if (task.counts[0] > 4 || task.counts[1] <= task.counts[0]) return;
  std::swap(task.counts[0], task.counts[1]);
  std::swap(task.from.strides[0], task.from.strides[1]);
  std::swap(task.to.strides[0], task.to.strides[1]);
}

void split_into_tasks(const Copy& copy, std::vector<Copy>& tasks) {
  const int loop = copy.counts[2] > 1 ? 2 : copy.counts[1] > 1 ? 1 : 0;
  const Index count = copy.counts[loop];
  const Index step = divide_up(count, divide_up(moved_bytes(copy), task_bytes));
  for (Index first = 0; first < count; first += step) {
    Copy& task = tasks.emplace_back(copy);
    task.counts[loop] = std::min(step, count - first);
    task.from.offset += first * copy.from.strides[loop];
    task.to.offset += first * copy.to.strides[loop];
    put_longer_loop_inside(task);
  }
}

/// Calls `move(to, from)` for each run.
template <class Move>
void for_each_run(const Copy& copy, std::byte* field, const Move& move) {
  const Index count = copy.counts[0];
  const Index from_step = copy.from.strides[0];
  const Index to_step = copy.to.strides[0];
  for (Index k = 0; k < copy.counts[2]; ++k)
    for (Index j = 0; j < copy.counts[1]; ++j) {
      const std::byte* from = copy.from.first(field) + j * copy.from.strides[1] + k * copy.from.strides[2];
      std::byte* to = copy.to.first(field) + j * copy.to.strides[1] + k * copy.to.strides[2];
#pragma GCC unroll 4
      for (Index i = 0; i < count; ++i) move(to + i * to_step, from + i * from_step);
    }
}

/// A length known at compile time turns memcpy into a few moves. 0 stands for any other.
template <Index fixed_bytes>
void copy_runs(const Copy& copy, std::byte* field) {
  for_each_run(copy, field, [bytes = copy.run_bytes](std::byte* to, const std::byte* from) {
    std::memcpy(to, from, fixed_bytes > 0 ? fixed_bytes : bytes);
  });
}

template <class T>
T load_word(const void* address) {
  T word;
  std::memcpy(&word, address, sizeof word);
  return word;
}

template <class T, Operation operation>
void combine_runs(const Copy& copy, std::byte* field) {
  const auto combine = [constant = load_word<T>(&copy.constant)](std::byte* to, const std::byte* from) {
    const T word =
        combined(operation, operation == Operation::set ? constant : load_word<T>(from), load_word<T>(to));
    std::memcpy(to, &word, sizeof word);
  };
  if (copy.run_bytes == sizeof(T)) return for_each_run(copy, field, combine);
  if (copy.run_bytes == 2 * sizeof(T))
    return for_each_run(copy, field, [combine](std::byte* to, const std::byte* from) {
      combine(to, from);
      combine(to + sizeof(T), from + sizeof(T));
    });
  for_each_run(copy, field, [combine, bytes = copy.run_bytes](std::byte* to, const std::byte* from) {
#pragma omp simd
    for (Index at = 0; at < bytes; at += sizeof(T)) combine(to + at, from + at);
  });
}

/// Kept apart, so that the plain copies stay short.
[[gnu::noinline]] void combine_on_host(const Copy& copy, std::byte* field) {
  with_type_of(copy.word, [&]<class T>(T) {
    switch (copy.operation) {
      case Operation::negate:
        return combine_runs<T, Operation::negate>(copy, field);
      case Operation::add:
        return combine_runs<T, Operation::add>(copy, field);
      case Operation::subtract:
        return combine_runs<T, Operation::subtract>(copy, field);
      default:
        return combine_runs<T, Operation::set>(copy, field);
    }
  });
}

void copy_on_host(const Copy& copy, Addresses fields) {
  std::byte* field = fields[copy.field];
  if (copy.operation != Operation::copy) return combine_on_host(copy, field);
  switch (copy.run_bytes) {
    case 4:
      return copy_runs<4>(copy, field);
    case 8:
      return copy_runs<8>(copy, field);
    case 12:
      return copy_runs<12>(copy, field);
    case 16:
      return copy_runs<16>(copy, field);
    case 24:
      return copy_runs<24>(copy, field);
    case 32:
      return copy_runs<32>(copy, field);
    case 64:
      return copy_runs<64>(copy, field);
    default:
      return copy_runs<0>(copy, field);
  }
}

}  // namespace

Copy simplified(const Copy& copy) {
  Copy result = copy;
  int loops = 0;
  for (int i = 0; i < 3; ++i) {
    const Index count = copy.counts[i];
    const Index from = copy.from.strides[i];
    const Index to = copy.to.strides[i];
    if (count == 1) continue;
    if (loops == 0 && from == result.run_bytes && to == result.run_bytes) {
      result.run_bytes *= count;
    } else if (loops > 0 && from == result.from.strides[loops - 1] * result.counts[loops - 1] &&
               to == result.to.strides[loops - 1] * result.counts[loops - 1]) {
      result.counts[loops - 1] *= count;
    } else {
      result.counts[loops] = count;
      result.from.strides[loops] = from;
      result.to.strides[loops++] = to;
    }
  }
  for (; loops < 3; ++loops) {
    result.counts[loops] = 1;
    result.from.strides[loops] = result.to.strides[loops] = 0;
  }
  return result;
}

HostCopies::HostCopies(const std::vector<Copy>& copies, int most_threads) {
  Index bytes = 0;
  for (const Copy& copy : copies) bytes += moved_bytes(copy);
  if (bytes >= threaded_bytes) threads_ = most_threads;
  for (const Copy& copy : copies) split_into_tasks(copy, copies_);
  // A row's end and the next row's start share cache lines and pages, but belong to opposite faces. Going
  // through each field by address fetches them once. Unpacking begins with the field that was packed last,
  // whose rim is the likeliest to be in cache still.
  const auto position = [](const Copy& copy) {
    return copy.from.buffer == nullptr ? std::tuple(copy.wave, copy.field, copy.from.offset)
                                       : std::tuple(copy.wave, -copy.field, copy.to.offset);
  };
  std::sort(copies_.begin(), copies_.end(),
            [&](const Copy& a, const Copy& b) { return position(a) < position(b); });
  for (Index end = 1; end <= std::ssize(copies_); ++end)
    if (end == std::ssize(copies_) || copies_[end].wave != copies_[end - 1].wave) wave_bounds_.push_back(end);
}

void HostCopies::run(Addresses fields) const {
  if (threads_ == 1 || omp_in_parallel() != 0) {
    for (const Copy& copy : copies_) copy_on_host(copy, fields);
    return;
  }
#pragma omp parallel num_threads(threads_)
  for (std::size_t wave = 1; wave < wave_bounds_.size(); ++wave) {
    if (wave > 1) {
#pragma omp barrier
    }
#pragma omp for schedule(static) nowait
    for (Index i = wave_bounds_[wave - 1]; i < wave_bounds_[wave]; ++i) copy_on_host(copies_[i], fields);
  }
}

}  // namespace multigrain::halo::detail
