// The calls of call_list.hpp as data, from which the client packs arguments and the server unpacks them.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "remote/protocol/call_list.hpp"

namespace multigrain::remote {

/// Any argument: a number, an address or a handle.
using Word = std::uint64_t;

template <class T>
Word to_word(T value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return reinterpret_cast<Word>(value);
  else
    return static_cast<Word>(value);
}

template <class T>
T from_word(Word word) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(word);  // NOLINT(performance-no-int-to-ptr)
  else
    return static_cast<T>(word);
}

enum class Dispatch : std::uint8_t {
  waits,   ///< For the server's reply.
  queued,  ///< Goes on without it, unless it has a result for the host.
};

enum class Role : std::uint8_t {
  in,      ///< A number or a handle.
  fixed,   ///< The server passes a constant.
  out,     ///< Points to one value that the call writes.
  given,   ///< Points to one value that it reads.
  both,    ///< Points to one value that it reads and writes.
  made,    ///< Points to a new handle.
  known,   ///< Points to a handle that the client has already.
  gone,    ///< A handle that the call destroys.
  device,  ///< Null, or an address on the call's GPU.
  scalar,  ///< `given` or `device`, by cuBLAS's pointer mode.
  result,  ///< `out` or `device`, likewise.
  kernel,  ///< A kernel's host function, or a cudaKernel_t.
  card,    ///< A GPU, to NVML.
};

/// Of the argument, or of the handle that it points to.
enum class Type : std::uint8_t {
  size,
  choice,
  data_type,
  compute_type,
  stream,
  event,
  graph,
  graph_exec,
  blas
};

inline bool is_handle(Type type) { return type >= Type::stream; }

struct Parameter {
  Role role;
  Type type;
  std::uint16_t bytes;  ///< Of the value that it points to; 0 if that has no type.
  int constant;
};

inline constexpr int most_parameters = 20;
inline constexpr int most_value_bytes = 256;
/// Room for a scalar whose type other arguments state.
inline constexpr int untyped_scalar_bytes = 16;
/// Stands for a `scalar` or `result` in the host's memory.
inline constexpr Word on_host = 1;

enum class Library : std::uint8_t { runtime, blas, nvml };

struct Call {
  const char* name;
  Library library;
  Dispatch dispatch;
  int count;
  Parameter list[most_parameters];
  /// Calls the real function.
  int (*invoke)(void* function, const Word* arguments);

  [[nodiscard]] std::span<const Parameter> parameters() const {
    return {list, static_cast<std::size_t>(count)};
  }
};

#define MULTIGRAIN_CALL_ID(name, ...) name,
enum class CallId : std::uint32_t { MULTIGRAIN_ALL_CALLS(MULTIGRAIN_CALL_ID) };
#undef MULTIGRAIN_CALL_ID

/// By CallId.
std::span<const Call> calls();

/// Differs between builds that cannot talk to each other.
Word protocol_fingerprint();

/// The library's own statuses for an argument that is wrong, and for a call that cannot be made.
int invalid_value_status(Library library);
int unsupported_status(Library library);

/// Mixes `word` into a hash.
inline void mix(Word& hash, Word word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  hash ^= hash >> 29;
}

}  // namespace multigrain::remote
