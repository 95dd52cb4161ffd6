#include "remote/server/session.hpp"

#include <multigrain/core/gpu.hpp>

#include <utility>

#include "remote/server/libraries.hpp"

namespace multigrain::remote {
namespace {

constexpr Word longest_timeout_s = 86400;

template <class T>
std::string reply_of(const T& value) {
  return std::string(bytes_of(value));
}

/// The driver puts the variables of loaded code wherever the system maps memory next, which is alike in all
/// of a server's processes. This moves that place away from the client's own, and by another way for each
/// GPU.
void stagger_addresses(Word gpu) {
  static const void* const gap =
      mmap(nullptr, (gpu + 4) * window_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  static_cast<void>(gap);
}

}  // namespace

template <std::size_t kind>
Session::Reply Session::decode(Word wanted, Reader& frame) {
  if constexpr (kind == std::variant_size_v<Request>) {
    throw InputError("a request is of no known kind");
  } else {
    using Body = std::variant_alternative_t<kind, Request>;
    if (kind != wanted) return decode<kind + 1>(wanted, frame);
    if (std::is_same_v<Body, Hello> != (timeout_s_ == 0))
      throw InputError("expected one greeting, at the start");
    return answer(frame.take<Body>(), frame);
  }
}

void Session::serve(std::string_view frame) {
  Reader reader(frame);
  const auto header = reader.take<RequestHeader>();
  ticket_ = header.ticket;
  subject_ = "a request";
  library_ = Library::runtime;
  try {
    const Reply reply = decode(header.kind, reader);
    reader.finish();
    if (reply) conclude(0, *reply);
  } catch (const Failure& failure) {
    conclude(failure.status, {});
  } catch (const Unsupported& refusal) {
    // A run goes on without its energy.
    if (library_ != Library::nvml) send_({.kind = ResponseHeader::refusal}, refusal.what());
    conclude(unsupported_status(library_), {});
  }
}

void Session::conclude(int status, std::string_view bytes) {
  if (ticket_ != 0) {
    // The reply may show that downloads have ended.
    if (context_) context_->work.deliver();
    failure_reported_ = false;
    send_({ticket_, ResponseHeader::reply, status}, bytes);
  } else if (status != 0 && !std::exchange(failure_reported_, true)) {
    const bool of_runtime = library_ == Library::runtime;
    send_({0, ResponseHeader::failure, of_runtime ? status : cudaErrorUnknown},
          subject_ + std::string(" failed after it was queued: ") +
              (of_runtime ? cudaGetErrorString(static_cast<cudaError_t>(status))
                          : "status " + std::to_string(status)));
  }
}

Context& Session::context() {
  if (!context_) throw InputError("a request comes before its GPU is opened");
  return *context_;
}

Session::Reply Session::answer(const Hello& hello, Reader&) {
  if (hello.fingerprint != protocol_fingerprint())
    throw InputError(
        "the client and the server are of different builds; use one version of Multigrain and one major "
        "version of CUDA for both");
  if (hello.timeout_s < 1 || hello.timeout_s > longest_timeout_s)
    throw InputError("the time-out is out of range");
  timeout_s_ = static_cast<double>(hello.timeout_s);
  return "";
}

Session::Reply Session::answer(const Describe&, Reader&) {
  if (gpu::count() == 0) throw Error("it has no GPU: " + gpu::absence_reason());
  std::string reply;
  for (int ordinal = 0; ordinal < gpu::count(); ++ordinal) {
    GpuDescription description;
    std::memset(&description, 0, sizeof description);
    check(cudaGetDeviceProperties(&description.properties, ordinal));
    check(cudaDriverGetVersion(&description.driver_version));
    const gpu::Properties names = gpu::properties(ordinal);
    names.uuid.copy(description.uuid.data(), description.uuid.size() - 1);
    names.pci_address.copy(description.pci_address.data(), description.pci_address.size() - 1);
    reply += bytes_of(description);
  }
  return reply;
}

Session::Reply Session::answer(const GetAttribute& request, Reader&) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(request.attribute), request.ordinal));
  return reply_of(value);
}

