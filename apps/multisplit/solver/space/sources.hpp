#pragma once

#include "multisplit/solver/space/coefficients.hpp"

namespace multigrain::multisplit {

/// What enters or leaves a subdomain's water: through boundaries, onto the bed, and by loads.
/// Rates are in mass per time, for the owned cells.
class Sources {
 public:
  /// `layout` is any vector.
  Sources(Workspace& workspace, const Discretisation& discrete, const Coefficients& coefficients,
          const Array& layout);

  /// Writes the values beyond open boundaries into the ghosts of `state`, which must always be the same.
  void set_ghosts(double time, const Array& state);
  /// Adds gamma times the loads to psi.
  void add_loads(double time, double gamma, const Array& psi);
  /// Their rates, by species.
  [[nodiscard]] std::vector<double> load_rates() const;
  /// Starts to work out boundary_rates().
  void measure_boundaries(const Array& state, const VerticalCorrection& correction);
  /// See BoundaryFluxes.
  struct BoundaryRates {
    double inflow = 0, outflow = 0, by_correction = 0;
  };
  /// By species.
  [[nodiscard]] std::vector<BoundaryRates> boundary_rates() const;

 private:
  struct Side {
    Cells ghosts;
    CompiledProgram values;
    bool steady = false;
  };
  struct Outfall {
    CellIndex cell{};
    int species = 0;
    int target = 0;  ///< Among the distinct unknowns that are loaded.
  };
  void find_open_sides(const Discretisation& discrete);
  void find_outer_faces();
  void find_outfalls(const Array& layout);

  Workspace& workspace_;
  const Transport& transport_;
  const Volumes& volumes_;
  std::vector<Side> sides_;
  bool ghosts_set_ = false;
  Buffer<OuterFace> faces_;
  Index face_count_ = 0;
  Backend::Pending fluxes_, distributed_totals_;
  std::optional<CompiledProgram> distributed_;
  std::vector<int> loaded_species_;  ///< Of its results.
  Buffer<int> loaded_on_device_;
  Storage bed_;  ///< AddLoads::bed.
  std::vector<Outfall> outfalls_;
  std::size_t targets_ = 0;
  std::optional<TimeTape> outfall_rates_;
  std::vector<double> outfall_totals_;  ///< By species.
  std::vector<double> sent_rates_;
  Buffer<Index> target_offsets_;
  Buffer<double> target_rates_;
};

}  // namespace multigrain::multisplit
