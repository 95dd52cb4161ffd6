#pragma once

#include "common/run/allocation.hpp"
#include "common/run/frontend.hpp"

namespace multigrain::app {

/// Answers a solver from the run's flags and allocation, and passes the rest on to the front end.
class RunObserver final : public Observer {
 public:
  /// Warnings join those of the allocation's placement. `save` writes the periodic checkpoint.
  RunObserver(Frontend& frontend, Allocation& allocation, const Pauses& pauses, std::function<void()> save)
      : frontend_(frontend), allocation_(allocation), pauses_(pauses), save_(std::move(save)) {}

  [[nodiscard]] Pauses pauses() const override { return pauses_; }
  bool interrupted() override { return frontend_.interrupted(); }
  void progress(double fraction, const std::function<std::string()>& detail) override {
    frontend_.progress(fraction, detail);
  }
  void checkpoint() override { save_(); }
  void warn(const std::string& text) override {
    allocation_.placement.warnings.push_back(text);
    if (started_) frontend_.warn(text);
  }
  void check_memory(const MemoryNeed& need) override { allocation_.check_memory(need); }

  /// Tells the front end, and gives it the warnings so far.
  void start_solve(const std::string& layout) {
    frontend_.start_solve(layout, allocation_.placement);
    for (const std::string& warning : allocation_.placement.warnings) frontend_.warn(warning);
    started_ = true;
  }

 private:
  Frontend& frontend_;
  Allocation& allocation_;
  Pauses pauses_;
  std::function<void()> save_;
  bool started_ = false;
};

}  // namespace multigrain::app
