#include "remote/protocol/calls.hpp"

#include <string_view>
#include <utility>

#include "remote/protocol/messages.hpp"
#include "remote/protocol/signatures.hpp"

namespace multigrain::remote {
namespace signatures {
namespace {

using enum Role;

struct Use {
  constexpr Use(Role given_role, int given_constant = 0) : role(given_role), constant(given_constant) {}
  Role role;
  int constant;
};

template <class T>
constexpr Type type_of = std::is_enum_v<T> || std::is_same_v<T, unsigned> ? Type::choice : Type::size;
template <class T>
constexpr Type type_of<T**> = type_of<T*>;
template <>
constexpr Type type_of<cudaDataType> = Type::data_type;
template <>
constexpr Type type_of<cublasComputeType_t> = Type::compute_type;
template <>
constexpr Type type_of<cudaStream_t> = Type::stream;
template <>
constexpr Type type_of<cudaEvent_t> = Type::event;
template <>
constexpr Type type_of<cudaGraph_t> = Type::graph;
template <>
constexpr Type type_of<cudaGraphExec_t> = Type::graph_exec;
template <>
constexpr Type type_of<cublasHandle_t> = Type::blas;

/// A line whose roles do not fit the declaration does not compile.
constexpr void require(bool holds) {
  if (!holds) throw InputError("a role does not fit its argument");
}

template <class T>
constexpr Parameter parameter(Use use) {
  static_assert(!std::is_floating_point_v<T>);
  using Target = std::remove_pointer_t<T>;
  constexpr bool is_address =
      std::is_pointer_v<Target> || (std::is_pointer_v<T> && type_of<T> < Type::stream);
  std::size_t bytes = 0;
  if constexpr (is_address && !std::is_void_v<Target>) bytes = sizeof(Target);  // NOLINT(*-sizeof-expression)
  const Role role = use.role;
  require(bytes <= most_value_bytes);
  if (role == in) require(!is_address);
  if (role == device || role == kernel || role == card) require(is_address);
  if (role == made || role == known || role == gone) require(type_of<T> >= Type::stream);
  if (role == out || role == both || role == result) require(bytes > 0 && !std::is_const_v<Target>);
  if (role == given || role == scalar) require(is_address && std::is_const_v<Target>);
  return {role, type_of<T>, static_cast<std::uint16_t>(bytes), use.constant};
}

template <class Signature>
struct Describer;

template <class Status, class... Arguments>
struct Describer<Status(Arguments...)> {
  static int invoke(void* function, const Word* words) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return reinterpret_cast<Status (*)(Arguments...)>(function)(from_word<Arguments>(words[i])...);
    }
    (std::index_sequence_for<Arguments...>());
  }

  static constexpr Call describe(const char* name, Dispatch dispatch,
                                 std::conditional_t<true, Use, Arguments>... uses) {
    constexpr Library library = std::is_same_v<Status, cudaError_t>      ? Library::runtime
                                : std::is_same_v<Status, cublasStatus_t> ? Library::blas
                                                                         : Library::nvml;
    return {name, library, dispatch, sizeof...(Arguments), {parameter<Arguments>(uses)...}, invoke};
  }
};

// A name is expanded first, since some headers turn it into that of a later version.
#define MULTIGRAIN_TEXT(name) #name
#define MULTIGRAIN_DESCRIBE(name, ...) \
  Describer<decltype(name)>::describe(MULTIGRAIN_TEXT(name), Dispatch::__VA_ARGS__),
#define fixed(constant) Use(Role::fixed, constant)
constexpr Call all_calls[]{MULTIGRAIN_ALL_CALLS(MULTIGRAIN_DESCRIBE)};
#undef fixed

}  // namespace
}  // namespace signatures

std::span<const Call> calls() { return signatures::all_calls; }

Word protocol_fingerprint() {
  Word hash = protocol_version;
  mix(hash, CUDART_VERSION / 1000);
  mix(hash, sizeof(GpuDescription));
  for (const Call& call : calls()) {
    for (const char letter : std::string_view(call.name)) mix(hash, static_cast<unsigned char>(letter));
    for (const Parameter& parameter : call.parameters())
      mix(hash, to_word(parameter.role) << 16 | parameter.bytes);
  }
  return hash;
}

int invalid_value_status(Library library) {
  constexpr int nvml_invalid_argument = 2;
  return std::array<int, 3>{cudaErrorInvalidValue, CUBLAS_STATUS_INVALID_VALUE, nvml_invalid_argument}.at(
      to_word(library));
}

int unsupported_status(Library library) {
  constexpr int nvml_not_supported = 3;
  return std::array<int, 3>{cudaErrorNotSupported, CUBLAS_STATUS_NOT_SUPPORTED, nvml_not_supported}.at(
      to_word(library));
}

}  // namespace multigrain::remote
