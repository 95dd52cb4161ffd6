#include "gpu_choice.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <multigrain/core/posix/handles.hpp>

#include <algorithm>
#include <cerrno>
#include <map>
#include <numeric>
#include <tuple>

namespace multigrain {
namespace {

bool have_a_core_in_common(const std::vector<int>& some, const std::vector<int>& others) {
  return std::find_first_of(some.begin(), some.end(), others.begin(), others.end()) != some.end();
}

/// A name in Linux's abstract socket namespace has one holder, leaves no file, and goes with its process.
/// Nothing listens on it. Returns 0 or the error's number.
int hold_name(const std::string& name) {
  posix::Descriptor holder(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!holder) return errno;
  sockaddr_un address{.sun_family = AF_UNIX};
  ("multigrain-" + std::to_string(std::hash<std::string>()(name))).copy(&address.sun_path[1], 64);
  if (bind(holder.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return errno;
  holder.release();
  return 0;
}

}  // namespace

int distance_to_gpu(const RankResources& rank, std::size_t gpu, const NodeLimits& limits) {
  if (gpu >= rank.cores_near_gpus.size()) return 0;
  const std::vector<int>& near = rank.cores_near_gpus[gpu];
  if (near.empty() || have_a_core_in_common(rank.cores, near)) return 0;
  const bool on_one_socket =
      std::any_of(limits.sockets.begin(), limits.sockets.end(), [&](const auto& cores) {
        return have_a_core_in_common(cores, near) && have_a_core_in_common(cores, rank.cores);
      });
  return on_one_socket ? 1 : 2;
}

std::vector<int> match_gpus(std::span<const RankResources> ranks, const NodeLimits& limits) {
  // A rank with little choice goes first, and one that has a context already keeps it if it can.
  std::vector<std::tuple<int, bool, std::size_t, std::size_t, int>> pairs;
  for (std::size_t i = 0; i < ranks.size(); ++i)
    for (int gpu = 0; gpu < std::ssize(ranks[i].gpus); ++gpu)
      pairs.emplace_back(distance_to_gpu(ranks[i], gpu, limits), gpu != ranks[i].selected_gpu,
                         ranks[i].gpus.size(), i, gpu);
  std::sort(pairs.begin(), pairs.end());

  std::vector<int> chosen(ranks.size(), -1);
  std::map<std::string, std::size_t> users;
  for (std::size_t round = 0; round < ranks.size(); ++round)
    for (const auto& [distance, is_new, choices, i, gpu] : pairs) {
      if (chosen[i] >= 0 || (ranks[i].hybrid && round > 0) || users[ranks[i].gpus[gpu]] > round) continue;
      chosen[i] = gpu;
      ++users[ranks[i].gpus[gpu]];
    }
  return chosen;
}

std::optional<int> claim_gpu(const RankResources& own, const NodeLimits& limits, const std::string& job,
                             int local_rank) {
  // Ranks that see the same GPUs start with different ones, so that no race decides between them.
  std::vector<int> order(own.gpus.size());
  std::iota(order.begin(), order.end(), 0);
  const auto distance = [&](int gpu) { return distance_to_gpu(own, gpu, limits); };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return distance(a) < distance(b); });
  const auto nearest =
      std::count_if(order.begin(), order.end(), [&](int gpu) { return distance(gpu) == distance(order[0]); });
  std::rotate(order.begin(), order.begin() + local_rank % nearest, order.begin() + nearest);

  for (int earlier_claims = 0;; ++earlier_claims)
    for (const int gpu : order) {
      const int failure = hold_name(job + own.gpus[gpu] + '/' + std::to_string(earlier_claims));
      if (failure == 0) return gpu;
      if (failure != EADDRINUSE) return std::nullopt;
    }
}

}  // namespace multigrain
