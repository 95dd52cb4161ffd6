// A quick ramp gives each rank's rough speed, and so its likely share. Trials at a quarter of that share and
// at all of it give the fixed cost and the cost of a unit. What a coupled trial takes beyond them goes to the
// borders.
#include <multigrain/balance/calibration.hpp>
#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/core/wire.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

#include "search.hpp"

namespace multigrain::balance {
namespace {

template <class T>
std::vector<T> from_all(MPI_Comm comm, const T& own) {
  std::vector<T> all;
  for (const std::string& bytes : gather_all(comm, wire::pack(own))) wire::unpack(bytes, all.emplace_back());
  return all;
}

/// The time of one step, over at least `calls` calls and `window_s`.
double time_steps(const Step& step, int calls, double window_s) {
  const double start_s = MPI_Wtime();
  double steps = 0;
  for (int call = 0; call < calls || MPI_Wtime() - start_s < window_s; ++call) steps += step();
  return std::max(MPI_Wtime() - start_s, 1e-9) / std::max(steps, 1.0);
}

class Calibrator {
 public:
  Calibrator(MPI_Comm comm, const Workload& workload, const CalibrationOptions& options)
      : comm_(comm), workload_(workload), options_(options) {
    largest_ =
        std::min({workload.units, workload.capacity, std::max(workload.largest_trial, workload.granule)});
  }

  std::vector<Cost> costs() {
    Cost own{.capacity = workload_.capacity, .kind = workload_.kind};
    agree(comm_, [&] { own.unit_s = rough_unit_s(); });
    largest_ = std::min(largest_, whole(options_.longest_step_s / own.unit_s));
    const Index large = std::min(largest_, whole(proportional_share(from_all(comm_, own), rank_of(comm_))));
    const Index small = std::min(large, whole(static_cast<double>(large) / 4));
    const double small_s = time_all(small, options_.window_s / 2, {});
    const double large_s = time_all(large, options_.window_s, options_.under_load);
    if (large > 0) {
      // Noise, or a cache that holds the small trial, must not make either cost negative.
      const double mean_s = large_s / static_cast<double>(large);
      const double slope_s =
          large > small ? (large_s - small_s) / static_cast<double>(large - small) : mean_s;
      own.unit_s = std::clamp(slope_s, std::min(own.unit_s, mean_s) / 2, mean_s);
      own.fixed_s = std::max(0.0, large_s - own.unit_s * static_cast<double>(large));
    }
    std::vector<Cost> all = from_all(comm_, own);
    if (workload_.together && all.size() > 1) add_borders(all, from_all(comm_, large));
    return all;
  }

 private:
  /// At least one granule.
  [[nodiscard]] Index whole(double units) const {
    const double granules =
        std::clamp(units / static_cast<double>(workload_.granule), 1.0, 1e15 / workload_.granule);
    return static_cast<Index>(std::round(granules)) * workload_.granule;
  }

  [[nodiscard]] double rough_unit_s() const {
    double unit_s = 1;
    for (Index units = std::min(workload_.granule, largest_); units > 0;
         units = std::min(8 * units, largest_)) {
      const Step step = workload_.alone(units);
      step();
      const double seconds = std::min(time_steps(step, 1, 0), time_steps(step, 1, 0));
      unit_s = seconds / static_cast<double>(units);
      if (units == largest_ || seconds > options_.longest_step_s / 8) break;
    }
    return unit_s;
  }

  /// In proportion to speed, with what does not fit on some ranks going to the others.
  [[nodiscard]] double proportional_share(const std::vector<Cost>& rough, int rank) const {
    return static_cast<double>(split(workload_.units, rough, {.least_gain = -1}).units[rank]);
  }

  /// Collective. A rank that has its figure goes on working until all have theirs.
  double time_all(Index units, double window_s,
                  const decltype(CalibrationOptions::under_load)& under_load) const {
    std::optional<Step> step;
    agree(comm_, [&] {
      if (units > 0) step.emplace(workload_.alone(units))();
    });
    const auto run = [&](double seconds) {
      double step_s = 0;
      MPI_Request all_timed = MPI_REQUEST_NULL;
      std::exception_ptr failure;
      const auto attempt = [&](auto call) {
        try {
          if (step && !failure) call();
        } catch (...) {
          failure = std::current_exception();
        }
      };
      attempt([&] { step_s = time_steps(*step, 2, seconds); });
      check_mpi(MPI_Ibarrier(comm_, &all_timed), "MPI_Ibarrier");
      for (int done = 0; done == 0;) {
        for (int poll = 0; poll < 16 && done == 0; ++poll)
          check_mpi(MPI_Test(&all_timed, &done, MPI_STATUS_IGNORE), "MPI_Test");
        if (done == 0) attempt([&] { (*step)(); });
      }
      agree(comm_, [&] {
        if (failure) std::rethrow_exception(failure);
      });
      return step_s;
    };
    const double step_s = run(window_s);
    if (under_load) under_load(run);
    return step_s;
  }

