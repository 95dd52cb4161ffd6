// For the programs that start a user's command with libraries of their own in it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/text/words.hpp"

namespace multigrain::app {

/// The name of the MPI launcher that `command` starts, or "" if it starts none.
std::string launcher_in(const Words& command);

/// The command as execvp() takes it. It points into `command`.
std::vector<char*> argv_of(const Words& command);

/// The first of the folders `ways`, which start at this program's own, that holds all the `libraries`.
/// Throws InputError, which names the first folder, if there is none.
std::filesystem::path folder_of_libraries(const Words& libraries, const Words& ways);

/// For the programs that this process starts. Libraries that are preloaded already stay first: a sanitizer
/// insists on that, and a PMPI tool passes its calls on to those behind it.
void preload(const std::string& library);

}  // namespace multigrain::app
