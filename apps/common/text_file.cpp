#include "common/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <multigrain/core/error.hpp>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>
#include <optional>
#include <set>

namespace multigrain::app {
namespace {

std::set<std::uint64_t>& hashes_of_inputs() {
  static std::set<std::uint64_t> hashes;
  return hashes;
}

/// Nothing if `bytes` is not in that encoding.
std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  const iconv_t opened = iconv_open("UTF-8", encoding);  // NOLINT(misc-misplaced-const)
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, &iconv_close);
  std::string text;
  char* in = bytes.data();
  for (std::size_t in_left = bytes.size(); in_left > 0;) {
    std::array<char, 4096> piece{};
    char* out = piece.data();
    std::size_t out_left = piece.size();
    if (iconv(opened, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && errno != E2BIG)
      return std::nullopt;
    text.append(piece.data(), out);
  }
  return text;
}

}  // namespace

std::string read_bytes(const std::string& path) {
  constexpr std::size_t most_bytes = 256 << 20;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  std::string bytes;
  std::array<char, 65536> piece{};
  while (file && bytes.size() <= most_bytes) {
    const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get());
    if (count == 0) break;
    bytes.append(piece.data(), count);
  }
  if (!file || std::ferror(file.get()) != 0)
    throw InputError(fmt::format("{}: cannot read it: {}", path, std::strerror(errno)));
  if (bytes.size() > most_bytes) throw InputError(fmt::format("{}: it is over the limit of 256 MiB", path));
  hashes_of_inputs().insert(std::hash<std::string>{}(bytes));
  return bytes;
}

std::uint64_t fingerprint_of_inputs() {
  return std::accumulate(hashes_of_inputs().begin(), hashes_of_inputs().end(), std::uint64_t{0});
}

std::string read_text(const std::string& path) {
  const std::string bytes = read_bytes(path);
  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  auto decoded = to_utf8(bytes, wide ? "UTF-16" : "UTF-8");
  if (!decoded && !wide) decoded = to_utf8(bytes, "WINDOWS-1252");
  if (!decoded || decoded->find('\0') != std::string::npos)
    throw InputError(fmt::format("{}: it is not a text file; save it as UTF-8", path));

  std::string_view letters = *decoded;
  if (letters.starts_with("\xEF\xBB\xBF")) letters.remove_prefix(3);
  std::string text;
  char previous = 0;
  for (const char letter : letters) {
    if (letter != '\n' || previous != '\r') text += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return text;
}

}  // namespace multigrain::app
