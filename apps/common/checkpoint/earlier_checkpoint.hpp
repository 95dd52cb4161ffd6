// A checkpoint that is already there stands for hours of another run's work. For one rank.
#pragma once

#include <string>

#include "common/checkpoint/checkpoint_file.hpp"

namespace multigrain::app {

bool is_checkpoint(const std::string& path);

/// Moves a checkpoint of another problem than `header`'s to a name that is that problem's own, and warns of
/// it. Throws Error.
void keep_if_of_another_problem(const CheckpointTarget& target, const CheckpointHeader& header);

}  // namespace multigrain::app
