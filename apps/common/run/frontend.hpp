// What the run sequence needs of whatever started it: a program's console, or an interpreter.
#pragma once

#include "common/run/driver.hpp"

namespace multigrain::app {

struct Conclusion {
  Ending ending;
  const Json& record;  ///< Null on all ranks but the first.
  const Report& report;
  std::string checkpoint;  ///< The file to go on from, if the run was cut short and wrote one.
};

/// The sequence itself neither prints nor touches the process's signals. It calls these on every rank, in
/// this order.
class Frontend {
 public:
  virtual ~Frontend() = default;

  /// Where the driver is to put its fields, whether or not it also writes them to a file. May be null.
  virtual Dataset* fields() { return nullptr; }
  /// The model is read, and from now on an interruption may have work to save. Collective.
  virtual void start_work(const Files& files) = 0;
  /// `room` is where the text of the results can go without mixing with an output.
  virtual Outputs open_outputs(Outputs::Text room) = 0;
  /// `layout` is what Driver::set_up() returned.
  virtual void start_solve(const std::string& layout, const Placement& placement) = 0;

  // As for an Observer. The first two may also come earlier. Warnings wait for the start of the solve, so
  // that a refusal stands alone.
  virtual bool interrupted() = 0;
  virtual void progress(double fraction, const std::function<std::string()>& detail) = 0;
  virtual void warn(const std::string& text) = 0;
  /// Of something that only this rank knows. It must not communicate.
  virtual void warn_from_this_rank(const std::string& text) = 0;

  /// No more progress follows, but warnings about the results may.
  virtual void end_solve() = 0;
  /// Collective. It comes even if an output has failed, which the sequence then throws.
  virtual void conclude(const Conclusion& conclusion) = 0;
};

}  // namespace multigrain::app
