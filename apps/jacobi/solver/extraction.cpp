#include "jacobi/solver/extraction.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

namespace multigrain::jacobi {
namespace {

/// Multigrid in double precision, on the same layout.
Options for_extraction(Options options) {
  options.iterations = std::nullopt;
  options.method = Method::multigrid;
  options.single = false;
  return options;
}

struct Abandoned : std::exception {};

/// One plate, solved for one set of potentials after another on the same levels. A solve that is interrupted
/// throws Abandoned, on every rank.
class Extractor {
 public:
  Extractor(const Plate& plate, const Mesh& mesh, const Options& options, MPI_Comm comm,
            app::Observer* observer, const Interrupted& interrupted)
      : plate_(plate),
        interrupted_(interrupted),
        field_(plate, mesh, for_extraction(options), comm, observer),
        offset_(field_.block().encoding().offset()) {}

  [[nodiscard]] const Relaxation& field() const { return field_; }
  [[nodiscard]] bool converged() const { return converged_; }

  Columns columns(const std::vector<Conductor>& conductors) {
    const double unit = field_.block().encoding().unit();
    Columns columns;
    for (const Conductor& conductor : conductors) {
      std::vector<double> potentials(plate_.terminals());
      for (const std::size_t terminal : conductor.terminals) potentials[terminal] = unit;
      Charges charges = charges_of(conductors, solve({potentials, 0, false}, conductor.floating));
      for (double& charge : charges.values) charge /= unit;
      charges.error /= unit;
      columns.push_back(std::move(charges));
    }
    return columns;
  }

  /// The plate as it is given, with the floating conductors that far above the offset.
  Readings readings(const std::vector<Conductor>& conductors, const std::vector<double>& rises) {
    std::vector<double> potentials;
    for (int side = 0; side < Edges::count; ++side) potentials.push_back(plate_.edges[side].value_or(0));
    for (const Electrode& electrode : plate_.electrodes) potentials.push_back(electrode.potential);
    for (std::size_t i = 0; i < conductors.size(); ++i)
      for (const std::size_t terminal : conductors[i].terminals)
        if (conductors[i].floating) potentials[terminal] = offset_ + rises[i];
    return solve({potentials, offset_, true}, true);
  }

  /// Gives the floating electrodes of `plate` their potentials.
  Rise neutralise(const std::vector<Conductor>& conductors, const Columns& columns, Plate& plate) {
    Rise rise{std::vector<double>(conductors.size())};
    if (std::ranges::none_of(conductors, &Conductor::floating)) return rise;
    rise = jacobi::neutralise(conductors, columns,
                              charges_of(conductors, readings(conductors, rise.potentials)));
    for (std::size_t i = 0; i < conductors.size(); ++i)
      for (const std::size_t terminal : conductors[i].terminals)
        if (conductors[i].floating) plate.hold(terminal, offset_ + rise.potentials[i]);
    converged_ &= std::isfinite(rise.error);
    return rise;
  }

 private:
  /// The error of a floating potential enters the field's bound, so its solves go on as long as they gain.
  Readings solve(const Excitation& excitation, bool to_the_last_bit) {
    constexpr double ample = 1e-13;
    constexpr double sufficient = 1e-10;
    constexpr int most_iterations = 300;
    const bool fitted = field_.block().rasterizer().mesh().fitted();
    const double goal = to_the_last_bit && !fitted ? 0 : ample;
    field_.block().excite(excitation);
    if (!fitted) check_electrodes(field_);
    const auto proceed = [&](const multigrid::Progress& /*now*/) { return !interrupted_(); };
    const multigrid::Result result =
        field_.cycle({.scaled = goal, .max_iterations = most_iterations, .proceed = proceed});
    if (result.ending == multigrid::Ending::stopped) throw Abandoned();
    residual_ = result.residual.largest * field_.block().encoding().unit();
    converged_ &=
        result.ending != multigrid::Ending::out_of_iterations || result.residual.scaled < sufficient;
    field_.exchange_rim();
    return take_readings(field_);
  }

  /// Of the last solve. A unit of residual at a free node induces at most a unit of charge on a conductor.
  [[nodiscard]] Charges charges_of(const std::vector<Conductor>& conductors, const Readings& readings) const {
    Charges charges{.error =
                        residual_ * static_cast<double>(field_.grid().cells(0) * field_.grid().cells(1))};
    for (const Conductor& conductor : conductors) {
      double& sum = charges.values.emplace_back();
      for (const std::size_t terminal : conductor.terminals) sum += readings.charge_of(terminal);
    }
    return charges;
  }

