#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "common/entry.hpp"
#include "common/text_file.hpp"

namespace multigrain::app {
namespace {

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

/// toml++ limits the nesting of brackets, but recurses without limit on dotted keys.
void limit_dotted_keys(const std::string& text, const std::string& file) {
  int dots = 0;
  for (const char letter : text) {
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (letter == '.' && ++dots > 1000) throw InputError(file + ": a key has over 1000 parts");
  }
}

}  // namespace

Entry parse_toml(const std::string& text, const std::string& file) {
  limit_dotted_keys(text, file);
  try {
    return {from_toml(toml::parse(text)), file};
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}:{}: not valid TOML: {}", file, error.source().begin.line,
                                 printable(error.description())));
  }
}

Entry read_toml(const std::string& path) { return parse_toml(read_text(path), path); }

}  // namespace multigrain::app
