#include "multisplit/files/forcing/esri_raster.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <cfloat>
#include <filesystem>
#include <fstream>
#include <map>

#include "common/input/csv_numbers.hpp"
#include "multisplit/files/forcing/gaps.hpp"

namespace multigrain::multisplit {
namespace {

const app::Words raster_keywords{"ncols",     "nrows",    "xllcorner", "yllcorner", "xllcenter",
                                 "yllcenter", "cellsize", "dx",        "dy",        "nodata_value"};

/// A header of keywords and their values, and then numbers, row by row from the north. Line breaks among
/// those mean nothing.
class RasterText {
 public:
  explicit RasterText(const std::string& path) : path_(path), text_(app::text_of(app::read_file(path))) {
    Index number = 0;
    for (const absl::string_view line : absl::StrSplit(text_, '\n')) {
      ++number;
      std::string_view kept = std::string_view(line.data(), line.size()).substr(0, line.find('#'));
      kept = kept.substr(0, kept.find_last_not_of(blanks_or_commas) + 1);
      if (rows_.empty() && read_keyword(kept, number)) continue;
      if (!header_.empty() && !kept.empty()) rows_.push_back({kept, number});
    }
  }

  [[noreturn]] void refuse(const std::string& reason, Index line = 0) const {
    throw InputError(fmt::format("{}{}: {}", path_, line > 0 ? fmt::format(":{}", line) : "", reason));
  }
  [[nodiscard]] bool has(const std::string& keyword) const { return header_.contains(keyword); }
  [[nodiscard]] double number(const std::string& keyword) const {
    if (!has(keyword))
      refuse(fmt::format("expected a line with '{}' above the values, as an ESRI ASCII raster has", keyword));
    return header_.at(keyword);
  }

  /// In the file's order.
  [[nodiscard]] std::vector<double> values(Index columns, Index rows) const {
    const auto count = [&](const char* separators) {
      Index words = 0;
      for (const Line& row : rows_) words += std::ssize(words_of(row.text, separators));
      return words;
    };
    // Where a comma parts no values, it is a decimal comma.
    const bool by_commas = commas_ || (count(blanks) != columns * rows &&
                                       (has_points() || count(blanks_or_commas) == columns * rows));
    const char* separators = by_commas ? blanks_or_commas : blanks;
    std::vector<double> values;
    for (const auto& [text, line] : rows_) {
      const std::vector<absl::string_view> words = words_of(text, separators);
      if (std::ssize(rows_) == rows && std::ssize(words) != columns)
        refuse(fmt::format("this row has {} values, but ncols is {}", words.size(), columns), line);
      for (const absl::string_view word : words) values.push_back(value_of({word.data(), word.size()}, line));
    }
    if (std::ssize(values) != columns * rows)
      refuse(fmt::format("it has {} values, but ncols and nrows ask for {}; export it again", values.size(),
                         columns * rows));
    return values;
  }

 private:
  struct Line {
    std::string_view text;
    Index number = 0;
  };
  static constexpr const char* blanks = " \t;\"\x1a";
  static constexpr const char* blanks_or_commas = " \t;\"\x1a,";

  static std::vector<absl::string_view> words_of(std::string_view text, const char* separators) {
    return absl::StrSplit(absl::string_view(text.data(), text.size()), absl::ByAnyChar(separators),
                          absl::SkipEmpty());
  }

  [[nodiscard]] bool has_points() const {
    return std::ranges::any_of(rows_,
                               [](const Line& row) { return row.text.find('.') != std::string::npos; });
  }

  [[nodiscard]] double value_of(std::string_view word, Index line) const {
    const bool has_point = word.find('.') != std::string::npos;
    if (const auto value = app::cell_number(word, has_point ? '.' : ',')) return *value;
    if (app::is_gap(word) || word == "*") return NAN;
    refuse(fmt::format("expected a number, not '{}'", app::printable(word)), line);
  }

  bool read_keyword(std::string_view text, Index line) {
    const auto words = words_of(text, " \t;\",:=");
    if (words.empty()) return false;
    std::string keyword = app::lower(std::string(words[0]));
    if (keyword.ends_with("centre")) keyword.replace(keyword.size() - 2, 2, "er");
    if (keyword == "nodata") keyword = "nodata_value";
    if (std::ranges::count(raster_keywords, keyword) == 0) return false;
    std::string_view rest = text.substr(words[0].data() + words[0].size() - text.data());
    commas_ = commas_ || rest.starts_with(',') || rest.starts_with("\",");
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t:="), rest.size()));
    const auto values = words_of(rest, commas_ ? blanks_or_commas : blanks);
    if (values.size() != 1) refuse(fmt::format("expected one number after '{}'", keyword), line);
    if (!header_.emplace(keyword, value_of(std::string(values[0]), line)).second)
      refuse(fmt::format("'{}' stands twice; keep one", keyword), line);
    return true;
  }

