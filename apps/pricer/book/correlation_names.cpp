#include "pricer/book/correlation_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <span>

namespace multigrain::pricer {
namespace {

app::Words words_of(std::string text) {
  std::replace_if(
      text.begin(), text.end(),
      [](char letter) { return std::string_view(",;\t|:\"'()[]").find(letter) != std::string_view::npos; },
      ' ');
  app::Words words = app::split(text, ' ');
  for (std::string& word : words)
    if (word.ends_with('.')) word.pop_back();
  std::erase(words, "");
  return words;
}

/// The assets that a text names.
struct Mentions {
  std::string text;
  std::vector<int> assets;  ///< In its order, each once.
  std::size_t other_words = 0;

  [[nodiscard]] bool follows_book() const {
    for (int n = 0; n < std::ssize(assets); ++n)
      if (assets[n] != n) return false;
    return true;
  }
};

class AssetFinder {
 public:
  explicit AssetFinder(const Market& market) {
    for (const Asset& asset : market.assets) {
      const app::Words& name = names_.emplace_back(words_of(asset.name));
      if (!name.empty()) by_first_word_[app::lower(name[0])].push_back(static_cast<int>(names_.size()) - 1);
    }
  }

  [[nodiscard]] Mentions in(const std::string& text) const {
    Mentions found{.text = text};
    const app::Words words = words_of(text);
    for (std::span rest(words); !rest.empty();) {
      const auto asset = asset_opening(rest);
      if (asset && std::count(found.assets.begin(), found.assets.end(), *asset) == 0)
        found.assets.push_back(*asset);
      else
        ++found.other_words;
      rest = rest.subspan(asset ? names_[*asset].size() : 1);
    }
    return found;
  }

 private:
  /// The one with the longest name; of those, the one in the same letter case.
  [[nodiscard]] std::optional<int> asset_opening(std::span<const std::string> words) const {
    const auto candidates = by_first_word_.find(app::lower(words[0]));
    if (candidates == by_first_word_.end()) return std::nullopt;
    const auto alike = [](const std::string& a, const std::string& b) {
      return app::lower(a) == app::lower(b);
    };
    std::optional<int> best;
    std::pair<std::size_t, bool> best_fit{0, false};
    for (const int asset : candidates->second) {
      const app::Words& name = names_[asset];
      if (name.size() > words.size() || !std::equal(name.begin(), name.end(), words.begin(), alike)) continue;
      const std::pair fit{name.size(), std::equal(name.begin(), name.end(), words.begin())};
      if (fit <= best_fit) continue;
      best = asset;
      best_fit = fit;
    }
    return best;
  }

  std::vector<app::Words> names_;
  std::map<std::string, std::vector<int>> by_first_word_;
};

/// The rows beside the numbers that name all assets, or consist mostly of names.
std::vector<Mentions> lists_of_assets(const app::CsvTable& table, const Market& market) {
  const AssetFinder finder(market);
  std::vector<Mentions> lists;
  app::Words lone_names;
  const auto look_at = [&](const app::Words& cells) {
    Mentions row = finder.in(fmt::to_string(fmt::join(cells, std::string(1, table.separator))));
    const std::size_t named = row.assets.size();
    if (named == 1 && row.other_words == 0)
      lone_names.push_back(row.text);
    else if (named == market.assets.size() || named > row.other_words)
      lists.push_back(std::move(row));
  };
  for (const app::CsvRow& remark : table.remarks) look_at(remark.cells);
  for (const app::Words& title : table.titles) look_at(title);
  look_at(table.header);
  for (auto note = table.notes.rbegin(); note != table.notes.rend(); ++note) look_at(note->cells);
  if (lone_names.size() > 1) lists.push_back(finder.in(fmt::to_string(fmt::join(lone_names, " "))));
  return lists;
}

std::string doubt_about(const Mentions& list, const std::string& file) {
  return fmt::format(
      "{}: the matrix is read in the book's order, but the row '{}' names assets in another; head each "
      "column "
      "with its asset's name",
      file, app::printable(list.text));
}

}  // namespace

app::Words names_around_matrix(const app::CsvTable& table, const Market& market, app::Words& warnings) {
  // The matrix of two assets is the same in either order.
  if (market.assets.size() <= 2) return {};
  std::vector<Mentions> lists = lists_of_assets(table, market);
  // Only the plainest kind counts: all names alone, or else all among other words, or else some.
  const auto plainness = [&](const Mentions& list) {
    return list.assets.size() < market.assets.size() ? 0 : list.other_words > 0 ? 1 : 2;
  };
  int plainest = 0;
  for (const Mentions& list : lists) plainest = std::max(plainest, plainness(list));
  std::erase_if(lists, [&](const Mentions& list) { return plainness(list) < plainest; });

  const auto other = std::find_if_not(lists.begin(), lists.end(), std::mem_fn(&Mentions::follows_book));
  if (other == lists.end()) return {};
  const auto agrees = [&](const Mentions& list) { return list.assets == other->assets; };
  if (plainest < 2 || !std::all_of(lists.begin(), lists.end(), agrees)) {
    warnings.push_back(doubt_about(*other, table.file));
    return {};
  }
  app::Words names;
  for (const int asset : other->assets) names.push_back(market.assets[asset].name);
  return names;
}

}  // namespace multigrain::pricer
