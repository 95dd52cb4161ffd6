#include "monitor/mpi_preload.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "common/process/command.hpp"

namespace multigrain::monitor {
namespace {

constexpr const char* preload_library = "libmg-mpi-preload.so";
constexpr const char* wrappers_library = "libmg-mpi-wrappers.so";

/// It also serves descendants whose parent has closed their descriptors, as Python does.
std::string path_of_descriptor(const posix::Descriptor& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
}

void set_text(profiler::Text& field, const std::string& text) { text.copy(field.data(), field.size() - 1); }

std::string text_in(const profiler::Text& field) {
  return {field.begin(), std::find(field.begin(), field.end(), '\0')};
}

std::vector<std::string> gaps_in(profiler::SharedProfile& shared) {
  const profiler::Gaps& gaps = shared.gaps;
  const bool traced = shared.trace_folder.front() != '\0';
  std::vector<std::string> warnings;
  const auto warn_if = [&](bool holds, const char* text) {
    if (holds) warnings.emplace_back(text);
  };
  warn_if(shared.programs > 1, "the command ran several MPI programs, and only the first was profiled");
  warn_if(shared.nodes()[shared.rank] < 0,
          "its node was not known at the start, so its traffic counts as between nodes");
  warn_if(gaps.failed_calls, "MPI calls returned errors, and their data is not counted");
  warn_if(gaps.unknown_requests, "the data of persistent requests from an extension of MPI is not counted");
  warn_if(gaps.abandoned_receives, "receives were freed while under way, and their data is not counted");
  warn_if(gaps.other_jobs, "processes outside MPI_COMM_WORLD are not profiled, and count as on other nodes");
  warn_if(traced && shared.traffic.one_sided.messages > 0,
          "the trace has the time of one-sided calls, but not their data");
  return warnings;
}

std::string trace_failure_in(const profiler::SharedProfile& shared) {
  if (shared.gaps.other_jobs) return "it communicates with processes outside MPI_COMM_WORLD";
  if (shared.gaps.unknown_senders) return "MPICH does not say what a wildcard in MPI_Isendrecv has matched";
  return text_in(shared.trace_failure);
}

}  // namespace

std::filesystem::path profiler_folder() {
  try {
    return app::folder_of_libraries({preload_library, wrappers_library},
                                    {MULTIGRAIN_INSTALLED_PLUGINS, MULTIGRAIN_BUILT_PLUGINS});
  } catch (const InputError& error) {
    throw InputError(fmt::format("--mpi: {}", error.what()));
  }
}

void MpiPreload::Unmap::operator()(profiler::SharedProfile* shared) const { munmap(shared, bytes); }

MpiPreload::MpiPreload(int rank, const std::vector<int>& nodes, const std::string& trace_folder)
    : memory_file_(memfd_create("mg-monitor", MFD_CLOEXEC)) {
  const int ranks = static_cast<int>(nodes.size());
  const std::size_t bytes = profiler::SharedProfile::file_bytes(ranks);
  void* memory = MAP_FAILED;
  if (memory_file_.get() >= 0 && ftruncate(memory_file_.get(), static_cast<off_t>(bytes)) == 0)
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file_.get(), 0);
  if (memory == MAP_FAILED)
    throw Error(std::string("no memory for the MPI profile: ") + std::strerror(errno));
  shared_ = {new (memory) profiler::SharedProfile{.rank = rank, .ranks = ranks}, Unmap{bytes}};
  std::copy(nodes.begin(), nodes.end(), shared_->nodes().begin());

  const std::filesystem::path folder = profiler_folder();
  set_text(shared_->wrappers, folder / wrappers_library);
  set_text(shared_->trace_folder, trace_folder);
  setenv(profiler::profile_variable, path_of_descriptor(memory_file_).c_str(), 1);

  // LD_PRELOAD cannot quote these characters.
  std::string library = folder / preload_library;
  if (library.find_first_of(" :$") != std::string::npos) {
    library_file_ = posix::Descriptor(open(library.c_str(), O_RDONLY | O_CLOEXEC));
    if (library_file_.get() < 0) throw Error(fmt::format("{}: {}", library, std::strerror(errno)));
    library = path_of_descriptor(library_file_);
  }
  app::preload(library);
}

RankProfile MpiPreload::read(std::int64_t started_ns, double seconds) const {
  profiler::SharedProfile& shared = *shared_;
  RankProfile profile{.phase = shared.phase, .refusal = text_in(shared.refusal)};
  if (!profile.exists()) return profile;
  profile.begin_s = 1e-9 * static_cast<double>(shared.begin_ns - started_ns);
  profile.solve_s = shared.end_ns != 0 ? 1e-9 * static_cast<double>(shared.end_ns - shared.begin_ns)
                                       : std::max(seconds - profile.begin_s, 0.0);
  // An estimate from sampled polls can exceed it.
  profile.comm_s = std::min(1e-9 * static_cast<double>(shared.mpi_ns), profile.solve_s);
  for (std::uint32_t id = 0; id < profiler::call_count; ++id)
    if (shared.calls[id].count > 0) profile.calls.push_back({profiler::CallId{id}, shared.calls[id]});
  profile.traffic = shared.traffic;
  profile.trace_failure = trace_failure_in(shared);
  profile.warnings = gaps_in(shared);
  return profile;
}

}  // namespace multigrain::monitor