  const Plate& plate_;
  const Interrupted& interrupted_;
  Relaxation field_;
  double offset_;
  double residual_ = 0;
  bool converged_ = true;
};

/// Clears `converged` if a solve fails.
Capacitance capacitance_on(const Mesh& mesh, Plate plate, const std::vector<Conductor>& conductors,
                           const Columns& columns, const Options& options, MPI_Comm comm,
                           const Interrupted& interrupted, bool& converged) {
  if (plate.dielectrics.empty()) return capacitance_of(conductors, columns, columns);
  plate.dielectrics.clear();
  plate.charges.clear();
  Extractor in_vacuum(plate, mesh, options, comm, nullptr, interrupted);
  Capacitance capacitance = capacitance_of(conductors, columns, in_vacuum.columns(conductors));
  converged &= in_vacuum.converged();
  return capacitance;
}

}  // namespace

Extraction extract(Plate& plate, const Options& options, MPI_Comm comm, app::Observer& observer) {
  const bool floats = std::ranges::any_of(plate.electrodes, &Electrode::floating);
  if (!options.capacitance && !floats) return {};
  const Interrupted interrupted = [&] { return on_any_rank(comm, observer.interrupted()); };
  const Mesh mesh = Mesh::of(plate);
  Extraction found{.floating_error = floats ? HUGE_VAL : 0};
  Columns columns;
  try {
    {
      Extractor extractor(plate, mesh, options, comm, &observer, interrupted);
      check_electrodes(extractor.field());
      found.conductors = conductors_of(extractor.field().block().rasterizer(),
                                       options.capacitance ? Wanted::all : Wanted::floating);
      columns = extractor.columns(found.conductors);
      found.floating_error = extractor.neutralise(found.conductors, columns, plate).error;
      found.converged = extractor.converged();
    }
    if (options.capacitance)
      found.capacitance =
          capacitance_on(mesh, plate, found.conductors, columns, options, comm, interrupted, found.converged);
  } catch (const Abandoned&) {
    found.interrupted = true;
  }
  return found;
}

std::optional<Figures> figures_on(const Mesh& mesh, const Plate& plate,
                                  const std::vector<Conductor>& conductors, bool capacitance,
                                  const Interrupted& interrupted) try {
  const Options options{.variant = halo::Variant::sync, .transport = halo::Transport::staged};
  Columns columns;
  Figures figures;
  bool converged = false;
  {
    Extractor extractor(plate, mesh, options, MPI_COMM_SELF, nullptr, interrupted);
    if (std::ranges::count(extractor.field().block().counts().electrode_nodes, 0) > 0) return std::nullopt;
    columns = extractor.columns(conductors);
    Plate neutral = plate;
    const Rise rise = extractor.neutralise(conductors, columns, neutral);
    if (!extractor.converged()) return std::nullopt;
    figures = figures_of(neutral, extractor.readings(conductors, rise.potentials), {});
    converged = extractor.converged();
  }
  if (capacitance)
    figures.capacitance =
        capacitance_on(mesh, plate, conductors, columns, options, MPI_COMM_SELF, interrupted, converged);
  return converged ? std::optional(figures) : std::nullopt;
} catch (const Abandoned&) {
  return std::nullopt;
}

Figures figures_of(const Plate& plate, const Readings& readings, Capacitance capacitance) {
  Figures figures{.capacitance = std::move(capacitance)};
  for (const double potential : readings.probes) figures.probes.push_back({potential});
  for (int side = 0; side < Edges::count; ++side) {
    const auto agrees = [&](int other) {
      return !plate.edges[other] || plate.edges[other] == plate.edges[side];
    };
    const bool finite = plate.edges[side] && std::ranges::all_of(Edges::neighbours(side), agrees);
    figures.charges.push_back({finite ? readings.edge_charges.at(side) : NAN});
  }
  for (std::size_t i = 0; i < plate.electrodes.size(); ++i) {
    figures.charges.push_back({readings.charges[i]});
    figures.potentials.push_back({plate.electrodes[i].floating ? plate.electrodes[i].potential : NAN});
  }
  return figures;
}

Label check_electrodes(const Relaxation& field) {
  const MPI_Comm comm = field.grid().comm();
  const Block& block = field.block();
  const Plate& plate = block.plate();
  Label covering = free_node;
  agree(comm, [&] {
    for (const auto& [earlier, later] : block.counts().conflicts) {
      if (!plate.in_contact(earlier, later))
        throw InputError(
            fmt::format("{}: the gap between {} and {} is finer than the grid, so they would share a node; "
                        "raise the size, or move them apart",
                        plate.name, plate.label_of(earlier), plate.label_of(later)));
      covering = std::max(covering, later);
    }
  });
  std::vector<Index> counts = block.counts().electrode_nodes;
  global_sum(comm, counts);
  if (const auto none = std::ranges::find(counts, 0); none != counts.end())
    throw InputError(
        fmt::format("{}: {} holds no node: it is off the plate, under a later electrode, or an image with "
                    "nothing dark; move it, or raise the size",
                    plate.name, plate.label_of(none - counts.begin())));
  return static_cast<Label>(global_max(comm, covering));
}

}  // namespace multigrain::jacobi
