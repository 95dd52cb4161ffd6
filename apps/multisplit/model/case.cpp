#include "multisplit/model/case.hpp"

#include <fmt/format.h>

#include "multisplit/kernels/array.hpp"
#include "multisplit/model/geometry.hpp"

namespace multigrain::multisplit {
namespace {

class ValuesInMemory final : public FieldSource {
 public:
  ValuesInMemory(std::vector<double> values, Index columns, Index rows)
      : values_(std::move(values)), columns_(columns), rows_(rows) {}

  [[nodiscard]] Block read(Index /*frame*/, const Box& box) const override {
    const Index width = box[0].second - box[0].first;
    Block block{.strides = {1, width, width * (box[1].second - box[1].first)}};
    for (Index k = box[2].first; k < box[2].second; ++k) {
      for (Index j = box[1].first; j < box[1].second; ++j) {
        const auto row = values_.begin() + (k * rows_ + j) * columns_ + box[0].first;
        block.values.insert(block.values.end(), row, row + width);
      }
    }
    return block;
  }

 private:
  std::vector<double> values_;
  Index columns_, rows_;
};

}  // namespace

bool Series::add(double time, double value) {
  if (!times.empty() && time < times.back()) return false;
  times.push_back(time);
  values.push_back(value);
  return true;
}

double Series::at(double time) const {
  if (period > 0) time -= period * std::floor((time - times.front()) / period);
  const auto next =
      static_cast<std::size_t>(std::upper_bound(times.begin(), times.end(), time) - times.begin());
  if (next == 0) return interpolation == Interpolation::step && period == 0 ? 0 : values.front();
  const bool beyond = next == times.size();
  if (interpolation == Interpolation::step || (beyond && period == 0)) return values[next - 1];
  const double span = (beyond ? times.front() + period : times[next]) - times[next - 1];
  const double change = values[beyond ? 0 : next] - values[next - 1];
  return values[next - 1] + (span > 0 ? change * (time - times[next - 1]) / span : 0);
}

std::vector<double> Series::corners(double begin, double end, std::size_t most) const {
  const double first = period > 0 ? std::floor((begin - times.front()) / period) : 0;
  const double repeats = period > 0 ? std::ceil((end - begin) / period) + 1 : 1;
  const auto within =
      std::upper_bound(times.begin(), times.end(), end) - std::lower_bound(times.begin(), times.end(), begin);
  if (repeats * static_cast<double>(period > 0 ? std::ssize(times) : within) > static_cast<double>(most))
    throw InputError(fmt::format("a series switches more than {} times; shorten the run", most));
  std::vector<double> found;
  for (int repeat = 0; repeat < static_cast<int>(repeats); ++repeat) {
    for (const double listed : times) {
      const double time = listed + (first + repeat) * period;
      if (time >= begin && time <= end) found.push_back(time);
    }
  }
  return found;
}

Expr field_value(const Case& problem, int field, const std::function<Expr(Expr)>& convert) {
  Graph& graph = *problem.graph;
  const bool steady = problem.fields[field].times.size() == 1;
  const unsigned varies = problem.fields[field].axes() | with_x | (steady ? 0U : with_frame);
  const auto frame = [&](Op op) { return convert(graph.leaf(op, field, varies)); };
  const Expr before = frame(CaseOp::field_before);
  if (steady) return before;
  return before + graph.leaf(CaseOp::field_weight, field, with_time) * (frame(CaseOp::field_after) - before);
}

Expr tabulated(Case& problem, std::array<std::vector<double>, 3> coordinates, std::vector<double> values) {
  for (std::vector<double>& along : coordinates) along.resize(std::max<std::size_t>(along.size(), 1));
  const auto source =
      std::make_shared<ValuesInMemory>(std::move(values), coordinates[0].size(), coordinates[1].size());
  problem.fields.push_back({.source = source, .coordinates = std::move(coordinates), .needed = 0});
  return field_value(problem, static_cast<int>(problem.fields.size()) - 1);
}

Case completed(Case problem) {
  if (problem.species.empty() || problem.species_count() > most_species || !(problem.end > problem.start) ||
      std::ranges::min(problem.mesh.cells) < 1)
    throw InputError(fmt::format("{}: expected some cells, 1 to {} species, and an end after the start",
                                 problem.name, most_species));
  if (problem.max_step == 0) problem.max_step = (problem.end - problem.start) / 50;

  problem.graph = std::make_shared<Graph>(*problem.graph);
  const auto adopt = [&](Expr& value, double absent = 0) {
    value = value ? Expr{problem.graph.get(), value.id} : problem.graph->constant(absent);
  };
  adopt(problem.water, 1);
  Geometry& geometry = problem.geometry;
  for (Expr* optional : {&geometry.positions.front(), &geometry.positions.back(), &geometry.lengths.front(),
                         &geometry.lengths.back(), &geometry.depth, &geometry.level, &geometry.sigma,
                         &problem.flow.discharge}) {
    if (*optional) adopt(*optional);
  }
  problem.water = problem.water * above_bed(problem);
  for (Expr& velocity : problem.flow.velocity) adopt(velocity);
  if (problem.flow.stream_function) adopt(problem.flow.stream_function);
  adopt(problem.flow.profile, 1);
  for (Expr& diffusivity : problem.diffusivity) adopt(diffusivity);
  for (Species& species : problem.species) {
    for (Expr* value : {&species.initial, &species.production, &species.load, &species.settling})
      adopt(*value);
    if (!species.mobile) {
      for (Expr* value : {&species.initial, &species.production, &species.load})
        *value = where(on_bed(problem), *value);
    }
    for (int face = 0; face < 6; ++face) adopt(species.outside[face / 2][face % 2]);
  }
  for (PointLoad& load : problem.point_loads) {
    adopt(load.rate);
    adopt(load.water);
  }
  return problem;
}

}  // namespace multigrain::multisplit
