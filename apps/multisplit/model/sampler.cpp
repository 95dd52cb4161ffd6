#include "multisplit/model/sampler.hpp"

namespace multigrain::multisplit {
namespace {

double value_in_time(const Case& problem, const Node& node, double time) {
  if (node.op == CaseOp::time) return time;
  if (node.op == CaseOp::series) return problem.series[node.index].at(time);
  if (node.op == CaseOp::field_weight) return problem.fields[node.index].locate(time).second;
  return node.value;
}

/// A CaseOp::link_mean over a box of cells.
struct LinkMeans {
  CellIndex begin, strides{};
  std::vector<double> values;

  LinkMeans(const Case& problem, const Node& leaf, double time, const CellIndex& first, CellIndex end)
      : begin(first) {
    for (Index axis = 0, stride = 1; axis < 3; stride *= end[axis] - begin[axis], ++axis) {
      if ((leaf.varies >> axis & 1) != 0)
        strides[axis] = stride;
      else
        end[axis] = begin[axis] + 1;
    }
    values = link_means(problem, leaf, time, begin, end);
  }

  [[nodiscard]] double at(const CellIndex& cell) const {
    Index position = 0;
    for (int axis = 0; axis < 3; ++axis) position += (cell[axis] - begin[axis]) * strides[axis];
    return values[position];
  }
};

/// What is read or worked out beforehand, by place on the tape.
struct Leaves {
  std::map<int, GriddedField::Frame> frames;
  std::map<int, LinkMeans> means;
};

/// Evaluates a tape on a vertical slice of cells, each node only along the axes that it varies with.
class VerticalSlice {
 public:
  static constexpr int width = 32;

  VerticalSlice(const Case& problem, const std::vector<Node>& tape, const Leaves& leaves, double time,
                Index k_begin, Index levels)
      : case_(problem), tape_(tape), leaves_(leaves), time_(time), k_begin_(k_begin), levels_(levels) {
    for (const Node& node : tape) {
      const Index row = (node.varies & with_x) != 0 ? width : 1;
      places_.push_back(
          {static_cast<Index>(values_.size()), row == 1 ? 0 : 1, (node.varies & with_z) != 0 ? row : 0});
      values_.resize(values_.size() + row * ((node.varies & with_z) != 0 ? levels : 1));
    }
  }

  void evaluate(Index i_begin, int count, Index j) {
    for (int n = 0; n < std::ssize(tape_); ++n) {
      const Index levels = places_[n].z_stride != 0 ? levels_ : 1;
      const int length = places_[n].x_stride != 0 ? count : 1;
      if (with_arithmetic<double>(tape_[n].op, [&](auto formula) { apply(n, levels, length, formula); }))
        continue;
      for (Index k = 0; k < levels; ++k) {
        for (int i = 0; i < length; ++i) at(n, i, k) = value(n, i, k, {i_begin + i, j, k_begin_ + k});
      }
    }
  }

  double& at(int node, Index i, Index k) {
    return values_[places_[node].first + i * places_[node].x_stride + k * places_[node].z_stride];
  }

 private:
  struct Place {
    Index first, x_stride, z_stride;
  };

  template <class Formula>
  void apply(int n, Index levels, int length, Formula formula) {
    const auto [a, b, c] = tape_[n].operands;
    const Index a_step = places_[a].x_stride, b_step = places_[b].x_stride, c_step = places_[c].x_stride;
    for (Index k = 0; k < levels; ++k) {
      const double *first = &at(a, 0, k), *second = &at(b, 0, k), *third = &at(c, 0, k);
      double* result = &at(n, 0, k);
      for (int i = 0; i < length; ++i)
        result[i] = formula(first[i * a_step], second[i * b_step], third[i * c_step]);
    }
  }

  double value(int n, Index i, Index k, const CellIndex& cell) {
    const Node& node = tape_[n];
    const int a = node.operands[0];
    if (node.op >= Op::add) return library_function(node.op, at(a, i, k), at(node.operands[1], i, k));
    if (node.op == CaseOp::coordinate)
      return case_.mesh.coordinate(node.index, cell[node.index], node.shift[node.index]);
    if (node.op == CaseOp::cell_width)
      return case_.mesh.width(node.index, case_.mesh.centre(cell, node.shift)[node.index]);
    if (node.op == CaseOp::cell_index) return static_cast<double>(cell[node.index]);
    if (node.op == CaseOp::field_before || node.op == CaseOp::field_after)
      return leaves_.frames.at(n).at(case_.mesh.centre(cell, node.shift));
    if (node.op == CaseOp::link_mean) return leaves_.means.at(n).at(cell);
    if (node.op != CaseOp::column_sum) return value_in_time(case_, node, time_);
    double total = 0;
    for (Index level = 0; level < case_.mesh.cells[2]; ++level) total += at(a, i, level - k_begin_);
    return total;
  }

