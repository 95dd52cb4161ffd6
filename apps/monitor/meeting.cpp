#include "monitor/meeting.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/meter/timer.hpp>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <exception>
#include <fstream>
#include <sstream>

#include "common/output_file.hpp"

namespace multigrain::monitor {
namespace {

namespace fs = std::filesystem;

constexpr double latest_arrival_s = 10;
/// Less than the second that mpirun leaves between SIGTERM and SIGKILL.
constexpr double grace_s = 0.4;

/// Returns 0 or the error's number.
int write_whole(const fs::path& file, std::string_view bytes) {
  const int descriptor = open(file.c_str(), O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno;
  int failure = 0;
  while (failure == 0 && !bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0)
      failure = errno;
    else
      bytes.remove_prefix(written);
  }
  return close(descriptor) != 0 && failure == 0 ? errno : failure;
}

bool is_there(const fs::path& file) { return access(file.c_str(), F_OK) == 0; }

}  // namespace

Meeting::Meeting(const app::Launch& job, const fs::path& parent)
    : job_(job), folder_(parent / (".mg-monitor-" + job.id)) {
  if (job.size == 1) return;
  std::error_code reported_below;
  fs::create_directory(folder_, reported_below);
  const int failure = app::create_new(file("came", job.rank), 0600);
  if (failure == EEXIST)
    throw InputError(folder_.string() + " belongs to another job, or to one that was killed; remove it");
  if (failure != 0) throw InputError(cannot_write(failure));
}

Meeting::~Meeting() {
  if (job_.size == 1) return;
  std::error_code ignored;
  if (job_.rank == 0)
    fs::remove_all(folder_, ignored);
  else if (std::uncaught_exceptions() > 0)
    withdraw();
}

std::string Meeting::cannot_write(int failure) const {
  return fmt::format(
      "rank {} cannot write in {}: {}; give --json a file in a folder with room that all nodes share",
      job_.rank, folder_.parent_path().string(), std::strerror(failure));
}

// The sign is the mode of a file that is there already, since changing that needs no room.
void Meeting::withdraw() const {
  std::error_code seen_by_has_withdrawn;
  fs::permissions(file("came", job_.rank), fs::perms::none, seen_by_has_withdrawn);
}

bool Meeting::has_withdrawn(int rank) const {
  std::error_code ignored;
  return fs::status(file("came", rank), ignored).permissions() == fs::perms::none;
}

fs::path Meeting::file(const std::string& topic, int rank) const {
  return folder_ / fmt::format("{}.{}", rank, topic);
}

bool Meeting::claim(const std::string& name) const {
  if (job_.size == 1) return true;
  const int failure = app::create_new(folder_ / ("claim." + name), 0600);
  if (failure != 0 && failure != EEXIST && failure != ENOENT) throw InputError(cannot_write(failure));
  return failure == 0;
}

void Meeting::post(const std::string& topic, const std::string& bytes) const {
  if (job_.size == 1 || has_withdrawn(job_.rank)) return;
  const fs::path draft = file("draft", job_.rank);
  int failure = write_whole(draft, bytes);
  if (failure == 0 && std::rename(draft.c_str(), file(topic, job_.rank).c_str()) != 0) failure = errno;
  if (failure == 0 || failure == ENOENT) return;
  withdraw();
  if (!has_withdrawn(job_.rank)) throw Error(cannot_write(failure));
  fmt::print(stderr, "mg-monitor: warning: {}\n", cannot_write(failure));
}

std::optional<std::string> Meeting::fetch(const std::string& topic, int rank) const {
  const std::ifstream stream(file(topic, rank), std::ios::binary);
  if (!stream) return std::nullopt;
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  return bytes.str();
}

void Meeting::await(const std::string& topic, Supervisor& supervisor, bool failed) const {
  const meter::Stopwatch waited;
  std::optional<meter::Stopwatch> since_failure;
  for (int rank = 0; rank < job_.size; ++rank) {
    while (rank != job_.rank && !is_there(file(topic, rank)) && !has_withdrawn(rank)) {
      if (!since_failure && (failed || supervisor.interrupted())) since_failure.emplace();
      if ((since_failure && since_failure->seconds() > grace_s) || !is_there(folder_)) return;
      if (waited.seconds() > latest_arrival_s && !is_there(file("came", rank))) break;
      supervisor.pause(std::clamp(waited.seconds() / 100, 0.001, 0.2));
    }
  }
}

}  // namespace multigrain::monitor
