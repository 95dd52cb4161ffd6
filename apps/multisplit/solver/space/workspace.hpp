// A case's expressions on a rank's device, as arrays and as programs.
#pragma once

#include "multisplit/model/sampler.hpp"
#include "multisplit/solver/space/subdomain.hpp"

namespace multigrain::multisplit {

/// A case on one rank's subdomain and device. They must outlive it.
class Workspace {
 public:
  /// Tells the device which columns are land.
  Workspace(const Case& case_to_solve, const Subdomain& part, Backend& device);

  /// Works out expressions on the host, one for each component.
  void fill(const Storage& target, unsigned varies, std::span<const Expr> components, double time) const;
  /// The values of an expression in some cells, in the order (z, y, x).
  [[nodiscard]] std::vector<double> values_in(const Cells& cells, Expr value, double time) const;
  [[nodiscard]] std::vector<double> owned_values(Expr value, double time) const {
    return values_in(domain.owned(), value, time);
  }

  /// The array of a part that varies with position, and perhaps with a field's frames.
  const Array& prepared(Expr part);
  /// Brings the prepared parts to `time`.
  void set_time(double time);

  const Case& problem;
  const Subdomain& domain;
  Backend& backend;

 private:
  struct Part {
    Storage storage;
    std::vector<int> fields;  ///< Those with frames that it depends on.
    bool timed = false;       ///< It holds a link's mean that changes with time.
  };
  std::map<int, Part> parts_;
  std::vector<Index> frames_ = std::vector<Index>(problem.fields.size(), -1);
};

/// Parts that vary with position alone are worked out once, and parts that vary with time alone once a step,
/// so that a cell computes only what is its own.
class CompiledProgram {
 public:
  enum class Results {
    kept,    ///< For lane.result().
    stored,  ///< Result n goes to component n of the output.
  };

  CompiledProgram(Workspace& workspace, std::span<const Expr> results, Results mode);

  void set_time(double time);
  [[nodiscard]] const Program& program() const { return program_; }

 private:
  Backend* backend_;
  std::optional<TimeTape> timed_uniforms_;  ///< The first ones.
  double time_ = NAN;
  Buffer<Instruction> code_;
  Buffer<int> results_;
  Buffer<double> uniforms_;
  Buffer<Array> arrays_;
  Program program_;
};

}  // namespace multigrain::multisplit
