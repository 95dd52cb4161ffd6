#include "jacobi/files/plate_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "common/input/input_limits.hpp"
#include "common/output/picture.hpp"

namespace multigrain::jacobi {
namespace {

using app::Entry;

constexpr std::size_t most_electrodes = 1'000'000;
constexpr std::size_t most_probes = 1'000'000;
constexpr std::size_t most_regions = 10'000;
constexpr std::size_t most_corners = 10'000;

/// Within this range, lengths and potentials fit in single precision and their ratios in double.
double moderate(const Entry& entry, double value) {
  const double size = std::abs(value);
  if (size > 1e30 || (size != 0 && size < 1e-30))
    entry.refuse("expected 0, or a size from 1e-30 to 1e30; choose another unit");
  return value;
}

double moderate(const Entry& entry) { return moderate(entry, entry.number()); }

std::vector<double> lengths(const Entry& entry, int count) {
  std::vector<double> values = entry.numbers(count);
  for (const double value : values)
    if (std::abs(value) > 1e30) entry.refuse("expected lengths of at most 1e30; choose another unit");
  return values;
}

/// Nothing for `word`, which stands in place of a number.
std::optional<double> potential_or(const char* word, const Entry& entry) {
  if (!entry.is_text()) return moderate(entry);
  if (app::lower(entry.text()) != word)
    entry.refuse(fmt::format("expected a number without quotes, or \"{}\"", word));
  return std::nullopt;
}

Edges read_edges(const Entry& entry) {
  entry.allow_only({Edges::names.begin(), Edges::names.end()});
  Edges edges;
  for (int side = 0; side < Edges::count; ++side)
    if (const auto given = entry.find(Edges::names.at(side)))
      edges[side] = potential_or("insulating", *given);
  return edges;
}

std::string read_name(const Entry& entry, const char* kind, std::set<std::string>& taken) {
  const auto given = entry.find("name");
  std::string name = given ? given->text() : fmt::format("{} {}", kind, taken.size() + 1);
  if (!taken.insert(name).second)
    entry.refuse(fmt::format("another {} is named '{}'; give each its own name", kind, app::printable(name)));
  return name;
}

/// By path. Each is read once, since a pipe can be read no more often.
using Pictures = std::map<std::string, app::Raster<std::uint8_t>>;

/// An array is indexed [y][x] as the field is, so its first row is the picture's last.
Image read_mask(const Entry& entry, bool inverted) {
  constexpr double most_pixels = 0x1p28;
  const app::InputArray mask = entry.array();
  if (mask.shape.size() != 2 || mask.shape[0] == 0 || mask.shape[1] == 0)
    entry.refuse("expected an array of two dimensions, y and x, or the name of a PNG file");
  if (static_cast<double>(mask.shape[0]) * static_cast<double>(mask.shape[1]) > most_pixels)
    entry.refuse("it has over 2^28 pixels; thin it out");
  Image image{.width = mask.shape[1], .height = mask.shape[0]};
  image.pixels.reserve(image.width * image.height);
  for (Index row = image.height - 1; row >= 0; --row) {
    mask.for_each(std::array<Index, 2>{row, 0}, std::array<Index, 2>{1, image.width}, [&](double value) {
      if (value != 0 && value != 1)
        entry.refuse(fmt::format(
            "a mask holds true and false, or 1 and 0, not {}; compare it with a threshold", value));
      image.pixels.push_back((value == 1) != inverted ? 1 : 0);
    });
  }
  return image;
}

Image read_image(const Entry& entry, bool inverted, Pictures& pictures) {
  const std::string path = entry.file_path();
  if (!pictures.contains(path)) pictures[path] = entry.blame([&] { return app::read_grey_png(path); });
  auto [width, height, pixels] = pictures[path];
  for (std::uint8_t& pixel : pixels) pixel = (pixel < 128) != inverted ? 1 : 0;
  return {width, height, std::move(pixels)};
}

Polygon read_polygon(const Entry& entry, bool inverted) {
  Polygon polygon{.inverted = inverted};
  const auto corners = app::at_most(most_corners, entry.list());
  if (corners.size() < 3 || !corners[0].is_list())
    entry.refuse("expected three or more corners, as in [[0, 0], [1, 0], [0, 1]]");
  for (const Entry& corner : corners) {
    const auto at = lengths(corner, 2);
    polygon.corners.push_back({at[0], at[1]});
  }
  // Drawing programs often close a polygon by repeating its first corner.
  const auto same = [](Point a, Point b) { return a.x == b.x && a.y == b.y; };
  polygon.corners.erase(std::unique(polygon.corners.begin(), polygon.corners.end(), same),
                        polygon.corners.end());
  if (polygon.corners.size() > 3 && same(polygon.corners.front(), polygon.corners.back()))
    polygon.corners.pop_back();
  if (polygon.corners.size() < 3) entry.refuse("expected three or more corners that differ");
  return polygon;
}

/// Reads the shapes of tables, and notes the images that they name.
class ShapeReader {
 public:
  explicit ShapeReader(app::Words* images) : images_(images) {}

