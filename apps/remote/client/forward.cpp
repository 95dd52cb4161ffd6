#include "remote/client/forward.hpp"

#include <cublas_v2.h>

#include "remote/client/kernels.hpp"
#include "remote/client/memory.hpp"

namespace multigrain::remote {
namespace {

thread_local bool null_is_per_thread = false;

/// A thread's own default streams. The server has one thread for all, so they are ordinary streams there.
class ThreadStreams {
 public:
  ~ThreadStreams() {
    for (const auto& [device, handle] : handles_) {
      try {
        require_usable_links();
        if (open_device(device->number) == device) forward_call(CallId::cudaStreamDestroy, handle);
      } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the context is gone, and the stream with it
      }
    }
  }

  Word on(Device& device) {
    Word& handle = handles_[&device];
    const OnGpu there(device.number);
    if (handle == 0) forward_call(CallId::cudaStreamCreate, &handle);
    return handle;
  }

 private:
  std::map<Device*, Word> handles_;
};

bool is_default_stream(Word stream) { return stream <= to_word(cudaStreamPerThread); }

Word stream_on(Device& device, Word stream) {
  if (!is_default_stream(stream)) return stream;
  if (stream == to_word(cudaStreamLegacy) || (stream == 0 && !null_is_per_thread)) return 0;
  thread_local ThreadStreams own;
  return own.on(device);
}

/// One call on its way: what is sent, and where the reply goes.
class Packet {
 public:
  Packet(CallId id, const Word* arguments)
      : call_(calls()[to_word(id)]), arguments_(arguments), request_{to_word(id)} {}

  void send() {
    if (call_.library == Library::nvml) return unpack(card().inquiries->ask(request_, pack(nullptr)));
    Device& target = device();
    const std::string tail = pack(&target);
    if (call_.dispatch == Dispatch::queued && results_.empty()) return target.queue(request_, tail, shape());
    unpack(target.link.ask(request_, tail));
  }

 private:
  [[nodiscard]] const Gpu& card() const {
    if (arguments_[0] - 1 >= gpus().size()) throw Failure{invalid_value_status(call_.library)};
    return gpus()[arguments_[0] - 1];
  }

  /// The first handle decides, and without one the current GPU.
  [[nodiscard]] Device& device() const {
    for (int i = 0; i < call_.count; ++i) {
      const auto [role, type, bytes, constant] = call_.list[i];
      if (!is_handle(type) || (role != Role::in && role != Role::gone)) continue;
      if (type == Type::stream && is_default_stream(arguments_[i])) break;
      if (type == Type::blas && gpu_of_handle(arguments_[i]) >= most_gpus)
        throw Failure{CUBLAS_STATUS_NOT_INITIALIZED};
      return device_of_handle(arguments_[i]);
    }
    return current_device();
  }

  [[nodiscard]] std::size_t real_bytes_of(int compute_type) const {
    constexpr int emulated_32f = 78, emulated_64f = 79;  // which older headers lack
    switch (compute_type) {
      case CUBLAS_COMPUTE_16F:
      case CUBLAS_COMPUTE_16F_PEDANTIC:
        return 2;
      case CUBLAS_COMPUTE_32F:
      case CUBLAS_COMPUTE_32F_PEDANTIC:
      case CUBLAS_COMPUTE_32F_FAST_16F:
      case CUBLAS_COMPUTE_32F_FAST_16BF:
      case CUBLAS_COMPUTE_32F_FAST_TF32:
      case CUBLAS_COMPUTE_32I:
      case CUBLAS_COMPUTE_32I_PEDANTIC:
      case emulated_32f:
        return 4;
      case CUBLAS_COMPUTE_64F:
      case CUBLAS_COMPUTE_64F_PEDANTIC:
      case emulated_64f:
        return 8;
      default:
        throw Unsupported(call_.name + (" with the compute type " + std::to_string(compute_type)));
    }
  }

  /// Of a scalar whose type follows from the type of computation and that of the last matrix.
  [[nodiscard]] std::size_t typed_scalar_bytes() const {
    std::size_t real_bytes = 0, parts = 1;
    for (int i = 0; i < call_.count; ++i) {
      const auto value = static_cast<int>(arguments_[i]);
      if (call_.list[i].type == Type::data_type) parts = value == CUDA_C_32F || value == CUDA_C_64F ? 2 : 1;
      if (call_.list[i].type == Type::compute_type) real_bytes = real_bytes_of(value);
    }
    return real_bytes * parts;
  }

  void read_value(const Parameter& parameter, Word address) {
    if (address == 0) throw Failure{invalid_value_status(call_.library)};
    const std::size_t bytes = parameter.bytes > 0 ? parameter.bytes : typed_scalar_bytes();
    values_.append(from_word<const char*>(address), bytes);
    if (parameter.bytes == 0) values_.append(untyped_scalar_bytes - bytes, '\0');
  }

