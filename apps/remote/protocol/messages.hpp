// What a client and a server say to each other. A frame holds a header, one of these structures, and a tail
// whose layout the structure's comment gives. Both ends are little-endian, with 64-bit pointers.
//
// The server carries requests out in the order in which they come. One with a ticket gets one reply, which
// may be overtaken by later ones if it waits for the GPU. One without is answered only if it fails.
#pragma once

#include <driver_types.h>
#include <multigrain/core/error.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <variant>

#include "remote/protocol/calls.hpp"

namespace multigrain::remote {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == sizeof(Word));

/// Raise it with any change to this file.
inline constexpr Word protocol_version = 1;

/// Long copies and code travel in pieces of this size, so that the stages of the path overlap.
inline constexpr std::size_t piece_bytes = 256 << 10;

// Kernels find addresses inside their arguments and in memory, where nobody can translate them. So each of
// a client's GPUs has a window of addresses that is the same in both processes, and that neither uses for
// anything else. The client's pinned memory has a window too, so that a kernel that reaches for it faults.
inline constexpr int most_gpus = 64;
inline constexpr Word window_bytes = Word{1} << 39;
inline constexpr Word pinned_window = Word{1} << 45;
constexpr Word window_of(Word gpu) { return pinned_window + (gpu + 1) * window_bytes; }

// A handle is the client's number of its GPU and a serial number, in a form that is no valid address.
constexpr Word first_handle(Word gpu) { return (0x4d00 + gpu) << 48; }
/// At least `most_gpus` for anything that is no handle.
constexpr Word gpu_of_handle(Word handle) { return (handle >> 48) - 0x4d00; }

/// Rows of bytes in a GPU's memory.
struct Rows {
  Word address, pitch, width, height;
};

/// Opens every connection.
struct Hello {
  Word fingerprint;
  Word timeout_s;
};

// Any connection may ask these. `ordinal` is the server's own number of a GPU.

/// The reply is a GpuDescription for each GPU.
struct Describe {};
/// The reply is an int.
struct GetAttribute {
  int ordinal, attribute;
};
/// The reply is the status's name, a 0, and its meaning.
struct Explain {
  Word library;
  Word status;
};
/// A call of call_list.hpp. The tail is a word for each argument, and then the values that the call reads.
/// The reply is those that it writes.
struct Forward {
  Word call;
};
/// Ties the connection to one GPU, for the requests below.
struct Open {
  Word ordinal;
  Word gpu;  ///< The client's number for it.
};

/// The reply is the address.
struct Allocate {
  Word bytes;
};
struct Free {
  Word address;
};
/// The tail is the rows, end to end.
struct Upload {
  Rows to;
  Word stream;
};
/// The reply is the rows, and comes when the stream has copied them: before that of any request that shows
/// that it has.
struct Download {
  Rows from;
  Word stream;
};
/// The reply comes when the work that was issued before has ended.
struct Wait {
  enum Target : Word { stream, event, device };
  Word target;
  Word handle;
};

/// The tail is the next piece of a fat binary, a cubin or PTX.
struct AppendCode {};
/// Loads the pieces. The reply is a handle.
struct LoadCode {};
struct UnloadCode {
  Word code;
};
/// The tail is its name. The reply is a handle, and an Argument for each of the kernel's.
struct FindKernel {
  Word code;
};
/// The tail is its name. The reply is a Variable.
struct FindVariable {
  Word code;
};
/// The tail is each attribute's number and value, and then the arguments at the offsets that FindKernel gave.
struct Launch {
  enum Purpose : Word { run, count_clusters, size_cluster };
  Word purpose;  ///< The last two launch nothing, and their reply is an int.
  Word kernel, stream;
  std::array<unsigned, 3> grid, block;
  Word shared_bytes;
  Word attributes;
};

using Request =
    std::variant<Hello, Describe, GetAttribute, Explain, Forward, Open, Allocate, Free, Upload, Download,
                 Wait, AppendCode, LoadCode, UnloadCode, FindKernel, FindVariable, Launch>;

struct RequestHeader {
  Word ticket;
  Word kind;  ///< The place in Request.
};

struct ResponseHeader {
  enum Kind : int {
    reply,
    failure,     ///< Of a request without a ticket. The tail says what it was.
    refusal,     ///< The tail names something that cannot be done remotely.
    output,      ///< What kernels have printed.
    errors,      ///< The same, on the standard error.
    fatal_error  ///< The tail says why the server ends the connection.
  };
  Word ticket;
  int kind;
  int status;
};

struct GpuDescription {
  cudaDeviceProp properties;
  std::array<char, 48> uuid, pci_address;
  int driver_version;
};

struct Argument {
  std::uint32_t offset, bytes;
};
inline constexpr std::size_t most_argument_bytes = 32 << 10;

struct Variable {
  Word address, bytes;
};

inline constexpr Word most_launch_attributes = 32;

/// How much of its value a launch's attribute uses; 0 for one that is not forwarded.
constexpr std::size_t attribute_bytes(int id) {
  switch (id) {
    case cudaLaunchAttributeCooperative:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      return sizeof(int);
    case cudaLaunchAttributeClusterDimension:
    case cudaLaunchAttributePreferredClusterDimension:
      return sizeof(cudaLaunchAttributeValue::clusterDim);
    case cudaLaunchAttributeAccessPolicyWindow:
      return offsetof(cudaAccessPolicyWindow, missProp) + sizeof(int);
    case cudaLaunchAttributeMemSyncDomainMap:
      return sizeof(cudaLaunchMemSyncDomainMap);
    case cudaLaunchAttributeProgrammaticEvent:
      return sizeof(cudaLaunchAttributeValue::programmaticEvent);
    case cudaLaunchAttributeLaunchCompletionEvent:
      return sizeof(cudaEvent_t) + sizeof(int);
    default:
      return 0;
  }
}

template <class T>
std::string_view bytes_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&value), std::is_empty_v<T> ? 0 : sizeof value};
}

/// A request up to its tail.
template <class Body>
std::string head_of(const Body& body, Word ticket) {
  return std::string(bytes_of(RequestHeader{ticket, Request(body).index()})).append(bytes_of(body));
}

/// Reads a message from its front. Throws InputError for one that is too short or too long.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) throw InputError("a message ends early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <class T>
  T take() {
    T value{};
    if constexpr (!std::is_empty_v<T>) std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return value;
  }
  std::string_view rest() { return bytes(rest_.size()); }
  [[nodiscard]] bool empty() const { return rest_.empty(); }
  void finish() const {
    if (!empty()) throw InputError("a message is longer than its contents");
  }

 private:
  std::string_view rest_;
};

/// A call's status other than success, on its way to the program.
struct Failure {
  int status;
};

inline void check(int status) {
  if (status != 0) throw Failure{status};
}

/// Names something that cannot be done on a remote GPU.
class Unsupported : public Error {
 public:
  using Error::Error;
};

}  // namespace multigrain::remote