  /// `entry` may have those keys beside its shape's.
  Shape read(const Entry& entry, app::Words keys) {
    keys.insert(keys.end(), {"rectangle", "circle", "polygon", "image", "invert"});
    entry.allow_only(keys);
    const auto rectangle = entry.find("rectangle");
    const auto circle = entry.find("circle");
    const auto polygon = entry.find("polygon");
    const auto image = entry.find("image");
    const bool inverted = entry.find("invert") && entry.at("invert").boolean();
    if (rectangle.has_value() + circle.has_value() + polygon.has_value() + image.has_value() != 1)
      entry.refuse(
          "give exactly one of rectangle = [x0, y0, x1, y1], circle = [x, y, r], polygon = [[x, y], ...] and "
          "image = \"mask.png\"");
    if (image && image->is_list()) return read_mask(*image, inverted);
    if (image && images_ != nullptr) images_->push_back(image->file_path());
    if (image) return read_image(*image, inverted, pictures_);
    if (polygon) return read_polygon(*polygon, inverted);
    if (circle) {
      const auto at = lengths(*circle, 3);
      if (at[2] < 0) circle->refuse("the radius cannot be negative");
      return Circle{at[0], at[1], at[2], inverted};
    }
    const auto at = lengths(*rectangle, 4);
    if (at[0] > at[2] || at[1] > at[3])
      rectangle->refuse("expected [x0, y0, x1, y1] with x0 <= x1 and y0 <= y1");
    const Rectangle box{at[0], at[1], at[2], at[3]};
    return inverted ? Shape(Polygon{polygon_of(box).corners, true}) : box;
  }

 private:
  app::Words* images_;
  Pictures pictures_;
};

double read_permittivity(const Entry& entry) {
  const double value = entry.number();
  if (value <= 0) entry.refuse("expected a positive number; it is relative, so vacuum has 1");
  if (value < Plate::least_permittivity)
    entry.refuse("expected at least 1e-6; it is relative, so vacuum has 1");
  if (value > Plate::most_permittivity)
    entry.refuse("expected at most 1e6; draw a conductor as an [[electrode]] with potential = \"floating\"");
  return value;
}

Probe read_probe(const Entry& entry, const Plate& plate, std::set<std::string>& names) {
  entry.allow_only({"name", "at"});
  const auto at = entry.at("at").numbers(2);
  if (!plate.contains(at[0], at[1]))
    entry.at("at").refuse(
        fmt::format("it is off the plate, which spans [0, {:g}] by [0, {:g}]", plate.width, plate.height()));
  return {read_name(entry, "probe", names), at[0], at[1]};
}

}  // namespace

Plate read_plate(const app::InputFile& input, const std::vector<Index>& size, app::Words* images) {
  const Entry file = app::read_toml(input);
  file.check_format(1);
  file.allow_only({"format", "size", "width", "edges", "electrode", "dielectric", "charge", "probe"});
  Plate plate{.name = input.path};
  plate.edges = file.find("edges") ? read_edges(file.at("edges")) : Edges{};
  if (const auto given = file.find("size")) {
    const auto counts = given->list();
    if (counts.size() != 2) given->refuse("expected [nodes along x, nodes along y]");
    plate.nx = counts[0].count(Plate::fewest_nodes, Plate::most_nodes);
    plate.ny = counts[1].count(Plate::fewest_nodes, Plate::most_nodes);
  } else if (size.empty()) {
    file.refuse("the key 'size' is missing; add size = [257, 257], or pass --size");
  }
  if (!size.empty()) std::tie(plate.nx, plate.ny) = std::pair(size.at(0), size.at(1));
  if (const auto width = file.find("width")) plate.width = moderate(*width, width->positive());

  std::set<std::string> names;
  ShapeReader shapes(images);
  for (const Entry& entry : app::at_most(most_electrodes, file.tables("electrode"))) {
    Shape shape = shapes.read(entry, {"name", "potential"});
    const auto potential = potential_or("floating", entry.at("potential"));
    plate.electrodes.push_back(
        {read_name(entry, "electrode", names), potential.value_or(0), std::move(shape), !potential});
  }
  // A region's name is a note for the file's reader.
  for (const Entry& entry : app::at_most(most_regions, file.tables("dielectric"))) {
    Shape shape = shapes.read(entry, {"name", "permittivity"});
    plate.dielectrics.push_back({read_permittivity(entry.at("permittivity")), std::move(shape)});
  }
  for (const Entry& entry : app::at_most(most_regions, file.tables("charge"))) {
    Shape shape = shapes.read(entry, {"name", "density"});
    plate.charges.push_back({moderate(entry.at("density")), std::move(shape)});
  }
  names.clear();
  for (const Entry& entry : app::at_most(most_probes, file.tables("probe")))
    plate.probes.push_back(read_probe(entry, plate, names));
  if (plate.electrodes.empty() && plate.charges.empty() &&
      (!file.find("edges") || file.at("edges").members().empty()))
    file.refuse("it states no potential; add an [[electrode]], or edges as in edges = { top = 1 }");
  if (plate.potentials().empty())
    file.at("edges").refuse(
        "all four are insulating and no electrode has a fixed potential, so the field is not determined; "
        "give an edge or an [[electrode]] a potential");
  return plate;
}

}  // namespace multigrain::jacobi