  Word translate(const Parameter& parameter, Word argument, Device* device) {
    switch (parameter.role) {
      case Role::in:
        return parameter.type == Type::stream ? stream_on(*device, argument) : argument;
      case Role::gone:
        return argument;
      case Role::fixed:
        return 0;
      case Role::both:
        results_.emplace_back(argument, parameter.bytes);
        [[fallthrough]];
      case Role::given:
        read_value(parameter, argument);
        return 0;
      case Role::made:
      case Role::known:
        if (argument == 0) throw Failure{invalid_value_status(call_.library)};
        [[fallthrough]];
      case Role::out:
        results_.emplace_back(argument, parameter.bytes);
        return 0;
      case Role::scalar:
      case Role::result:
        if (argument == 0) throw Failure{invalid_value_status(call_.library)};
        if (gpu_of_address(argument) < 0) {
          if (parameter.role == Role::scalar)
            read_value(parameter, argument);
          else
            results_.emplace_back(argument, parameter.bytes);
          return on_host;
        }
        [[fallthrough]];
      case Role::device:
        if (const int gpu = gpu_of_address(argument); argument != 0 && gpu != device->number)
          throw Unsupported(call_.name +
                            std::string(gpu < 0 ? " on host memory" : " on another GPU's memory"));
        return argument;
      case Role::kernel:
        return kernel_handle(*device, argument, results_.empty() ? KernelUse::changes : KernelUse::inquires);
      case Role::card:
        return card().ordinal;
    }
    return 0;
  }

  std::string pack(Device* device) {
    for (int i = 0; i < call_.count; ++i) words_.at(i) = translate(call_.list[i], arguments_[i], device);
    return std::string(reinterpret_cast<const char*>(words_.data()), call_.count * sizeof(Word)) + values_;
  }

  void unpack(const std::string& reply) const {
    Reader values(reply);
    for (const auto& [address, bytes] : results_)
      if (const std::string_view value = values.bytes(bytes); address != 0)
        value.copy(from_word<char*>(address), bytes);
    values.finish();
  }

  /// A call is valid or not by its choices, by which pointers are null, and by how its sizes compare with 0
  /// and with each other, as a leading dimension does with a number of rows.
  [[nodiscard]] Word shape() const {
    const auto order = [](Word a, Word b) -> Word {
      return a == b ? 0 : static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) ? 1 : 2;
    };
    const auto is_size = [&](int i) {
      return call_.list[i].role == Role::in && call_.list[i].type == Type::size;
    };
    Word hash = request_.call + 1;
    for (int i = 0; i < call_.count; ++i) {
      const Word word = words_.at(i);
      if (!is_size(i)) {
        const bool is_choice = call_.list[i].role == Role::in && !is_handle(call_.list[i].type);
        mix(hash, is_choice ? word : word <= on_host ? word : 2 + gpu_of_handle(word));
        continue;
      }
      Word orders = order(word, 0);
      for (int other = 0; other < i; ++other)
        if (is_size(other)) orders = 3 * orders + order(word, words_.at(other));
      mix(hash, orders);
    }
    return hash;
  }

  const Call& call_;
  const Word* arguments_;
  Forward request_;
  std::array<Word, most_parameters> words_{};
  std::string values_;
  std::vector<std::pair<Word, std::size_t>> results_;
};

/// A handle on cudaStreamPerThread uses the stream of whichever thread calls. The server's handle can hold
/// only one stream, so it is given the caller's before each call from another thread.
void forward_with_blas_handle(CallId id, const Word* arguments) {
  static std::mutex mutex;
  static auto& last_streams = *new std::map<std::pair<Device*, Word>, Word>;
  const Word handle = arguments[0], per_thread = to_word(cudaStreamPerThread);
  Device* const device = open_device(static_cast<int>(std::min<Word>(gpu_of_handle(handle), most_gpus)));
  const std::pair key{device, handle};
  std::unique_lock lock(mutex);
  if (id == CallId::cublasSetStream_v2 || id == CallId::cublasDestroy_v2) {
    Packet(id, arguments).send();
    last_streams.erase(key);
    if (id == CallId::cublasSetStream_v2 && arguments[1] == per_thread)
      last_streams[key] = stream_on(*device, per_thread);
    return;
  }
  const auto last = last_streams.find(key);
  if (last == last_streams.end()) {
    lock.unlock();
  } else if (id == CallId::cublasGetStream_v2 && arguments[1] != 0) {
    *from_word<cudaStream_t*>(arguments[1]) = cudaStreamPerThread;
    return;
  } else if (const Word own = stream_on(*device, per_thread); own != last->second) {
    const std::array<Word, most_parameters> setting{handle, own};
    Packet(CallId::cublasSetStream_v2, setting.data()).send();
    last->second = own;
  }
  Packet(id, arguments).send();
}

}  // namespace

void forward(CallId id, const Word* arguments) {
  const Parameter& first = calls()[to_word(id)].list[0];
  if (first.type == Type::blas && first.role != Role::made) return forward_with_blas_handle(id, arguments);
  Packet(id, arguments).send();
}

Stream stream_named(cudaStream_t stream) {
  Device& device = is_default_stream(to_word(stream)) ? current_device() : device_of_handle(to_word(stream));
  return {device, stream_on(device, to_word(stream))};
}

PerThreadDefault::PerThreadDefault() { null_is_per_thread = true; }
PerThreadDefault::~PerThreadDefault() { null_is_per_thread = false; }

}  // namespace multigrain::remote
