#include "common/cli/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <sstream>

#include "common/cli/examples.hpp"

namespace multigrain::app {

namespace po = boost::program_options;

struct CommandLine::Description {
  static constexpr int columns = 100;
  po::options_description all{columns};

  explicit Description(const std::vector<Option>& options) {
    for (auto next = options.begin(); next != options.end();) {
      po::options_description group(next->heading, columns);
      for (const auto first = next; next != options.end() && next->heading == first->heading; ++next) {
        if (next->value.empty())
          group.add_options()(next->name.c_str(), next->help.c_str());
        else
          group.add_options()(next->name.c_str(), po::value<std::string>()->value_name(next->value),
                              next->help.c_str());
      }
      all.add(group);
    }
  }
};

std::string CommandLine::alternatives(const Words& words) { return fmt::format("{}", fmt::join(words, "|")); }

void CommandLine::option(const std::string& name, const std::string& value, const std::string& help,
                         Take take) {
  if (refusals_.contains("--" + name) || std::ranges::count(options_, name, &Option::name) > 0) return;
  options_.push_back({heading_, name, value, help, std::move(take)});
}

void CommandLine::refuse(const Words& names, const std::string& reason) {
  for (const std::string& name : names) refusals_["--" + name] = reason;
}

void CommandLine::file(const std::string& name, const std::string& value, const std::string& help,
                       std::string& target) {
  option(name, value, help, [&target](const std::string& path) {
    if (path.empty() || path.starts_with("--")) throw InputError("expected the name of a file");
    target = path;
  });
}

void CommandLine::flag(const std::string& name, const std::string& help, bool& target) {
  option(name, "", help, [&target](const std::string& /*none*/) { target = true; });
}

CommandLine::Given CommandLine::parse(const Words& arguments) const {
  Words names;
  for (const Option& option : options_) names.push_back("--" + option.name);
  const Description description(options_);
  std::vector<po::option> given;
  try {
    // No abbreviations: a flag added later would make a user's abbreviation ambiguous.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    given = po::command_line_parser(arguments).options(description.all).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string name = split(error.get_option_name(), '=').front();
    if (refusals_.contains(name)) throw InputError(name + ": " + refusals_.at(name));
    throw InputError(fmt::format("unknown flag {}; {}", printable(name), suggest(name, names)));
  } catch (const po::error& error) {
    throw InputError(printable(error.what()) + "; see --help");
  }

  Given seen;
  for (const po::option& item : given) {
    const std::string value = item.value.empty() ? "" : item.value.front();
    const bool repeated = !seen.emplace(item.string_key, value).second;
    if (item.string_key.empty() && inputs_ != nullptr && !value.empty()) {
      inputs_->push_back(value);
      continue;
    }
    if (item.string_key.empty()) {
      if (input_ == nullptr || repeated || value.empty())
        throw InputError(fmt::format("unexpected argument '{}'; see --help", printable(value)));
      *input_ = value;
      continue;
    }
    try {
      if (repeated) throw InputError("given twice; keep one");
      std::find_if(options_.begin(), options_.end(), [&](const Option& option) {
        return option.name == item.string_key;
      })->take(value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--{}: {}", item.string_key, error.what()));
    }
  }
  seen.erase("");
  return seen;
}

std::string CommandLine::help() const {
  std::ostringstream text;
  text << Description(options_).all;
  if (const std::string folder = examples_folder(); !folder.empty())
    text << "\nThe folder examples/ is " << folder << '\n';
  return text.str();
}

}  // namespace multigrain::app