Session::Reply Session::answer(const Explain& request, Reader&) {
  if (request.library > to_word(Library::nvml)) throw InputError("a request names no known library");
  library_ = from_word<Library>(request.library);
  return explain(library_, static_cast<int>(request.status));
}

Session::Reply Session::answer(const Forward& request, Reader& tail) {
  if (request.call >= calls().size()) throw InputError("a request names no known call");
  const Call& call = calls()[request.call];
  subject_ = call.name;
  library_ = call.library;
  return make_call(call, tail, context_ ? &*context_ : nullptr);
}

Session::Reply Session::answer(const Open& request, Reader&) {
  if (context_ || request.gpu >= most_gpus || request.ordinal >= most_gpus)
    throw InputError("a GPU is opened twice, or has no valid number");
  static const bool keeps_pinned_window_empty = reserve_addresses(pinned_window, window_bytes);
  if (!keeps_pinned_window_empty)
    throw Error("it cannot reserve addresses; lift its limit on virtual memory");
  stagger_addresses(request.gpu);
  check(cudaSetDevice(static_cast<int>(request.ordinal)));
  context_.emplace(request, [this](Word ticket, int status, std::string_view bytes) {
    failure_reported_ = false;
    send_({ticket, ResponseHeader::reply, status}, bytes);
  });
  ordinal_ = request.ordinal;
  return "";
}

Session::Reply Session::answer(const Allocate& request, Reader&) {
  return reply_of(context().memory.allocate(request.bytes));
}

Session::Reply Session::answer(const Free& request, Reader&) {
  context().memory.free(request.address);
  return "";
}

PendingWork::Stream Session::checked(const Rows& rows, Word stream) {
  subject_ = "a copy";
  if (rows.width == 0 || rows.height == 0 || rows.height > piece_bytes / rows.width ||
      rows.pitch < rows.width)
    throw InputError("a copy is empty, or longer than a piece");
  if (!context().memory.holds(rows.address, extent_of(rows.pitch, rows.width, rows.height)))
    throw Failure{cudaErrorInvalidValue};
  return {stream, context().handles.stream(stream)};
}

Session::Reply Session::answer(const Upload& request, Reader& tail) {
  const PendingWork::Stream stream = checked(request.to, request.stream);
  context().work.upload(request.to, tail.bytes(request.to.width * request.to.height), stream);
  return "";
}

Session::Reply Session::answer(const Download& request, Reader&) {
  const PendingWork::Stream stream = checked(request.from, request.stream);
  context().work.download(request.from, stream, ticket_);
  return std::nullopt;
}

Session::Reply Session::answer(const Wait& request, Reader&) {
  Context& gpu = context();
  if (request.target == Wait::event)
    gpu.work.wait_for_event(gpu.handles.event(request.handle), ticket_);
  else if (request.target == Wait::stream)
    gpu.work.wait_for_streams(std::array{gpu.handles.stream(request.handle)}, ticket_);
  else
    gpu.work.wait_for_device(gpu.handles.streams(), ticket_);
  return std::nullopt;
}

Session::Reply Session::answer(const AppendCode&, Reader& tail) {
  context().code.append(tail.rest());
  return "";
}

Session::Reply Session::answer(const LoadCode&, Reader&) { return reply_of(context().code.load()); }

Session::Reply Session::answer(const UnloadCode& request, Reader&) {
  context().code.unload(request.code);
  return "";
}

Session::Reply Session::answer(const FindKernel& request, Reader& tail) {
  return context().code.find_kernel(request.code, std::string(tail.rest()));
}

Session::Reply Session::answer(const FindVariable& request, Reader& tail) {
  return reply_of(context().code.find_variable(request.code, std::string(tail.rest())));
}

Session::Reply Session::answer(const Launch& launch, Reader& tail) {
  subject_ = "a kernel's launch";
  return context().code.launch(launch, tail);
}

}  // namespace multigrain::remote
