#include "remote/link/key.hpp"

#include <fcntl.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/posix/handles.hpp>

#include <algorithm>
#include <cstring>
#include <set>

namespace multigrain::remote {
namespace {

constexpr std::size_t most_key_bytes = 4096;
constexpr const char* new_key_remedy = "; make one with mg-gpu-server --new-key FILE";

bool consists_of(const std::string& text, int (*is_wanted)(int)) {
  return std::ranges::all_of(text, [&](unsigned char letter) { return is_wanted(letter) != 0; });
}

/// A text without what editors add or change: a byte order mark, UTF-16's zeros, blanks and line ends, and
/// the case of hexadecimal digits. Anything else is left as it is.
std::string without_marks_and_spaces(const std::string& bytes) {
  std::string text = bytes;
  for (const std::string_view mark : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"})
    if (text.starts_with(mark)) text.erase(0, mark.size());
  std::erase_if(text, [](unsigned char letter) { return letter == 0 || std::isspace(letter) != 0; });
  if (consists_of(text, isxdigit))
    std::ranges::transform(text, text.begin(), [](unsigned char digit) { return std::tolower(digit); });
  return consists_of(text, isgraph) ? text : bytes;
}

/// No test can prove a key random. This one turns away what people type: short keys, words, runs, repeats.
/// A random key fails it less than once in a million.
bool is_weak(const std::string& key) {
  const auto count = [&](int (*is_wanted)(int)) {
    return std::ranges::count_if(key, [&](unsigned char letter) { return is_wanted(letter) != 0; });
  };
  const auto is_base64 = [](int letter) -> int { return isalnum(letter) || std::strchr("+/-_=", letter); };
  if (consists_of(key, isxdigit)) {
    if (key.size() < 64) return true;
  } else if (consists_of(key, is_base64)) {
    if (key.size() < 43 || count(isupper) < 4 || count(islower) < 4) return true;
  } else if (key.size() < 32 || std::ssize(key) - count(isprint) < std::ssize(key) / 6) {
    return true;
  }
  std::set<std::string> triples;
  std::set<unsigned char> steps;
  for (std::size_t i = 0; i + 2 < key.size(); ++i) {
    triples.insert(key.substr(i, 3));
    steps.insert(key[i + 1] - key[i]);
  }
  return triples.size() < std::min<std::size_t>(key.size() * 3 / 4, 48) || steps.size() < 12;
}

}  // namespace

Key read_key(const std::string& path) {
  const auto refuse = [&](const std::string& why) { throw InputError("the key " + path + ": " + why); };
  const posix::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    refuse(std::strerror(errno) + std::string(new_key_remedy));
  if (!S_ISREG(status.st_mode)) refuse("expected a plain file");
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    refuse("others can read or write it, and it is as good as a login; run chmod 600 on it");
  std::string bytes(most_key_bytes + 1, '\0');
  const ssize_t length = read(file.get(), bytes.data(), bytes.size());
  if (length < 0) refuse(std::strerror(errno));
  bytes.resize(length);
  if (bytes.size() > most_key_bytes) refuse("it is longer than 4096 bytes" + std::string(new_key_remedy));
  bytes = without_marks_and_spaces(bytes);
  if (is_weak(bytes))
    refuse("it is too weak; expected 256 random bits, such as 64 hexadecimal digits, and nothing else" +
           std::string(new_key_remedy));
  Key key{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), key.data());
  return key;
}

void write_new_key(const std::string& path) {
  std::string text;
  do {
    Key random{};
    if (RAND_bytes(random.data(), random.size()) != 1) throw Error("the system gives no random numbers");
    text.clear();
    for (const int byte : random)
      for (const int digit : {byte >> 4, byte & 15}) text += "0123456789abcdef"[digit];
  } while (is_weak(text));
  text += '\n';
  const posix::Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file.get() < 0 || write(file.get(), text.data(), text.size()) != std::ssize(text))
    throw InputError("cannot make the key " + path + ": " + std::strerror(errno));
}

}  // namespace multigrain::remote
