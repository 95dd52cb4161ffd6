#include <gmock/gmock.h>

#include "common/output/output_file.hpp"
#include "common/output/picture.hpp"
#include "jacobi/files/plate_file.hpp"
#include "jacobi/model/rasterizer.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace multigrain::jacobi {
namespace {

/// The top row first: '.' is free, '#' an edge, and a digit an electrode.
std::string drawing(const std::string& toml, const std::string& file = "plate.toml") {
  const Plate plate = read_plate({file, toml});
  const Rasterizer rasterizer(plate);
  std::string text;
  std::vector<Label> row(plate.nx);
  for (Index y = plate.ny - 1; y >= 0; --y, text += ' ') {
    rasterizer.paint(0, y, row);
    for (const Label label : row) text += label == free_node ? '.' : label == edge_node ? '#' : '0' + label;
  }
  return text;
}

TEST(Plate, IncludesTheBordersOfShapesDespiteDecimalRounding) {
  EXPECT_EQ(drawing("size = [8, 5]\nwidth = 0.7\n"
                    "[[electrode]]\npotential = 1\nrectangle = [0.6, 0.1, 9, 0.3]\n"
                    "[[electrode]]\npotential = 2\ncircle = [0.3, 0.2, 0.1]"),
            "######## #..1..00 #.111.00 #..1..00 ######## ");
}

TEST(Plate, TakesTheDarkPixelsOfAnImageUprightAndStretched) {
  const test::Scratch folder;
  const app::Colour white{255, 255, 255};
  app::write_file(folder.path("mask.png"), app::encode_png({2, 2, {{}, white, white, white}}));
  const std::string toml = "size = [4, 4]\n[[electrode]]\npotential = 1\nimage = 'mask.png'\n";
  EXPECT_EQ(drawing(toml, folder.path("plate.toml")), "00## 00.# #..# #### ");
  EXPECT_EQ(drawing(toml + "invert = true", folder.path("plate.toml")), "##00 #.00 0000 0000 ");
}

TEST(Plate, DrawsPolygonsWithTheirBordersAndTheOutsideOfAnInvertedShape) {
  const std::string start = "size = [7, 5]\nwidth = 0.6\n[[electrode]]\npotential = 1\n";
  const std::string triangle = "####### #0....# #000..# #00000# ####### ";
  EXPECT_EQ(drawing(start + "polygon = [[0.1, 0.1], [0.5, 0.1], [0.1, 0.3]]"), triangle);
  EXPECT_EQ(drawing(start + "polygon = [[0.1, 0.3], [0.5, 0.1], [0.1, 0.1], [0.1, 0.3]]"), triangle);
  EXPECT_EQ(drawing(start + "rectangle = [0.1, 0.1, 0.4, 0.3]\ninvert = true"),
            "0000000 0000000 00..000 0000000 0000000 ");
  EXPECT_EQ(drawing(start + "circle = [0.3, 0.2, 0.2]\ninvert = true"),
            "0000000 00...00 00...00 00...00 0000000 ");
  EXPECT_EQ(drawing(start + "polygon = [[0.31, 0.21], [0.33, 0.21], [0.31, 0.23]]"),
            "####### #.....# #..0..# #.....# ####### ");
}

TEST(Plate, LeavesTheNodesOfAnInsulatingEdgeFreeButForItsCorners) {
  EXPECT_EQ(drawing("size = [4, 3]\nedges = { left = 'insulating', top = 'Insulating' }"), "...# ...# #### ");
}

TEST(Plate, NamesTheKeyThatItRefuses) {
  const std::string electrode = "size = [9, 9]\n[[electrode]]\npotential = 1\n";
  for (const auto& [toml, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "'size' is missing"},
           {"size = [9, 9]", "it states no potential"},
           {"size = [9, 9]\nedges = {}\nelectrode = []\n[[probe]]\nat = [0, 0]", "it states no potential"},
           {"size = [2, 9]", "size[0]: expected a whole number from 3"},
           {"size = [9, 9]\nwidth = 0", "width: expected a number above 0"},
           {"size = [9, 9]\nedges.top = inf", "edges.top: expected a finite number"},
           {"size = [9, 9]\nedges.botom = 1", "did you mean 'bottom'?"},
           {"size = [9, 9]\n[[probe]]\nat = [0.5, 1.1]", "probe[0].at: it is off the plate"},
           {"size = [9, 9]\nedges.top = 'open'",
            "edges.top: expected a number without quotes, or \"insulating\""},
           {"size = [9, 9]\nedges = { left = 'insulating', right = 'insulating', top = 'insulating', bottom "
            "= 'insulating' }",
            "edges: all four are insulating and no electrode has a fixed potential"},
           {"size = [9, 9]\n[[dielectric]]\npermittivity = -2\ncircle = [0, 0, 1]",
            "dielectric[0].permittivity: expected a positive"},
           {"size = [9, 9]\n[[dielectric]]\npermittivity = 8.85e-12\ncircle = [0, 0, 1]", "it is relative"},
           {electrode + "polygon = [0, 0, 1, 0, 0, 1]", "polygon: expected three or more corners, as in"},
           {electrode, "electrode[0]: give exactly one of"},
           {electrode + "rectangle = [1, 0, 0, 1]", "x0 <= x1"},
           {electrode + "circle = [0, 0, -1]", "radius"},
           {electrode + "image = 'none.png'", "electrode[0].image: none.png: cannot read"}})
    EXPECT_THAT(test::refusal_of([&text = toml] { return drawing(text); }), testing::HasSubstr(message));
}

}  // namespace
}  // namespace multigrain::jacobi
