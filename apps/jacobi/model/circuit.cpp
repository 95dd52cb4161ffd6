#include "jacobi/model/circuit.hpp"

#include <Eigen/LU>

#include <cfloat>

namespace multigrain::jacobi {
namespace {

using Numbers = std::vector<Eigen::Index>;

template <class Test>
Numbers numbers_of(const std::vector<Conductor>& conductors, Test test) {
  Numbers numbers;
  for (Eigen::Index i = 0; i < std::ssize(conductors); ++i)
    if (std::invoke(test, conductors[i])) numbers.push_back(i);
  return numbers;
}

Eigen::MatrixXd part_of(const Columns& columns, const Numbers& rows, const Numbers& wanted) {
  Eigen::MatrixXd part(rows.size(), wanted.size());
  for (Eigen::Index j = 0; j < part.cols(); ++j)
    for (Eigen::Index i = 0; i < part.rows(); ++i) part(i, j) = columns[wanted[j]].values[rows[i]];
  return part;
}

/// The matrix of the `signals` alone, while the floating conductors go on floating.
Eigen::MatrixXd seen_from(const Numbers& signals, const Numbers& floating, const Columns& columns) {
  Eigen::MatrixXd matrix = part_of(columns, signals, signals);
  if (floating.empty()) return matrix;
  const Eigen::MatrixXd rise =
      part_of(columns, floating, floating).inverse().lazyProduct(part_of(columns, floating, signals));
  return matrix - part_of(columns, signals, floating).lazyProduct(rise);
}

/// Two signals, or the only two of them that are not at 0. The numbers count among the signals.
Numbers pair_among(const Numbers& signals, const std::vector<Conductor>& conductors) {
  Numbers pair;
  for (Eigen::Index i = 0; i < std::ssize(signals); ++i)
    if (signals.size() == 2 || conductors[signals[i]].potential != 0) pair.push_back(i);
  return pair.size() == 2 ? pair : Numbers{};
}

/// A line without a return path has no capacitance, and is none.
Line line_of(std::string name, double capacitance, double in_vacuum) {
  constexpr double impedance_of_vacuum_ohm = 376.730313668;
  if (!(in_vacuum > 1e-8)) return {std::move(name), {NAN}, {NAN}};
  return {std::move(name),
          {impedance_of_vacuum_ohm / std::sqrt(capacitance * in_vacuum)},
          {capacitance / in_vacuum}};
}

}  // namespace

// The exact matrix C has no negative entry in its inverse. So if C y >= margin for some y >= 0, charges of at
// most q move no potential by more than max(y) q / margin.
Rise neutralise(const std::vector<Conductor>& conductors, const Columns& columns, const Charges& charges) {
  Rise rise{std::vector<double>(conductors.size())};
  const Numbers floating = numbers_of(conductors, &Conductor::floating);
  if (floating.empty()) return rise;
  const Eigen::MatrixXd matrix = part_of(columns, floating, floating);
  const Eigen::MatrixXd inverse = matrix.inverse();
  const Eigen::VectorXd start = part_of({charges}, floating, {0});
  const Eigen::VectorXd potentials = -inverse.lazyProduct(start);
  const Eigen::VectorXd y = inverse.rowwise().sum().cwiseAbs();
  double left = (start + matrix.lazyProduct(potentials)).cwiseAbs().maxCoeff() + charges.error;
  double margin = matrix.lazyProduct(y).minCoeff();
  for (Eigen::Index i = 0; i < y.size(); ++i) {
    const double error =
        columns[floating[i]].error + static_cast<double>(y.size() + 4) * DBL_EPSILON * matrix(i, i);
    rise.potentials[floating[i]] = potentials[i];
    left += error * std::abs(potentials[i]);
    margin -= error * y[i];
  }
  rise.error = margin > 0 ? y.maxCoeff() * left / margin : HUGE_VAL;
  return rise;
}

Capacitance capacitance_of(const std::vector<Conductor>& conductors, const Columns& columns,
                           const Columns& in_vacuum) {
  Capacitance capacitance;
  for (std::size_t i = 0; i < conductors.size(); ++i) {
    capacitance.names.push_back(conductors[i].name);
    for (std::size_t j = 0; j < conductors.size(); ++j)
      capacitance.matrix.push_back({(columns[j].values[i] + columns[i].values[j]) / 2});
  }
  const Numbers floating = numbers_of(conductors, &Conductor::floating);
  const Numbers signals =
      numbers_of(conductors, [](const Conductor& one) { return !one.floating && !one.shield; });
  const Eigen::MatrixXd filled = seen_from(signals, floating, columns);
  const Eigen::MatrixXd empty = seen_from(signals, floating, in_vacuum);
  for (Eigen::Index i = 0; i < std::ssize(signals); ++i)
    capacitance.lines.push_back(line_of(conductors[signals[i]].name, filled(i, i), empty(i, i)));

  const Numbers pair = pair_among(signals, conductors);
  if (pair.empty()) return capacitance;
  for (const auto& [name, sign] : {std::pair{"even", 1.0}, {"odd", -1.0}}) {
    const auto mode = [a = pair[0], b = pair[1], other = sign](const Eigen::MatrixXd& matrix) {
      return (matrix(a, a) + matrix(b, b) + other * (matrix(a, b) + matrix(b, a))) / 2;
    };
    // Where one of the two encloses the other, or there is no third conductor, they are no pair.
    const bool grounded =
        std::min(empty(pair[0], pair[0]), empty(pair[1], pair[1])) + empty(pair[0], pair[1]) > 1e-8;
    capacitance.modes.push_back(line_of(name, mode(filled), grounded ? mode(empty) : 0));
  }
  return capacitance;
}

}  // namespace multigrain::jacobi
