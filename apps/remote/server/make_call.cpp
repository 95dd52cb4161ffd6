#include <cublas_v2.h>

#include <unordered_map>

#include "remote/server/context.hpp"
#include "remote/server/libraries.hpp"

namespace multigrain::remote {
namespace {

void* function_of(const Call& call) {
  static std::unordered_map<const Call*, void*> found;
  void*& function = found[&call];
  return function != nullptr ? function : function = find_function(call.library, call.name);
}

/// One call's arguments, as the real function takes them.
class Arguments {
 public:
  Arguments(const Call& call, Reader& tail, Context* context) : call_(call), context_(context) {
    for (int i = 0; i < call.count; ++i) sent_.at(i) = tail.take<Word>();
    try {
      for (int i = 0; i < call.count; ++i) real_.at(i) = translate(i, tail);
    } catch (const Failure&) {
      if (call.library == Library::blas) throw Failure{CUBLAS_STATUS_INVALID_VALUE};
      throw;
    }
    tail.finish();
    check_lengths();
  }

  [[nodiscard]] const Word* real() const { return real_.data(); }

  std::string results() {
    std::string bytes;
    for (int i = 0; i < call_.count; ++i) {
      const auto [role, type, value_bytes, constant] = call_.list[i];
      const std::string_view value(values_.at(i).data(), most_value_bytes);
      if (role == Role::out || role == Role::both || (role == Role::result && sent_.at(i) == on_host))
        bytes += value.substr(0, value_bytes);
      if (role == Role::made) bytes += bytes_of(context_->handles.add(type, Reader(value).take<Word>()));
      if (role == Role::known)
        bytes += bytes_of(context_->handles.handle_of(type, Reader(value).take<Word>()));
      if (role == Role::gone) context_->handles.remove(sent_.at(i));
    }
    return bytes;
  }

 private:
  Word translate(int i, Reader& tail) {
    const Parameter& parameter = call_.list[i];
    const Word sent = sent_.at(i);
    const auto stored = [&](std::size_t bytes) {
      values_.at(i) = {};
      tail.bytes(bytes).copy(values_.at(i).data(), bytes);
      return to_word(values_.at(i).data());
    };
    switch (parameter.role) {
      case Role::gone:
        if (parameter.type == Type::stream) context_->work.forget_stream(context_->handles.stream(sent));
        if (parameter.type == Type::event && sent != 0)
          context_->work.forget_event(context_->handles.event(sent));
        [[fallthrough]];
      case Role::in:
        return is_handle(parameter.type) ? context_->handles.real(parameter.type, sent) : sent;
      case Role::fixed:
        return parameter.constant;
      case Role::out:
      case Role::made:
      case Role::known:
        return stored(0);
      case Role::given:
      case Role::both:
        return stored(parameter.bytes);
      case Role::scalar:
      case Role::result:
        require_pointer_mode(sent == on_host ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE);
        if (sent == on_host && parameter.role == Role::result) return stored(0);
        if (sent == on_host) return stored(parameter.bytes > 0 ? parameter.bytes : untyped_scalar_bytes);
        [[fallthrough]];
      case Role::device:
        if (sent != 0 && !context_->memory.is_on_gpu(sent)) throw Failure{cudaErrorInvalidValue};
        return sent;
      case Role::kernel:
        return to_word(context_->code.kernel(sent));
      case Role::card:
        return to_word(nvml_card(sent));
    }
    return 0;
  }

  /// Of fills and copies. cuBLAS's arrays are checked by their starts alone: as a kernel does, a routine runs
  /// on the GPU, where it reaches only this client's memory.
  void check_lengths() const {
    const auto require = [&](Word address, Word bytes) {
      if (!context_->memory.holds(address, bytes)) throw Failure{cudaErrorInvalidValue};
    };
    const auto id = static_cast<CallId>(&call_ - calls().data());
    if (id == CallId::cudaMemsetAsync) require(sent_[0], sent_[2]);
    if (id == CallId::cudaMemset2DAsync) require(sent_[0], extent_of(sent_[1], sent_[3], sent_[4]));
    if (id == CallId::cudaMemcpyAsync)
      for (const int end : {0, 1}) require(sent_.at(end), sent_[2]);
    if (id == CallId::cudaMemcpy2DAsync)
      for (const int end : {0, 2}) require(sent_.at(end), extent_of(sent_.at(end + 1), sent_[4], sent_[5]));
  }

  /// Every routine has its handle first.
  void require_pointer_mode(cublasPointerMode_t wanted) const {
    const Call& query = calls()[to_word(CallId::cublasGetPointerMode_v2)];
    cublasPointerMode_t mode{};
    check(query.invoke(function_of(query), std::array{real_[0], to_word(&mode)}.data()));
    if (mode == wanted) return;
    throw Unsupported(call_.name +
                      std::string(mode == CUBLAS_POINTER_MODE_DEVICE
                                      ? " with a scalar in host memory, in the pointer mode for the device,"
                                      : " with a scalar on the GPU, in the pointer mode for the host,"));
  }

  const Call& call_;
  Context* context_;
  std::array<Word, most_parameters> sent_{}, real_{};
  alignas(16) std::array<std::array<char, most_value_bytes>, most_parameters> values_;
};

}  // namespace

std::string make_call(const Call& call, Reader& tail, Context* context) {
  if (context == nullptr && call.library != Library::nvml)
    throw InputError("a call comes before its GPU is opened");
  Arguments arguments(call, tail, context);
  const int status = call.invoke(function_of(call), arguments.real());
  // NVML gives the length of a list along with the status that there is no room for it.
  constexpr int nvml_insufficient_size = 7;
  if (call.library != Library::nvml || status != nvml_insufficient_size) check(status);
  return arguments.results();
}

}  // namespace multigrain::remote
