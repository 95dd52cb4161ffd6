#include "pricer/plan/outcomes.hpp"

#include <algorithm>

namespace multigrain::pricer {

int Outcomes::add_scenario(const Scenario& scenario, Index moving_steps) {
  outcomes_.push_back({{}, scenario, moving_steps});
  return static_cast<int>(outcomes_.size()) - 1;
}

int Outcomes::add_twin(int scenario, const TwinPlan& twin) {
  const int number = static_cast<int>(outcomes_.size());
  outcomes_.emplace_back();
  outcomes_[scenario].twins.emplace(twin.asset, std::pair{number, twin});
  return number;
}

void Outcomes::add_pair(int scenario, int asset, const PairPlan& pair) {
  outcomes_[scenario].pairs[asset].push_back(pair);
}

// The kernel takes the base's value off the others, so the base's weight is the sum of all.
void Outcomes::add_term(int outcome, int column, double weight) {
  if (outcome != 0) outcomes_[outcome].weights[column] += weight;
  outcomes_[0].weights[column] += weight;
}

double Outcomes::plan(Job& job) const {
  std::vector<int> columns;
  std::vector<double> weights;
  const auto terms_of = [&](const Outcome& outcome) {
    const int first = static_cast<int>(columns.size());
    for (const auto& [column, weight] : outcome.weights) {
      if (weight == 0) continue;
      columns.push_back(column);
      weights.push_back(weight);
    }
    return TermRange{first, static_cast<int>(columns.size())};
  };

  std::vector<Scenario> scenarios;
  double steps = 0;
  for (const Outcome& outcome : outcomes_) {
    if (!outcome.scenario) continue;
    Scenario scenario = *outcome.scenario;
    scenario.terms = terms_of(outcome);
    std::vector<TwinPlan> twins;
    for (const auto& [asset, numbered] : outcome.twins) {
      twins.push_back(numbered.second);
      twins.back().terms = terms_of(outcomes_[numbered.first]);
    }
    if (scenario.terms.empty() && twins.empty() && !scenarios.empty()) continue;

    std::vector<PairPlan> pairs;
    for (const auto& [asset, own] : outcome.pairs) pairs.insert(pairs.end(), own.begin(), own.end());
    if (!twins.empty()) {
      job.plan.pairs_per_asset = static_cast<int>(pairs.size()) / job.plan.assets;
      job.plan.twins = static_cast<int>(twins.size());
      scenario.pairs = job.tables.add(pairs);
      scenario.twins = job.tables.add(twins);
    }
    scenarios.push_back(scenario);
    job.plan.has_coarse = job.plan.has_coarse || scenario.is_coarse != 0;
    const auto walked = std::ranges::count(pairs, Copying::walked, &PairPlan::copying);
    steps += static_cast<double>(outcome.moving_steps) * (1 + 2.0 * walked / job.plan.assets);
  }
  job.plan.base = scenarios[0];
  if (columns.empty()) return steps;
  job.plan.has_terms = true;
  job.plan.other_scenarios = static_cast<int>(scenarios.size()) - 1;
  job.plan.scenarios = job.tables.add(scenarios.data() + 1, scenarios.size() - 1);
  job.plan.term_columns = job.tables.add(columns);
  job.plan.term_weights = job.tables.add_numbers(weights);
  return steps;
}

}  // namespace multigrain::pricer
