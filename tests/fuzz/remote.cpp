// What mg-gpu-server makes of a client's bytes, on the tests' stand-in for a GPU. The first byte says how the
// rest is read: as the stream itself, or as short requests to a session that has one of everything. Their
// bytes are taken as they are, or each stands for a likely word.
#include "fuzz.hpp"
#include "remote/link/frames.hpp"
#include "remote/server/session.hpp"

namespace {

using namespace multigrain::remote;

std::string call(CallId id, int arguments) {
  return head_of(Forward{to_word(id)}, 1) + std::string(8 * arguments, '\0');
}

void furnish(Session& session) {
  const Word code = first_handle(0) + 1;
  for (const std::string& frame :
       {head_of(Hello{protocol_fingerprint(), 10}, 1), head_of(Open{0, 0}, 1), head_of(Allocate{4096}, 1),
        head_of(Allocate{3 << 20}, 1), head_of(AppendCode{}, 1) + std::string("PTX", 4),
        head_of(LoadCode{}, 1), head_of(FindKernel{code}, 1) + "add_scaled",
        head_of(FindKernel{code}, 1) + "store", head_of(FindVariable{code}, 1) + "offset",
        call(CallId::cudaStreamCreate, 1), call(CallId::cudaEventCreate, 1),
        call(CallId::cublasCreate_v2, 1)})
    session.serve(frame);
}

Word likely_word(unsigned char byte) {
  const Word low = byte % 32;
  if (byte < 96) return byte;
  if (byte < 128) return first_handle(0) + low % 12;
  if (byte < 160) return window_of(0) + (low % 4 << 21) + (low / 4 * 584);
  if (byte < 192) return Word{1} << (2 * low + 1);
  return ~low;
}

void read_stream(Session& session, std::string_view bytes) {
  FrameReader frames;
  while (!bytes.empty()) {
    const std::size_t length = bytes.copy(frames.space().data(), frames.space().size());
    bytes.remove_prefix(length);
    frames.advance(length);
    if (const auto frame = frames.take()) session.serve(*frame);
  }
}

void read_requests(Session& session, Reader requests, bool as_words) {
  while (!requests.empty()) {
    const auto [length, kind] = requests.take<std::array<unsigned char, 2>>();
    std::string frame(bytes_of(RequestHeader{kind / 128U, kind % 32U}));
    if (kind % 32 == Request(Forward{}).index())
      frame += bytes_of(Word{requests.take<std::uint16_t>() % (calls().size() + 1)});
    for (const char byte : requests.bytes(as_words ? length % 32 : length))
      frame += as_words ? bytes_of(likely_word(byte)) : bytes_of(byte);
    session.serve(frame);
    session.advance();
  }
}

}  // namespace

void multigrain::fuzz(const std::string& text) {
  if (text.empty()) return;
  Session session([](const ResponseHeader&, std::string_view tail) {
    require(std::string(tail).size() <= most_frame_bytes);
  });
  const int way = text[0] & 3;
  const std::string_view rest = std::string_view(text).substr(1);
  if (way > 0) furnish(session);
  try {
    if (way < 2)
      read_stream(session, rest);
    else
      read_requests(session, Reader(rest), way == 3);
  } catch (const Error& error) {  // the server dismisses the client
    require(*error.what() != '\0');
  }
}
