// What a solve tells about the plate itself, as opposed to the field's bits.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace multigrain::jacobi {

struct Estimate {
  double extrapolated = 0;        ///< To cells of no size.
  double extrapolated_error = 0;  ///< The true value is within this of the extrapolated one,
  double grid_error = 0;          ///< and within this of the one on the plate's grid.

  friend bool operator==(const Estimate&, const Estimate&) = default;
};

struct Figure {
  double value = 0;  ///< On the plate's grid. NaN where the figure does not exist.
  std::optional<Estimate> estimate;
};

/// A transmission line whose cross-section is the plate, or a mode of a pair of them.
struct Line {
  std::string name;
  Figure impedance_ohm;
  Figure effective_permittivity;
};

struct Capacitance {
  static constexpr double vacuum_pf_per_m = 8.8541878128;

  std::vector<std::string> names;
  /// Maxwell's, row after row, per unit length and over the permittivity of vacuum.
  std::vector<Figure> matrix;
  std::vector<Line> lines;  ///< Each with the other fixed conductors at 0.
  std::vector<Line> modes;  ///< Of a pair: "even" and "odd", for one of its lines.
};

struct Figures {
  std::vector<Figure> probes;
  std::vector<Figure> potentials;  ///< Of the electrodes that float; NaN for the others.
  /// Of the terminals, per unit length and over the permittivity of vacuum. NaN for an edge that insulates,
  /// or that meets one at another potential.
  std::vector<Figure> charges;
  Capacitance capacitance;  ///< Without names, unless it was asked for.

  /// All of them, sorted by their unit.
  std::vector<std::vector<Figure*>> by_unit() {
    enum Unit { potential, charge, farad, ohm, none, count };
    std::vector<std::vector<Figure*>> all(count);
    for (const auto& [unit, list] : {std::pair{potential, &probes},
                                     {potential, &potentials},
                                     {charge, &charges},
                                     {farad, &capacitance.matrix}})
      for (Figure& figure : *list) all[unit].push_back(&figure);
    for (auto* lines : {&capacitance.lines, &capacitance.modes})
      for (Line& line : *lines) {
        all[ohm].push_back(&line.impedance_ohm);
        all[none].push_back(&line.effective_permittivity);
      }
    return all;
  }
};

}  // namespace multigrain::jacobi
