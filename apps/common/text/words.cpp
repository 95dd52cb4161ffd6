#include "common/text/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cwctype>
#include <numeric>

namespace multigrain::app {
namespace {

// Of users' words in a message.
constexpr std::size_t longest_shown = 200;
constexpr std::size_t most_listed = 80;

template <class T>
std::optional<T> whole_text_as(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Levenshtein's distance, in which swapping two neighbours is one edit too.
std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1), above(row.size()), two_above(row.size());
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// UTF-8 has two bytes for each accented Latin, Greek and Cyrillic letter.
void lower_two_bytes(char& lead, char& trail) {
  static const locale_t unicode =
      newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);  // NOLINT(misc-misplaced-const)
  if (unicode == nullptr || (lead & 0xE0) != 0xC0 || (trail & 0xC0) != 0x80) return;
  const std::wint_t letter = towlower_l((lead & 0x1F) << 6 | (trail & 0x3F), unicode);
  if (letter < 0x80 || letter > 0x7FF) return;
  lead = static_cast<char>(0xC0 | letter >> 6);
  trail = static_cast<char>(0x80 | (letter & 0x3F));
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (std::size_t n = 0; n < result.size(); ++n) {
    if (result[n] >= 'A' &&
        result[n] <= 'Z')  // not std::tolower, which follows the locale of a host such as Python
      result[n] = static_cast<char>(result[n] - 'A' + 'a');
    else if (n + 1 < result.size())
      lower_two_bytes(result[n], result[n + 1]);
  }
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

Words split(std::string_view text, char separator) {
  Words words(1);
  for (const char letter : text) {
    if (letter == separator)
      words.emplace_back();
    else
      words.back() += letter;
  }
  return words;
}

std::optional<double> to_number(std::string_view text) {
  const auto value = whole_text_as<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

double parse_number(std::string_view text) {
  if (const auto value = to_number(text)) return *value;
  throw InputError(fmt::format("expected a number, not '{}'", printable(text)));
}

double parse_positive(std::string_view text) {
  if (const auto value = to_number(text); value && *value > 0) return *value;
  throw InputError(fmt::format("expected a number above 0, not '{}'", printable(text)));
}

Index parse_count(std::string_view text, Index least, Index most) {
  std::string digits(text);
  std::erase(digits, '_');
  auto count = whole_text_as<Index>(digits);
  if (const auto real = to_number(digits);
      !count && real && std::abs(*real) < 9e18 && *real == std::floor(*real))
    count = static_cast<Index>(*real);
  if (count && *count >= least && *count <= most) return *count;
  const std::string range = most == std::numeric_limits<Index>::max()
                                ? fmt::format("of at least {}", least)
                                : fmt::format("from {} to {}", least, most);
  throw InputError(fmt::format("expected a whole number {}, not '{}'", range, printable(text)));
}

std::vector<Index> parse_size(std::string_view text, int axes, Index least, Index most) {
  const Words parts = split(lower(text), 'x');
  if (std::ssize(parts) != axes)
    throw InputError(fmt::format("expected {} counts joined by x, as in {}, not '{}'", axes,
                                 fmt::join(Words(axes, "64"), "x"), printable(text)));
  std::vector<Index> size;
  for (const std::string& part : parts) size.push_back(parse_count(part, least, most));
  return size;
}

double parse_bytes(std::string_view text) {
  const std::string word = lower(trim(text));
  const std::size_t end = std::min(word.find_first_of("kmgtb"), word.size());
  const std::string unit = word.substr(end);
  const auto number = to_number(word.substr(0, end));
  if (number && *number > 0 && *number < 1e100) {
    if (unit.empty() || unit == "b") return *number;
    const std::string rest = unit.substr(1);
    if (unit[0] != 'b' && (rest.empty() || rest == "ib" || rest == "b"))
      return *number * std::pow(rest == "b" ? 1000 : 1024, std::string_view(" kmgt").find(unit[0]));
  }
  throw InputError(fmt::format("expected a size such as 512MiB or 16GB, not '{}'", printable(text)));
}

int parse_choice(std::string_view text, const Words& choices) {
  for (int i = 0; i < std::ssize(choices); ++i)
    if (lower(choices[i]) == lower(trim(text))) return i;
  throw InputError(fmt::format("'{}' is not known; {}", printable(text), suggest(text, choices)));
}

std::string suggest(std::string_view word, const Words& choices) {
  const std::string* nearest = nullptr;
  std::size_t fewest = std::min<std::size_t>(word.size() / 2 + 1, 4);
  const std::string typed = lower(word.substr(0, longest_shown));
  for (const std::string& choice : choices)
    if (const auto edits = edits_between(typed, lower(choice.substr(0, longest_shown))); edits < fewest) {
      fewest = edits;
      nearest = &choice;
    }
  if (nearest != nullptr) return fmt::format("did you mean '{}'?", printable(*nearest));
  Words listed;
  for (std::size_t n = 0; n < std::min(choices.size(), most_listed); ++n)
    listed.push_back(printable(choices[n]));
  return fmt::format("expected one of: {}{}", fmt::join(listed, ", "),
                     choices.size() > most_listed ? ", ..." : "");
}

std::string printable(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), longest_shown);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;  // not inside a UTF-8 letter
  std::string result(text.substr(0, end));
  for (char& letter : result)
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = '?';
  return end < text.size() ? result + "..." : result;
}

}  // namespace multigrain::app
