#include "common/output/trace_folder.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <array>
#include <cerrno>
#include <cstring>
#include <vector>

#include "common/text/words.hpp"

namespace multigrain::app {
namespace {

/// An OTF2 archive is valid while its anchor is there, so that comes last.
constexpr std::array archive_entries{"traces", "traces.def", "traces.otf2"};

bool is_taken(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

}  // namespace

std::vector<std::string> files_of_traces(const std::vector<std::string>& traces) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  std::error_code ignored;
  for (const std::string& trace : traces) {
    if (trace.empty()) continue;
    fs::path archive =
        fs::is_directory(trace, ignored) ? fs::path(trace) / archive_entries.front() : fs::path(trace);
    for (const char* extension : {".otf2", ".def", ""}) files.push_back(archive.replace_extension(extension));
    for (const auto& of_rank : fs::directory_iterator(archive, ignored)) files.push_back(of_rank.path());
  }
  return files;
}

TraceFolder::TraceFolder(const std::filesystem::path& folder) : folder_(folder) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(
        fmt::format("{}: {}; choose another folder for the trace", printable(folder.string()), cause));
  };
  for (const char* entry : archive_entries)
    if (is_taken(folder / entry) && !holds_trace())
      throw refusal(fmt::format("it holds '{}', which is no part of a trace and would be replaced", entry));
  std::error_code error;
  is_new_ = std::filesystem::create_directories(folder, error);
  if (error) throw refusal(error.message());

  const std::filesystem::path events = std::filesystem::absolute(folder) / archive_entries.front();
  PartFolder::remove_abandoned(events);
  part_ = PartFolder::make(events);
  if (!part_) throw refusal(std::strerror(errno));
}

TraceFolder::~TraceFolder() {
  part_.reset();
  std::error_code not_empty;
  if (is_new_) std::filesystem::remove(folder_, not_empty);
}

bool TraceFolder::holds_trace() const { return is_taken(anchor()); }

void TraceFolder::publish() {
  std::vector<std::array<std::filesystem::path, 2>> moves;
  for (auto entry = archive_entries.rbegin(); entry != archive_entries.rend(); ++entry)
    if (is_taken(folder_ / *entry))
      moves.push_back({folder_ / *entry, part() / fmt::format("earlier-{}", *entry)});
  for (const char* entry : archive_entries) moves.push_back({part() / entry, folder_ / entry});

  for (std::size_t done = 0; done < moves.size(); ++done) {
    std::error_code error;
    std::filesystem::rename(moves[done][0], moves[done][1], error);
    if (!error) continue;
    for (std::error_code ignored; done-- > 0;)
      std::filesystem::rename(moves[done][1], moves[done][0], ignored);
    throw Error(error.message());
  }
}

}  // namespace multigrain::app