  const Case& case_;
  const std::vector<Node>& tape_;
  const Leaves& leaves_;
  double time_;
  Index k_begin_, levels_;
  std::vector<Place> places_;
  std::vector<double> values_;
};

}  // namespace

GriddedField::Frame frame_for(const Case& problem, const Node& node, double time, const CellIndex& begin,
                              const CellIndex& end) {
  Point low{HUGE_VAL, HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (int axis = 0; axis < 3; ++axis) {
    for (Index index = begin[axis]; index < end[axis]; ++index) {
      low[axis] = std::min(low[axis], problem.mesh.coordinate(axis, index, node.shift[axis]));
      high[axis] = std::max(high[axis], problem.mesh.coordinate(axis, index, node.shift[axis]));
    }
  }
  const GriddedField& field = problem.fields[node.index];
  return field.read(field.locate(time).first + (node.op == CaseOp::field_after ? 1 : 0), low, high);
}

std::vector<Index> frames_at(const Case& problem, double time) {
  std::vector<Index> frames;
  for (const GriddedField& field : problem.fields) frames.push_back(field.locate(time).first);
  return frames;
}

std::span<const double> TimeTape::at(double time) {
  for (std::size_t n = 0; n < tape_.nodes.size(); ++n) {
    const auto [a, b, c] = tape_.nodes[n].operands;
    values_[n] = tape_.nodes[n].op >= Op::add ? operate(tape_.nodes[n].op, values_[a], values_[b], values_[c])
                                              : value_in_time(*case_, tape_.nodes[n], time);
  }
  for (std::size_t n = 0; n < tape_.roots.size(); ++n) results_[n] = values_[tape_.roots[n]];
  return results_;
}

void sample(const Case& problem, Expr root, double time, const CellIndex& origin, const Cells& cells,
            const Array& output) {
  const std::vector<Node> tape = problem.graph->tape({&root, 1}).nodes;
  CellIndex begin{}, end{};
  for (int axis = 0; axis < 3; ++axis) {
    begin[axis] = origin[axis] + cells.begin[axis];
    end[axis] = origin[axis] + cells.end[axis];
  }
  if (std::any_of(tape.begin(), tape.end(), [](const Node& node) { return node.op == CaseOp::column_sum; })) {
    begin[2] = std::min<Index>(begin[2], 0);
    end[2] = std::max(end[2], problem.mesh.cells[2]);
  }
  Leaves leaves;
  for (int n = 0; n < std::ssize(tape); ++n) {
    if (tape[n].op == CaseOp::field_before || tape[n].op == CaseOp::field_after)
      leaves.frames.emplace(n, frame_for(problem, tape[n], time, begin, end));
    if (tape[n].op == CaseOp::link_mean) leaves.means.try_emplace(n, problem, tape[n], time, begin, end);
  }

#pragma omp parallel if (Index{cells.size(0)} * cells.size(1) * cells.size(2) > 10'000)
  {
    VerticalSlice slice(problem, tape, leaves, time, begin[2], end[2] - begin[2]);
#pragma omp for collapse(2)
    for (int j = cells.begin[1]; j < cells.end[1]; ++j) {
      for (int first = cells.begin[0]; first < cells.end[0]; first += VerticalSlice::width) {
        const int count = std::min(VerticalSlice::width, cells.end[0] - first);
        slice.evaluate(origin[0] + first, count, origin[1] + j);
        for (int k = cells.begin[2]; k < cells.end[2]; ++k) {
          for (int i = 0; i < count; ++i)
            output.row(j, k)[first + i] =
                slice.at(static_cast<int>(tape.size()) - 1, i, origin[2] + k - begin[2]);
        }
      }
    }
  }
}

std::vector<double> sampled(const Case& problem, Expr root, double time, const CellIndex& first,
                            const CellIndex& size) {
  std::vector<double> values(size[0] * size[1] * size[2]);
  sample(problem, root, time, first,
         {.end = {static_cast<int>(size[0]), static_cast<int>(size[1]), static_cast<int>(size[2])}},
         {.data = values.data(), .y_stride = size[0], .z_stride = static_cast<int>(size[0] * size[1])});
  return values;
}

bool is_water(const Case& problem, const CellIndex& cell) {
  return problem.water.is(1) || sampled(problem, problem.water, problem.start, cell, {1, 1, 1})[0] != 0;
}

CellIndex bed_below(const Case& problem, CellIndex cell) {
  while (cell[2] > 0 && is_water(problem, {cell[0], cell[1], cell[2] - 1})) --cell[2];
  return cell;
}

CellIndex cell_of_location(const Case& problem, const Location& location) {
  CellIndex cell{};
  for (int axis = 0; axis < 3; ++axis) cell[axis] = problem.mesh.nearest(axis, location.at[axis]);
  if (!is_water(problem, cell))
    throw InputError(location.message_prefix +
                     "on this grid that cell is land; move the point into the water");
  return cell;
}

std::optional<Index> first_wet_slab(const Case& problem, int axis) {
  if (problem.water.is_constant()) return problem.water.is(0) ? std::nullopt : std::optional<Index>(0);
  CellIndex slab = problem.mesh.cells;
  slab[axis] = 1;
  for (CellIndex first{}; first[axis] < problem.mesh.cells[axis]; ++first[axis]) {
    if (std::ranges::count(sampled(problem, problem.water, problem.start, first, slab), 1.0) > 0)
      return first[axis];
  }
  return {};
}

}  // namespace multigrain::multisplit
