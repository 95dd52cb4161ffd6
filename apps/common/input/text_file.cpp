#include "common/input/text_file.hpp"

#include <fmt/format.h>
#include <wx/convauto.h>
#include <wx/string.h>
#include <multigrain/core/error.hpp>

namespace multigrain::app {

std::string text_of(const InputFile& file) {
  const std::string& bytes = file.bytes;
  const wxString decoded(bytes.data(), wxConvAuto(wxFONTENCODING_CP1252), bytes.size());
  const wxScopedCharBuffer utf8 = decoded.utf8_str();
  const std::string_view letters(utf8.data(), utf8.length());
  // What cannot be decoded comes back empty, as does a byte-order mark alone.
  if ((letters.empty() && bytes.size() > 3) || letters.find('\0') != std::string::npos)
    throw InputError(fmt::format("{}: it is not a text file; save it as UTF-8", file.path));

  std::string text;
  char previous = 0;
  for (const char letter : letters) {
    if (letter != '\n' || previous != '\r') text += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return text;
}

}  // namespace multigrain::app
