// The ledger of a run, in a NetCDF file that does not depend on the layout or the device.
#pragma once

#include "common/checkpoint/checkpoint_target.hpp"
#include "pricer/estimate/options.hpp"
#include "pricer/estimate/round_runner.hpp"
#include "pricer/files/book_file.hpp"

namespace multigrain::pricer {

/// Collective.
void write_checkpoint(MPI_Comm comm, const app::CheckpointTarget& target, const BookFile& input,
                      const PricingOptions& options, const Ledger& ledger);

/// Does not communicate. Throws InputError unless the file is of the same book and options.
Ledger read_checkpoint(const std::string& path, const BookFile& input, const PricingOptions& options);

}  // namespace multigrain::pricer
