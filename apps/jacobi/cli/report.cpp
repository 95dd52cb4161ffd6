#include "jacobi/cli/report.hpp"

#include <fmt/format.h>

namespace multigrain::jacobi {
namespace {

using app::Json;

constexpr std::array estimate_keys{std::pair{"grid_error", &Estimate::grid_error},
                                   std::pair{"extrapolated", &Estimate::extrapolated},
                                   std::pair{"extrapolated_error", &Estimate::extrapolated_error}};

Json part_of(const Figure& figure, double Estimate::*part) {
  return figure.estimate ? Json(*figure.estimate.*part) : Json();
}

/// So that a bound is still one when it is printed with three digits.
double rounded_up(double error) { return error * 1.005; }

/// Down to the second digit of the error.
int digits_of(const Estimate& estimate) {
  const double digits = std::log10(std::abs(estimate.extrapolated) / estimate.extrapolated_error) + 3;
  return static_cast<int>(std::fmin(std::fmax(digits, 3), 17));
}

class Reporter {
 public:
  /// `estimated` tells whether estimates were sought.
  explicit Reporter(bool estimated) : estimated_(estimated) {}

  [[nodiscard]] std::string& text() { return text_; }

  /// The value stands under `key`, and its estimate beside it.
  static Json entry(const std::string& name, const char* key, const Figure& figure) {
    Json json{{"name", name}, {key, figure.value}};
    for (const auto& [estimate_key, part] : estimate_keys) json[estimate_key] = part_of(figure, part);
    return json;
  }

  void print(const char* kind, const std::string& name, const Figure& figure, const std::string& aside = "") {
    text_ += fmt::format("{:8} {}: {:.11g}{}", kind, app::printable(name), figure.value, aside);
    if (const auto& estimate = figure.estimate)
      text_ +=
          fmt::format("; grid error {:.2e}, extrapolated {:.{}g} +- {:.2e}", rounded_up(estimate->grid_error),
                      estimate->extrapolated, digits_of(*estimate), rounded_up(estimate->extrapolated_error));
    else if (estimated_)
      text_ += "; no estimate of the grid's error can be given";
    text_ += '\n';
  }

  Json electrodes(const Plate& plate, const Figures& figures) {
    Json list = Json::array();
    for (std::size_t i = 0; i < plate.electrodes.size(); ++i) {
      const Electrode& electrode = plate.electrodes[i];
      const Figure& charge = figures.charges[Edges::count + i];
      Json json = entry(electrode.name, "charge", charge);
      json["potential"] = electrode.potential;
      if (electrode.floating) {
        json["floating"] = value_of(figures.potentials[i]);
        print("floating", electrode.name, figures.potentials[i]);
      } else {
        print("charge", electrode.name, charge);
      }
      list.push_back(std::move(json));
    }
    return list;
  }

  /// They are printed where they stand in for electrodes.
  Json edges(const Plate& plate, const Figures& figures) {
    Json list = Json::array();
    for (int side = 0; side < Edges::count; ++side) {
      const Figure& charge = figures.charges[side];
      if (std::isnan(charge.value)) continue;
      list.push_back(entry(Edges::names.at(side), "charge", charge));
      if (plate.electrodes.empty() && !plate.uniform())
        print("charge", fmt::format("{} edge", Edges::names.at(side)), charge);
    }
    return list;
  }

  Json capacitance(const Capacitance& found) {
    const std::size_t count = found.names.size();
    const auto matrix_of = [&](const auto& element) {
      Json rows(count, Json::array());
      for (std::size_t i = 0; i < found.matrix.size(); ++i)
        rows[i / count].push_back(element(found.matrix[i]));
      return rows;
    };
    Json json{{"names", found.names},
              {"matrix", matrix_of([](const Figure& figure) { return figure.value; })},
              {"pf_per_m",
               matrix_of([](const Figure& figure) { return figure.value * Capacitance::vacuum_pf_per_m; })}};
    for (const auto& [key, part] : estimate_keys)
      json[key] = matrix_of([wanted = part](const Figure& figure) { return part_of(figure, wanted); });
    json["extrapolated_pf_per_m"] = matrix_of([](const Figure& figure) {
      return figure.estimate ? Json(figure.estimate->extrapolated * Capacitance::vacuum_pf_per_m) : Json();
    });
    for (std::size_t i = 0; i < count; ++i)
      for (std::size_t j = i; j < count; ++j) {
        const Figure& figure = found.matrix[i * count + j];
        print("C/eps0", found.names[i] + ", " + found.names[j], figure,
              fmt::format(" ({:.6g} pF/m)", figure.value * Capacitance::vacuum_pf_per_m));
      }
    json["lines"] = lines(found.lines, "");
    json["modes"] = lines(found.modes, " mode");
    return json;
  }

 private:
  static Json value_of(const Figure& figure) {
    Json json = entry("", "value", figure);
    json.erase("name");
    return json;
  }

  Json lines(const std::vector<Line>& all, const char* suffix) {
    Json list = Json::array();
    for (const Line& line : all) {
      if (std::isnan(line.impedance_ohm.value)) continue;
      list.push_back({{"name", line.name},
                      {"impedance_ohm", value_of(line.impedance_ohm)},
                      {"effective_permittivity", value_of(line.effective_permittivity)}});
      print("Z0", line.name + suffix, line.impedance_ohm, " ohm");
      print("eps_eff", line.name + suffix, line.effective_permittivity);
    }
    return list;
  }

  bool estimated_;
  std::string text_;
};

}  // namespace

app::Report report_of(const Plate& plate, const Kernel& kernel, bool grid_error, const Results& results) {
  const Figures& figures = results.figures;
  const std::string checksum = fmt::format("{:016x}", results.readings.checksum);
  Reporter reporter(grid_error && results.converged);
  reporter.text() =
      fmt::format("field    {} x {} nodes, {} {}s, error at most {:.2e}, checksum {}\n", plate.nx, plate.ny,
                  results.iterations, step_of(kernel), rounded_up(results.error_bound), checksum);
  Json json{{"iterations", results.iterations},
            {"converged", results.converged},
            {"error_bound", results.error_bound},
            {"checksum", checksum},
            {"probes", Json::array()}};
  for (std::size_t i = 0; i < plate.probes.size(); ++i) {
    json["probes"].push_back(Reporter::entry(plate.probes[i].name, "potential", figures.probes[i]));
    reporter.print("probe", plate.probes[i].name, figures.probes[i]);
  }
  json["electrodes"] = reporter.electrodes(plate, figures);
  json["edges"] = reporter.edges(plate, figures);
  if (!figures.capacitance.names.empty()) json["capacitance"] = reporter.capacitance(figures.capacitance);
  return {.text = std::move(reporter.text()), .results = std::move(json)};
}

}  // namespace multigrain::jacobi