  /// Shares that all take equally long: of the whole work, or less, so that no rank has more than its `most`.
  /// Unlike split(), it leaves no rank out, since each must show what its borders cost.
  [[nodiscard]] std::vector<Index> balanced_shares(const std::vector<Cost>& costs,
                                                   const std::vector<Index>& most) const {
    const auto overhead_s = [&](std::size_t rank) {
      return costs[rank].fixed_s + costs[rank].border_s * borders_of(rank, {0, costs.size() - 1});
    };
    double step_s = INFINITY;
    double units = static_cast<double>(workload_.units);
    double units_per_s = 0;
    for (std::size_t rank = 0; rank < costs.size(); ++rank) {
      step_s = std::min(step_s, overhead_s(rank) + costs[rank].unit_s * static_cast<double>(most[rank]));
      units += overhead_s(rank) / costs[rank].unit_s;
      units_per_s += 1 / costs[rank].unit_s;
    }
    step_s = std::min(step_s, units / units_per_s);
    std::vector<Index> shares;
    for (std::size_t rank = 0; rank < costs.size(); ++rank)
      shares.push_back(std::min(most[rank], whole((step_s - overhead_s(rank)) / costs[rank].unit_s)));
    return shares;
  }

  void add_borders(std::vector<Cost>& costs, const std::vector<Index>& tried) const {
    if (std::find(tried.begin(), tried.end(), 0) != tried.end()) return;
    const std::vector<Index> shares = balanced_shares(costs, tried);
    if (!workload_.waited_s) {
      const double excess_s = time_together(shares, options_.window_s).first - predict(costs, shares).step_s;
      for (Cost& cost : costs) cost.border_s = std::max(excess_s, 0.0) / (costs.size() > 2 ? 2 : 1);
      return;
    }
    // The costs hold best near the shares that were tried, and the first trial moves those.
    charge_own_borders(costs, shares, options_.window_s);
    charge_own_borders(costs, balanced_shares(costs, from_all(comm_, largest_)), 2 * options_.window_s);
  }

  /// Only the time that even the busiest rank waits is lost to all. A rank that is slower than foreseen
  /// pays for that itself, and so gets less work, not none.
  void charge_own_borders(std::vector<Cost>& costs, const std::vector<Index>& shares, double window_s) const {
    const auto [coupled_s, own_busy_s] = time_together(shares, window_s);
    const std::vector<double> busy_s = from_all(comm_, own_busy_s);
    const double lost_s = std::max(coupled_s - *std::max_element(busy_s.begin(), busy_s.end()), 0.0);
    for (std::size_t rank = 0; rank < costs.size(); ++rank) {
      Cost& cost = costs[rank];
      const double alone_s = cost.seconds(shares[rank], 0);
      const double scale = std::clamp(busy_s[rank] / alone_s, 0.5, 1.0);
      cost.fixed_s *= scale;
      cost.unit_s *= scale;
      cost.border_s =
          (std::max(busy_s[rank] - alone_s, 0.0) + lost_s) / borders_of(rank, {0, costs.size() - 1});
    }
  }

  /// Collective. The time of a coupled step, and the part of it in which this rank does not wait.
  [[nodiscard]] std::pair<double, double> time_together(const std::vector<Index>& shares,
                                                        double window_s) const {
    const auto waited_s = [&] { return workload_.waited_s ? workload_.waited_s() : 0; };
    const Step step = workload_.together(shares);
    step();
    barrier(comm_);
    // The ranks must make equally many calls, so they look at the clock together, ever more rarely.
    const double start_s = MPI_Wtime();
    double spent_s = 0;
    double busy_s = 0;
    double steps = 0;
    for (int calls = 1; spent_s < window_s; calls += 1 + calls / 4) {
      busy_s -= MPI_Wtime() - waited_s();
      for (int call = 0; call < calls; ++call) steps += step();
      busy_s += MPI_Wtime() - waited_s();
      spent_s = global_max(comm_, MPI_Wtime() - start_s);
    }
    steps = std::max(global_max(comm_, steps), 1.0);
    return {spent_s / steps, busy_s / steps};
  }

  MPI_Comm comm_;
  const Workload& workload_;
  const CalibrationOptions& options_;
  Index largest_ = 0;
};

}  // namespace

std::vector<Cost> calibrate(MPI_Comm comm, const Workload& workload, const CalibrationOptions& options) {
  const Communicator own = multigrain::detail::private_communicator(comm);
  agree(own.get(), [&] {
    if (workload.units < 1 || workload.granule < 1 || workload.capacity < 0 || !workload.alone)
      throw InputError("a calibration needs units, a granule of at least 1, and a trial");
  });
  multigrain::detail::require_same(
      own.get(),
      wire::pack(workload.units, workload.granule, options.window_s, static_cast<bool>(workload.together),
                 static_cast<bool>(workload.waited_s), static_cast<bool>(options.under_load)),
      "a calibration's units, granule and window, and which of its functions are given,");
  return Calibrator(own.get(), workload, options).costs();
}

}  // namespace multigrain::balance
