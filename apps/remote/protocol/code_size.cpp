#include "remote/protocol/code_size.hpp"

#include <elf.h>

#include <algorithm>

#include "remote/protocol/messages.hpp"

namespace multigrain::remote {
namespace {

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  Word body_bytes;
};
constexpr std::uint32_t fat_magic = 0xba55ed50;

}  // namespace

std::size_t code_size(const char* code, std::size_t most_bytes) {
  const auto end_of = [&](Word offset, Word bytes) {
    if (offset > most_bytes || bytes > most_bytes - offset)
      throw InputError("GPU code is shorter than its header says");
    return offset + bytes;
  };
  const auto read = [&]<class T>(T& value, Word offset) {
    end_of(offset, sizeof value);
    std::memcpy(&value, code + offset, sizeof value);
  };
  const std::string_view text(code, strnlen(code, most_bytes));
  if (text.starts_with(bytes_of(fat_magic))) {
    FatHeader header{};
    read(header, 0);
    return end_of(header.header_bytes, header.body_bytes);
  }
  if (!text.starts_with(ELFMAG)) return end_of(text.size(), 1);

  Elf64_Ehdr header{};
  read(header, 0);
  Word end = std::max(end_of(header.e_phoff, Word{header.e_phnum} * header.e_phentsize),
                      end_of(header.e_shoff, Word{header.e_shnum} * header.e_shentsize));
  // The tables mostly come last, but sections may lie behind them.
  for (Word index = 0; index < header.e_shnum; ++index) {
    Elf64_Shdr section{};
    read(section, header.e_shoff + index * header.e_shentsize);
    if (section.sh_type != SHT_NOBITS && section.sh_offset >= header.e_shoff)
      end = std::max(end, end_of(section.sh_offset, section.sh_size));
  }
  return end;
}

}  // namespace multigrain::remote
