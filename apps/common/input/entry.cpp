#include "common/input/entry.hpp"

#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <set>

#include "common/input/input_limits.hpp"

namespace multigrain::app {
namespace {

std::string member_path(const std::string& table, const std::string& key) {
  return table.empty() ? key : table + "." + key;
}

/// Appends the numbers of lists within lists, which must have that shape.
void flatten(const Entry& entry, std::span<const Index> shape, std::vector<double>& values) {
  if (shape.empty()) return values.push_back(entry.is_null() ? NAN : entry.number());
  const std::vector<Entry> elements = entry.list();
  if (std::ssize(elements) != shape[0])
    entry.refuse(fmt::format("expected {} values as in the first row, not {}", shape[0], elements.size()));
  for (const Entry& element : elements) flatten(element, shape.subspan(1), values);
}

}  // namespace

Entry::Entry(Node root, std::string file)
    : document_(std::make_shared<const Document>(Document{std::move(root), std::move(file)})),
      node_(&document_->root) {}

Entry Entry::child(const Node& node, std::string path) const {
  Entry entry = *this;
  entry.node_ = &node;
  entry.path_ = std::move(path);
  return entry;
}

Entry::Kind Entry::kind() const {
  const InputArray* array = node_->array.get();
  if (array == nullptr) return node_->kind;
  if (axes_ < array->shape.size()) return Kind::list;
  if (std::isnan(value())) return Kind::nothing;
  return array->zone ? Kind::date : Kind::number;
}

double Entry::value() const { return node_->array ? node_->array->at(offset_) : node_->number; }

const std::string& Entry::key() const {
  static const std::string none;
  return axes_ > 0 ? none : node_->key;
}

std::string Entry::message_prefix() const {
  const bool has_line = node_->line > 0 && !path_.empty();
  return document_->file + (has_line ? fmt::format(":{}", node_->line) : "") + ": " +
         (path_.empty() ? "" : printable(path_) + ": ");
}

void Entry::refuse(const std::string& reason) const { throw InputError(message_prefix() + reason); }

void Entry::expect(Kind wanted) const {
  constexpr std::array names{"null",   "true or false",   "a number", "text in quotes",
                             "a list", "a table of keys", "a date"};
  if (kind() == wanted) return;
  if (wanted == Kind::number && node_->array && is_null()) refuse("expected a finite number");
  const bool quoted_number = wanted == Kind::number && is_text() && to_number(node_->text);
  refuse(fmt::format("expected {}, not {}{}", names.at(static_cast<int>(wanted)),
                     names.at(static_cast<int>(kind())), quoted_number ? "; remove the quotes" : ""));
}

bool Entry::boolean() const {
  expect(Kind::boolean);
  return node_->number != 0;
}

double Entry::number() const {
  expect(Kind::number);
  if (!std::isfinite(value())) refuse("expected a finite number");
  return value();
}

double Entry::positive() const {
  if (number() <= 0) refuse(fmt::format("expected a number above 0, not {}", number()));
  return number();
}

double Entry::not_negative() const {
  if (number() < 0) refuse(fmt::format("expected a number of at least 0, not {}", number()));
  return number();
}

Index Entry::count(Index least, Index most) const {
  expect(Kind::number);
  const std::string written = node_->text.empty() ? fmt::format("{}", value()) : node_->text;
  return blame([&] { return parse_count(written, least, most); });
}

const std::string& Entry::text() const {
  expect(Kind::text);
  return node_->text;
}

int Entry::choice(const Words& choices) const {
  const std::string& word = text();
  return blame([&] { return parse_choice(word, choices); });
}

WrittenDate Entry::date() const {
  expect(Kind::date);
  constexpr double day_s = 86400;
  const double days = std::floor(value() / day_s);
  if (!(std::abs(days) < 1e7)) refuse("expected a date within ten thousand years of today");
  const absl::CivilDay day = absl::CivilDay(1970, 1, 1) + static_cast<Index>(days);
  return {{static_cast<int>(day.year()), day.month(), day.day(), value() - days * day_s},
          node_->array->zone.value_or("")};
}

std::string Entry::file_path() const {
  if (text().empty()) refuse("expected the name of a file");
  return std::filesystem::path(document_->file).parent_path() / text();
}

std::vector<Entry> Entry::list() const {
  expect(Kind::list);
  std::vector<Entry> elements;
  if (const InputArray* array = node_->array.get()) {
    if (static_cast<std::size_t>(array->shape[axes_]) > most_values_in_a_file)
      refuse(fmt::format("a list holds at most {} values", most_values_in_a_file));
    for (Index n = 0; n < array->shape[axes_]; ++n) {
      Entry& element = elements.emplace_back(child(*node_, fmt::format("{}[{}]", path_, n)));
      ++element.axes_;
      element.offset_ += n * array->strides[axes_];
    }
  }
  for (const Node& node : node_->children)
    elements.push_back(child(node, fmt::format("{}[{}]", path_, elements.size())));
  return elements;
}

std::vector<double> Entry::numbers(int count) const {
  std::vector<double> values;
  for (const Entry& element : list()) values.push_back(element.number());
  if (count >= 0 && std::ssize(values) != count)
    refuse(fmt::format("expected {} numbers, not {}", count, values.size()));
  return values;
}

InputArray Entry::array() const {
  expect(Kind::list);
  if (node_->array && axes_ == 0 && !node_->array->zone) return *node_->array;
  std::vector<Index> shape;
  for (std::vector<Entry> first{*this}; !first.empty() && first[0].is_list();) {
    first = first[0].list();
    shape.push_back(std::ssize(first));
  }
  std::vector<double> values;
  flatten(*this, shape, values);
  return InputArray::of(std::move(values), shape);
}

Entry Entry::under(const std::string& key) const {
  Node table{.kind = Kind::table, .line = node_->line, .children = {*node_}};
  table.children[0].key = key;
  if (axes_ > 0) table.children[0].array = std::make_shared<InputArray>(array());
  Entry entry(std::move(table), document_->file);
  entry.path_ = path_;
  return entry;
}

std::vector<Entry> Entry::members() const {
  expect(Kind::table);
  std::vector<Entry> entries;
  for (const Node& node : node_->children) entries.push_back(child(node, member_path(path_, node.key)));
  return entries;
}

std::optional<Entry> Entry::find(std::string_view key) const {
  expect(Kind::table);
  const Node* found = nullptr;
  for (const Node& node : node_->children) {
    if ((node.kind == Kind::nothing && !node.array) || node.key.size() != key.size()) continue;
    if (node.key == key || (found == nullptr && lower(node.key) == lower(key))) found = &node;
    if (node.key == key) break;
  }
  if (found == nullptr) return std::nullopt;
  return child(*found, member_path(path_, found->key));
}

Entry Entry::at(std::string_view key) const {
  if (const auto found = find(key)) return *found;
  if (path_.empty() && node_->children.empty())
    refuse(fmt::format("it is empty; the key '{}' is missing", key));
  refuse(fmt::format("the key '{}' is missing", key));
}

double Entry::number_or(std::string_view key, double absent) const {
  const auto found = find(key);
  return found ? found->number() : absent;
}

std::vector<Entry> Entry::tables(std::string_view key) const {
  const auto found = find(key);
  if (!found) return {};
  std::vector<Entry> entries = found->is_list() ? found->list() : std::vector{*found};
  for (const Entry& entry : entries) entry.expect(Kind::table);
  return entries;
}

void Entry::allow_only(const Words& keys) const {
  std::set<std::string> seen;
  for (const Entry& member : members()) {
    const std::string key = lower(member.key());
    if (std::none_of(keys.begin(), keys.end(), [&](const std::string& known) { return lower(known) == key; }))
      member.refuse("unknown key; " + suggest(key, keys));
    if (!seen.insert(key).second) member.refuse("this key stands twice; keep one");
  }
}

void Entry::check_format(int newest) const {
  if (const auto format = find("format"); format && format->count(1) > newest)
    format->refuse(fmt::format("this release reads formats up to {}; use a newer Multigrain", newest));
}

}  // namespace multigrain::app
