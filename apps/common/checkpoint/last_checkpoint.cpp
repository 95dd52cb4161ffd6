#include "common/checkpoint/last_checkpoint.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/output_file.hpp>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "common/text/words.hpp"

namespace multigrain::app {
namespace {

/// Where a checkpoint without a name may go, the working folder first.
Words rescue_folders(MPI_Comm comm) {
  const bool on_one_node = Communicator::node(comm).size() == size_of(comm);
  std::error_code ignored;
  Words folders{""};
  if (const char* home = std::getenv("HOME")) folders.emplace_back(home);
  if (on_one_node) folders.push_back(std::filesystem::temp_directory_path(ignored));
  return folders;
}

/// Runs that are stopped together must not choose the same name. So each holds its name's part folder of
/// number 0, which only one can. Returns 0 or the error's number.
int claim_name(const std::string& path, std::unique_ptr<PartFolder>& claim) {
  PartFolder::remove_abandoned(path);
  claim = PartFolder::make(path, 0);
  if (!claim) return errno;
  // NFS may remember that a name was free, but asks its server when a file is made.
  const int failure = create_new(path);
  return failure == 0 ? unlink(path.c_str()) : failure;
}

/// The only file that it takes over is the one that the run restarted from.
std::string claim_rescue_file(const CheckpointOptions& options, const Words& folders,
                              std::unique_ptr<PartFolder>& claim) {
  const std::string stem = options.rescue.substr(0, options.rescue.rfind(rescue_ending));
  std::error_code ignored;
  for (const std::string& name : folders) {
    const std::filesystem::path folder = name;
    int failure = EEXIST;
    for (int n = 1; failure == EEXIST; ++n) {
      std::string path = folder / (n == 1 ? options.rescue : fmt::format("{}.{}{}", stem, n, rescue_ending));
      if (std::filesystem::equivalent(path, options.restart, ignored) &&
          access((folder / ".").c_str(), W_OK) == 0 && access(path.c_str(), W_OK) == 0)
        return path;
      failure = claim_name(path, claim);
      if (failure == 0) return path;
    }
  }
  throw Error(options.rescue +
              ": cannot write it in the working folder or the home folder; name a file with --checkpoint");
}

}  // namespace

LastCheckpoint name_last_checkpoint(MPI_Comm comm, const CheckpointOptions& options, bool ends_early) {
  LastCheckpoint last{.path = options.path};
  if (!last.path.empty() || !ends_early) return last;
  const Words folders = rescue_folders(comm);
  agree(comm, [&] {
    if (rank_of(comm) == 0) last.path = claim_rescue_file(options, folders, last.claim);
  });
  broadcast(comm, last.path);
  return last;
}

}  // namespace multigrain::app