  std::string path_, text_;
  std::map<std::string, double> header_;
  std::vector<Line> rows_;
  bool commas_ = false;  ///< They part a keyword from its value, as in a spreadsheet's CSV.
};

/// The unit of the positions by the file of the same name that holds its projection, as well-known text.
/// Empty if there is none.
std::string unit_by_projection(const std::string& raster) {
  for (const char* extension : {".prj", ".PRJ"}) {
    const std::string path = std::filesystem::path(raster).replace_extension(extension);
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) continue;
    const std::string text = app::lower(app::text_of(app::read_file(path)));
    if (text.find("projc") == std::string::npos && text.find("geog") != std::string::npos) return "degrees";
    if (text.find("pseudo") != std::string::npos || text.find("mercator_auxiliary") != std::string::npos)
      return "Web Mercator";
    // The projection's own unit is the last before any vertical system. The older form has a line "Units".
    const std::string horizontal = text.substr(0, text.find("vert"));
    const std::size_t unit = horizontal.rfind("unit[");
    if (unit == std::string::npos) return horizontal.find("feet") != std::string::npos ? "ft" : "m";
    const std::vector<std::string> terms = absl::StrSplit(horizontal.substr(unit), absl::ByAnyChar(",]"));
    if (terms.size() > 1) return terms[1] + " m";
  }
  return "";
}

void place_raster(EsriRaster& raster, const RasterText& text, const app::Entry& source,
                  const std::string& length_units) {
  for (int axis = 0; axis < 2; ++axis) {
    const std::string letter = axis == 0 ? "x" : "y";
    const double size = raster.cell_size[axis] =
        text.number(text.has("d" + letter) ? "d" + letter : "cellsize");
    raster.corner[axis] = text.has(letter + "llcenter") ? text.number(letter + "llcenter") - size / 2
                                                        : text.number(letter + "llcorner");
    if (!(size > 1e-12 * std::abs(raster.corner[axis])))
      text.refuse("expected a corner, and a cell size above 0");
  }
  const auto given = source.find("position_units");
  const std::string unit = given ? given->text() : unit_by_projection(source.at("file").file_path());
  const auto [x, y] = raster.corner;
  if (unit.empty() && raster.cell_size[0] < 0.1 && std::abs(x) <= 360 && std::abs(y) <= 90 &&
      (x != 0 || y != 0))
    text.refuse(
        fmt::format("its positions may be degrees; project it, as with gdalwarp to UTM, or set "
                    "position_units = \"{}\" if they are lengths",
                    app::printable(length_units)));
  const auto convert = unit.empty() ? Conversion{} : conversion(unit, length_units);
  if (!convert)
    text.refuse(
        fmt::format("its positions are in {}, not in true lengths; project it, as with gdalwarp to UTM",
                    app::printable(unit)));
  for (int axis = 0; axis < 2; ++axis) {
    raster.corner[axis] *= convert->scale;
    raster.cell_size[axis] *= convert->scale;
  }
}

}  // namespace

bool is_esri_raster(const std::string& path) {
  // To look into a pipe would use it up.
  std::string head(4096, ' ');
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  else if (app::lower(path).ends_with(".asc"))
    return true;
  if (head.starts_with("CDF") || head.starts_with("\x89HDF")) return false;
  std::erase(head, '\0');  // of UTF-16
  head = app::lower(head);
  return head.find("ncols") != std::string::npos || head.find("xllc") != std::string::npos;
}

EsriRaster read_esri_raster(const app::Entry& source, const std::string& length_units) {
  const auto codes = read_gap_codes(source);
  const std::string path = source.at("file").file_path();
  return source.blame([&] {
    const RasterText text(path);
    EsriRaster raster;
    for (int axis = 0; axis < 2; ++axis) {
      const double count = text.number(axis == 0 ? "ncols" : "nrows");
      if (!(count >= 1 && count <= most_cells_on_an_axis) || count != std::floor(count))
        text.refuse(fmt::format("expected ncols and nrows to be whole, from 1 to {}", most_cells_on_an_axis));
      raster.cells[axis] = static_cast<Index>(count);
    }
    place_raster(raster, text, source, length_units);

    const auto [columns, rows] = raster.cells;
    std::vector<double>& values = raster.values = text.values(columns, rows);
    for (Index row = 0; row < rows / 2; ++row)
      std::swap_ranges(&values[row * columns], &values[row * columns] + columns,
                       &values[(rows - 1 - row) * columns]);
    std::vector<double> gaps = codes ? codes->numbers : std::vector<double>{};
    gaps.push_back(text.has("nodata_value") ? text.number("nodata_value") : -9999);  // the format's default
    // The header and the cells may round a single-precision code differently.
    for (const double gap : gaps)
      std::ranges::replace_if(
          values,
          [&](double value) {
            return std::abs(value - gap) <= (std::abs(gap) > 1e9 ? 1e-4 : FLT_EPSILON) * std::abs(gap);
          },
          NAN);
    if (const auto found = codes ? std::vector<double>{} : find_gap_codes(values); !found.empty())
      text.refuse(
          fmt::format("{} is a usual code for no data, but not its NODATA_value; set {}, or missing = [] if "
                      "it is a value",
                      found[0], key_for({.numbers = found})));
    return raster;
  });
}

}  // namespace multigrain::multisplit
