// The format goes by position. Two lines of title are followed by one line for each setting: first its
// values, then any comment.
#include "linpack/files/hpl_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "common/input/text_file.hpp"

namespace multigrain::linpack {
namespace {

constexpr int title_lines = 2;
constexpr Index longest_list = 64;
constexpr std::size_t largest_file_bytes = 1 << 20;

/// The lines after the threshold, by the setting that each belongs to.
constexpr std::array tuning_lines{"PFACT", "PFACT", "NBMIN", "NBMIN", "NDIV",  "NDIV",
                                  "RFACT", "RFACT", "BCAST", "BCAST", "DEPTH", "DEPTH",
                                  "SWAP",  "SWAP",  "L1",    "U",     "EQUIL", "ALIGN"};

class SettingReader {
 public:
  explicit SettingReader(const app::InputFile& file) : path_(file.path) {
    if (file.bytes.size() > largest_file_bytes)
      throw InputError(path_ + ": it is over 1 MiB, so it is no HPL.dat; name another file");
    std::string text = app::text_of(file);
    constexpr std::string_view no_break_space = "\u00a0";  // as in text from a web page
    for (std::size_t at = 0; (at = text.find(no_break_space, at)) != std::string::npos;)
      text.replace(at, no_break_space.size(), "  ");
    lines_ = app::split(text, '\n');
  }

  [[nodiscard]] int line() const { return line_; }

  /// Moves on to the next line that is neither blank nor a remark. False if there is none.
  bool next() {
    while (line_ < std::ssize(lines_)) {
      std::istringstream text(lines_[line_++]);
      words_.assign(std::istream_iterator<std::string>(text), {});
      if (!words_.empty() && !words_[0].starts_with('#')) return true;
    }
    return false;
  }

  /// The first `count` words of the next line, each through `parse`.
  template <class Parse>
  auto values(const char* setting, Index count, const Parse& parse) {
    if (!next())
      throw InputError(
          fmt::format("{}: it ends before its line for {}; see examples/linpack/HPL.dat", path_, setting));
    std::vector<decltype(parse(""))> found;
    try {
      for (Index i = 0; i < count; ++i) {
        std::string word = i < std::ssize(words_) ? words_[i] : "";
        if (word.ends_with(',') || word.ends_with(';')) word.pop_back();
        if (i > 0 && word.find_first_of("0123456789") == std::string::npos)
          throw InputError(
              fmt::format("it has {} of the {} values that its count announces; add the others, "
                          "or lower the count",
                          i, count));
        found.push_back(parse(word));
      }
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}: line {}, {}: {}{}", path_, line_, setting, error.what(),
                      found.empty() ? ". Lines count by their place, after two lines of title" : ""));
    }
    return found;
  }

  std::vector<Index> counts(const char* setting, Index count, Index least, Index most) {
    return values(setting, count,
                  [&](const std::string& word) { return app::parse_count(word, least, most); });
  }
  Index count(const char* setting, Index least, Index most) { return counts(setting, 1, least, most)[0]; }

 private:
  std::string path_;
  app::Words lines_, words_;
  int line_ = title_lines;
};

std::string ignored_lines(SettingReader& reader) {
  app::Words settings;
  int first = 0, last = 0;
  for (const char* setting : tuning_lines) {
    if (!reader.next()) break;
    last = reader.line();
    if (settings.empty()) first = last;
    if (settings.empty() || settings.back() != setting) settings.emplace_back(setting);
  }
  return settings.empty() ? "" : fmt::format("lines {} to {} ({})", first, last, fmt::join(settings, ", "));
}

}  // namespace

HplInput read_hpl_input(const app::InputFile& file) {
  SettingReader reader(file);
  HplInput input;
  const std::string name =
      reader.values("the output file", 1, [](const std::string& word) { return word; })[0];
  const Index device = reader.count("the output device", INT32_MIN, INT32_MAX);
  input.destination = device == 6   ? Destination::standard_output
                      : device == 7 ? Destination::standard_error
                                    : Destination::file;
  if (input.destination == Destination::file) input.output_file = name;

  Series& series = input.series;
  series.sizes = reader.counts("Ns", reader.count("the count of Ns", 1, longest_list), 1, Problem::largest_n);
  series.blocks =
      reader.counts("NBs", reader.count("the count of NBs", 1, longest_list), 1, Problem::largest_nb);
  series.mapping = reader.count("PMAP", 0, 1) == 0 ? Mapping::row_major : Mapping::column_major;
  const Index grids = reader.count("the count of process grids", 1, longest_list);
  const std::vector<Index> ps = reader.counts("Ps", grids, 1, Problem::longest_side);
  input.grids_line = reader.line();
  const std::vector<Index> qs = reader.counts("Qs", grids, 1, Problem::longest_side);
  for (Index i = 0; i < grids; ++i)
    series.grids.push_back({static_cast<int>(ps[i]), static_cast<int>(qs[i])});
  series.threshold = reader.values("the threshold", 1, app::parse_number)[0];
  input.ignored = ignored_lines(reader);
  return input;
}

}  // namespace multigrain::linpack
