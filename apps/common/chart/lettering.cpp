#include "common/chart/lettering.hpp"

#include <fmt/format.h>
#include <ft2build.h>
#include <wx/ustring.h>
#include <multigrain/core/error.hpp>

#include <algorithm>
#include <memory>

#include FT_FREETYPE_H

// Compute nodes seldom have fonts.
asm(".pushsection .rodata\n"
    "multigrain_font: .incbin \"" MULTIGRAIN_FONT_FILE
    "\"\n"
    ".balign 8\n"
    "multigrain_font_bytes: .quad . - multigrain_font\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const FT_Byte multigrain_font[];
extern "C" [[gnu::visibility("hidden")]] const std::int64_t multigrain_font_bytes;

namespace multigrain::app {
namespace {

void check_freetype(FT_Error status) {
  if (status != 0) throw Error(fmt::format("cannot set the picture's text: FreeType's error {}", status));
}

}  // namespace

std::string_view missing_for_lettering() { return {}; }

Raster<std::uint8_t> letter(std::string_view text, int size) {
  FT_Library library = nullptr;
  check_freetype(FT_Init_FreeType(&library));
  const std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> owner(library, FT_Done_FreeType);
  FT_Face face = nullptr;  // the library owns it
  check_freetype(FT_New_Memory_Face(library, multigrain_font, multigrain_font_bytes, 0, &face));
  check_freetype(FT_Set_Pixel_Sizes(face, 0, size));

  wxUString characters;
  characters.assignFromUTF8(std::string(text).c_str());
  // FreeType's lengths are in 64ths of a pixel.
  const auto each_glyph = [&](const auto& use) {
    Index pen = 0;
    for (const auto character : characters) {
      check_freetype(FT_Load_Char(face, character, FT_LOAD_RENDER));
      use(*face->glyph, pen);
      pen += face->glyph->advance.x / 64;
    }
    return pen;
  };
  const Index baseline = face->size->metrics.ascender / 64;
  Raster<std::uint8_t> line{each_glyph([](const FT_GlyphSlotRec&, Index) {}),
                            baseline - face->size->metrics.descender / 64};
  line.pixels.resize(line.width * line.height);
  each_glyph([&](const FT_GlyphSlotRec& glyph, Index pen) {
    for (Index n = 0; n < Index{glyph.bitmap.rows} * glyph.bitmap.width; ++n) {
      const Index across = n % glyph.bitmap.width, down = n / glyph.bitmap.width;
      const Index column = pen + glyph.bitmap_left + across, row = baseline - glyph.bitmap_top + down;
      if (line.holds(column, row))
        line.at(column, row) =
            std::max(line.at(column, row), glyph.bitmap.buffer[down * glyph.bitmap.pitch + across]);
    }
  });
  return line;
}

}  // namespace multigrain::app
