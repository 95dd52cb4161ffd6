#include <multigrain/core/stopwatch.hpp>

#include <algorithm>
#include <cstring>

#include "packing/queue.hpp"

namespace multigrain::halo::detail {
namespace {

class SimulatedQueue final : public Queue {
 public:
  std::unique_ptr<Job> prepare(const DeviceWork& work) override {
    waiting_.reserve(++jobs_);
    return std::make_unique<SimulatedJob>(*this, work);
  }
  void follow(gpu::StreamHandle) override {}
  /// The host itself stands for the caller's stream.
  void precede(gpu::StreamHandle) override {
    while (!waiting_.empty()) step();
  }
  double busy_s() override { return busy_s_; }

 private:
  class SimulatedJob final : public Job {
   public:
    SimulatedJob(SimulatedQueue& queue, const DeviceWork& work)
        : queue_(queue), work_(work), copies_(work.copies, 1) {}
    ~SimulatedJob() override { std::erase(queue_.waiting_, this); }

    void launch(Addresses fields) override {
      wait();
      fields_ = fields;
      steps_left_ = 3;
      queue_.waiting_.push_back(this);
    }
    bool done() override {
      if (steps_left_ > 0) queue_.step();
      return steps_left_ == 0;
    }
    void wait() override {
      while (steps_left_ > 0) queue_.step();
    }

    /// True after the last.
    bool step() {
      if (--steps_left_ == 1)
        copies_.run(fields_);
      else
        for (const BulkCopy& copy : steps_left_ == 2 ? work_.uploads : work_.downloads)
          std::memcpy(copy.to, copy.from, copy.bytes);
      return steps_left_ == 0;
    }

   private:
    SimulatedQueue& queue_;
    DeviceWork work_;
    HostCopies copies_;
    Addresses fields_;
    int steps_left_ = 0;
  };

  void step() {
    host::Stopwatch watch;
    if (waiting_.front()->step()) waiting_.erase(waiting_.begin());
    busy_s_ += watch.lap_s();
  }

  std::vector<SimulatedJob*> waiting_;
  std::size_t jobs_ = 0;
  double busy_s_ = 0;
};

}  // namespace

std::unique_ptr<Queue> simulated_queue() { return std::make_unique<SimulatedQueue>(); }

}  // namespace multigrain::halo::detail
