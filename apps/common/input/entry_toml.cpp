#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "common/input/entry.hpp"
#include "common/input/input_limits.hpp"
#include "common/input/text_file.hpp"
#include "common/text/spelling.hpp"

namespace multigrain::app {
namespace {

/// Makes one list of [[probe]] and [[Probe]], in the order of the file.
void join_lists_of_tables(std::vector<Entry::Node>& members) {
  std::map<std::string, std::size_t> lists;
  std::vector<Entry::Node> joined;
  for (Entry::Node& member : members) {
    const bool of_tables = member.kind == Entry::Kind::list && !member.children.empty() &&
                           member.children.front().kind == Entry::Kind::table;
    const std::size_t place =
        of_tables ? lists.try_emplace(lower(member.key), joined.size()).first->second : joined.size();
    if (place == joined.size()) {
      joined.push_back(std::move(member));
      continue;
    }
    std::vector<Entry::Node>& tables = joined[place].children;
    std::move(member.children.begin(), member.children.end(), std::back_inserter(tables));
    std::stable_sort(tables.begin(), tables.end(),
                     [](const auto& a, const auto& b) { return a.line < b.line; });
  }
  members = std::move(joined);
}

Entry::Node from_toml(const toml::node& value) {
  using Kind = Entry::Kind;
  Entry::Node node{.line = static_cast<int>(value.source().begin.line)};
  if (const auto* table = value.as_table()) {
    node.kind = Kind::table;
    std::vector<const toml::key*> keys;  // toml++ sorts them by name
    for (const auto& [key, member] : *table) keys.push_back(&key);
    std::stable_sort(keys.begin(), keys.end(),
                     [](const auto* a, const auto* b) { return a->source().begin < b->source().begin; });
    for (const toml::key* key : keys)
      node.children.emplace_back(from_toml(*table->get(key->str()))).key = key->str();
    join_lists_of_tables(node.children);
  } else if (const auto* list = value.as_array()) {
    node.kind = Kind::list;
    for (const auto& element : *list) node.children.push_back(from_toml(element));
  } else if (const auto* integer = value.as_integer()) {
    node.kind = Kind::number;
    node.number = static_cast<double>(integer->get());
    node.text = std::to_string(integer->get());
  } else if (const auto* real = value.as_floating_point()) {
    node.kind = Kind::number;
    node.number = real->get();
    node.text = fmt::format("{}", real->get());
  } else if (const auto* boolean = value.as_boolean()) {
    node.kind = Kind::boolean;
    node.number = boolean->get() ? 1 : 0;
  } else if (const auto* text = value.as_string()) {
    node.kind = Kind::text;
    node.text = text->get();
  } else {  // a date or a time
    std::ostringstream written;
    written << toml::node_view<const toml::node>(value);
    node.kind = Kind::text;
    node.text = written.str();
  }
  return node;
}

/// The last character of the string or comment that opens at `at`.
std::size_t end_of_toml_text(std::string_view text, std::size_t at) {
  if (text[at] == '#') return std::min(text.find('\n', at), text.size()) - 1;
  const char quote = text[at];
  const std::string fence(text.substr(at).starts_with(std::string(3, quote)) ? 3 : 1, quote);
  for (at += fence.size(); at < text.size() && !text.substr(at).starts_with(fence); ++at)
    if (text[at] == '\\' && quote == '"') ++at;
  // A long string may end with quotes of its own.
  return fence.size() == 1 ? at : std::min(text.find_first_not_of(quote, at), text.size()) - 1;
}

/// toml++ limits the nesting of brackets, but recurses without limit on dotted keys.
void limit_toml_nesting(std::string_view text, const std::string& file) {
  std::vector<std::size_t> outer{0};  // the depth inside each open bracket
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '\'' || letter == '#') at = end_of_toml_text(text, at);
    if (letter == '.') ++depth;
    if (letter == '[' || letter == '{') outer.push_back(++depth);
    if ((letter == ']' || letter == '}') && outer.size() > 1) outer.pop_back();
    if (letter == ']' || letter == '}' || letter == ',' || letter == '\n') depth = outer.back();
    if (depth > deepest_structure) refuse_nesting(file);
  }
}

std::string toml_hint(std::string_view text, toml::source_position place) {
  for (toml::source_index line = 1; line < place.line; ++line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  const std::string_view line = text.substr(0, text.find('\n'));
  if (trim(line).empty()) return "";
  std::size_t offset = 0;  // columns count letters, not bytes
  for (toml::source_index column = 1; column < place.column && offset < line.size(); ++column)
    for (++offset; offset < line.size() && (line[offset] & 0xC0) == 0x80;) ++offset;
  const std::string hint = syntax_hint(line, offset);
  const bool title = hint.empty() && line.find_first_of("=[]{}\"'") == std::string_view::npos;
  return title ? "; if this line is a title, put # before it" : hint;
}

}  // namespace

Entry parse_toml(const std::string& text, const std::string& file) {
  limit_values(text, ',', file);
  limit_toml_nesting(text, file);
  try {
    return {from_toml(toml::parse(text)), file};
  } catch (const toml::parse_error& error) {
    const toml::source_position place = error.source().begin;
    throw InputError(fmt::format("{}:{}: not valid TOML: {}{}", file, place.line,
                                 printable(error.description()), toml_hint(text, place)));
  }
}

Entry read_toml(const InputFile& file) {
  return file.values ? *file.values : parse_toml(text_of(file), file.path);
}

}  // namespace multigrain::app
