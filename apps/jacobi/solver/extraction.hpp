// Extracts what takes a solve for each conductor: the potentials of those that float, and the capacitances.
// These solves are by multigrid, whatever the method of the plate's own.
#pragma once

#include "jacobi/model/circuit.hpp"
#include "jacobi/solver/options.hpp"
#include "jacobi/solver/readings.hpp"

namespace multigrain::jacobi {

struct Extraction {
  std::vector<Conductor> conductors;
  Capacitance capacitance;
  double floating_error = 0;  ///< A bound for the potentials that were found.
  bool converged = true;
  /// There is then no matrix, and floating_error is infinite unless those potentials had been found.
  bool interrupted = false;
};

/// Is asked before each iteration of a solve. True, on all of its ranks or none, abandons the solve.
using Interrupted = std::function<bool()>;

/// Collective. Gives the plate's floating electrodes their potentials. Throws InputError.
Extraction extract(Plate& plate, const Options& options, MPI_Comm comm, app::Observer& observer);

/// The figures of the plate on a fitted mesh, by this rank's CPU alone. Nothing if the mesh misses an
/// electrode, or a solve fails or is interrupted.
std::optional<Figures> figures_on(const Mesh& mesh, const Plate& plate,
                                  const std::vector<Conductor>& conductors, bool capacitance,
                                  const Interrupted& interrupted);

/// The floating electrodes of `plate` have their potentials.
Figures figures_of(const Plate& plate, const Readings& readings, Capacitance capacitance);

/// Collective. Refuses electrodes that the grid cannot hold or keep apart. Returns the last electrode that
/// covers part of another at another potential, or `free_node`.
Label check_electrodes(const Relaxation& field);

}  // namespace multigrain::jacobi
