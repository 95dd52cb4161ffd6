#include "pricer/choice_names.hpp"

namespace multigrain::pricer {

const app::Words& generator_names() {
  static const app::Words names{"philox", "mrg32k3a", "sobol"};
  return names;
}

const app::Words& greek_names() {
  static const app::Words names{"delta", "gamma", "vega", "rho", "theta"};
  return names;
}

app::Words names_in(GreekSet greeks) {
  app::Words names;
  for (int g = 0; g < greek_count; ++g)
    if (greeks.has(static_cast<Greek>(g))) names.push_back(greek_names()[g]);
  return names;
}

}  // namespace multigrain::pricer
