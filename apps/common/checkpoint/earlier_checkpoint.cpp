#include "common/checkpoint/earlier_checkpoint.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>

#include "common/solver/fingerprint.hpp"

namespace multigrain::app {
namespace {

/// The attributes that name a checkpoint's driver and problem. None for any other file.
std::map<std::string, std::string> problem_in(const std::string& path) {
  std::map<std::string, std::string> texts;
  try {
    const io::Reader file(path);
    for (const io::Attribute& attribute : file.attributes())
      if (!attribute.text.empty()) texts.emplace(attribute.name, attribute.text);
  } catch (const InputError&) {
    return {};
  }
  if (!texts.contains(driver_attribute)) texts.clear();
  return texts;
}

}  // namespace

bool is_checkpoint(const std::string& path) { return !problem_in(path).empty(); }

void keep_if_of_another_problem(const CheckpointTarget& target, const CheckpointHeader& header) {
  const std::string& path = target.path;
  const auto theirs = problem_in(path);
  const auto differs = [&](const auto& own) {
    return theirs.contains(own.first) && theirs.at(own.first) != own.second;
  };
  if (!differs(std::pair(driver_attribute, header.driver)) &&
      std::none_of(header.identity.begin(), header.identity.end(), differs))
    return;
  std::string all;
  for (const auto& [name, text] : theirs) all.append(name).append(text);
  const std::filesystem::path file = end_of_links(path);
  std::filesystem::path kept = file;
  kept.replace_extension(fmt::format("{:08x}{}", fingerprint_of_all(all) >> 32, file.extension().string()));
  if (std::rename(file.c_str(), kept.c_str()) != 0) cannot_write(kept, errno);
  target.warn(fmt::format("{} was the checkpoint of another problem, and is now {}", path, kept.string()));
}

}  // namespace multigrain::app
