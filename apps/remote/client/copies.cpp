#include "remote/client/copies.hpp"

#include "remote/client/graphs.hpp"
#include "remote/protocol/address_ranges.hpp"

namespace multigrain::remote {
namespace {

bool on_gpu(const CopyEnd& end) { return end.place->space == Space::device; }

/// Calls `visit(to, from)` with parts of the copy that each fit into a message.
template <class Visit>
void for_pieces(const Copy& copy, const Visit& visit) {
  const Word rows = std::max<Word>(piece_bytes / copy.width, 1);
  for (Word row = 0; row < copy.height; row += rows)
    for (Word column = 0; column < copy.width; column += piece_bytes) {
      const auto part = [&](const CopyEnd& end) {
        return Rows{end.address + row * end.pitch + column, end.pitch,
                    std::min<Word>(piece_bytes, copy.width - column), std::min(rows, copy.height - row)};
      };
      visit(part(copy.to), part(copy.from));
    }
}

void upload(const Copy& copy, const Stream& stream) {
  // CUDA reads pinned memory when the stream gets there, by when earlier copies may have written it.
  if (copy.from.place->space == Space::pinned)
    await_all_downloads(copy.from.address, extent_of(copy.from.pitch, copy.width, copy.height));
  std::string gathered;
  for_pieces(copy, [&](const Rows& to, const Rows& from) {
    std::string_view bytes(from_word<const char*>(from.address), from.width * from.height);
    if (from.height > 1 && from.pitch != from.width) {
      gathered.clear();
      for (Word row = 0; row < from.height; ++row)
        gathered.append(from_word<const char*>(from.address + row * from.pitch), from.width);
      bytes = gathered;
    }
    stream.device.link.post(Upload{to, stream.handle}, bytes);
  });
}

void download(const Copy& copy, const Stream& stream) {
  for_pieces(copy, [&](const Rows& to, const Rows& from) {
    stream.device.link.download(Download{from, stream.handle}, to);
  });
}

void copy_on_host(const Copy& copy) {
  for (Word row = 0; row < copy.height; ++row)
    std::memmove(from_word<void*>(copy.to.address + row * copy.to.pitch),
                 from_word<void*>(copy.from.address + row * copy.from.pitch), copy.width);
}

void copy_on_gpu(const Copy& copy, const Stream& stream) {
  if (copy.height == 1)
    return forward_call(CallId::cudaMemcpyAsync, copy.to.address, copy.from.address, copy.width, 0,
                        stream.name());
  forward_call(CallId::cudaMemcpy2DAsync, copy.to.address, copy.to.pitch, copy.from.address, copy.from.pitch,
               copy.width, copy.height, 0, stream.name());
}

/// For a copy that is not the business of one GPU and its own stream. Each end that is on a GPU uses that
/// GPU's default stream, and the bytes pass through this process.
void copy_at_once(const Copy& copy) {
  if (!on_gpu(copy.to) && !on_gpu(copy.from)) return copy_on_host(copy);
  const auto step = [](const Copy& part) {
    const OnGpu there((on_gpu(part.to) ? part.to : part.from).place->gpu);
    copy_memory(part, cudaStreamLegacy, Timing::asynchronous);
    stream_named(cudaStreamLegacy).synchronize();
  };
  if (!on_gpu(copy.to) || !on_gpu(copy.from)) return step(copy);
  std::string bytes(piece_bytes, '\0');
  for_pieces(copy, [&](const Rows& to, const Rows& from) {
    const CopyEnd here{to_word(bytes.data()), from.width, Place{}};
    step({here, {from.address, from.pitch, copy.from.place}, from.width, from.height});
    step({{to.address, to.pitch, copy.to.place}, here, from.width, from.height});
  });
}

/// Checks the copy, finds its places, and joins rows that lie end to end.
void settle(Copy& copy) {
  if (copy.kind < cudaMemcpyHostToHost || copy.kind > cudaMemcpyDefault)
    throw Failure{cudaErrorInvalidMemcpyDirection};
  for (CopyEnd* end : {&copy.to, &copy.from}) {
    if (end->pitch < copy.width) throw Failure{cudaErrorInvalidPitchValue};
    if (!end->place) end->place = place_of(end->address, extent_of(end->pitch, copy.width, copy.height));
  }
  const bool to_gpu = copy.kind == cudaMemcpyHostToDevice || copy.kind == cudaMemcpyDeviceToDevice;
  const bool from_gpu = copy.kind == cudaMemcpyDeviceToHost || copy.kind == cudaMemcpyDeviceToDevice;
  if ((to_gpu && copy.to.place->space == Space::pageable) ||
      (from_gpu && copy.from.place->space == Space::pageable))
    throw Failure{cudaErrorInvalidValue};
  if (copy.to.pitch == copy.width && copy.from.pitch == copy.width)
    copy.to.pitch = copy.from.pitch = copy.width *= std::exchange(copy.height, 1);
}

}  // namespace

void copy_memory(Copy copy, cudaStream_t stream_name, Timing timing) {
  if (copy.width == 0 || copy.height == 0) return;
  settle(copy);
  const Stream stream = stream_named(stream_name);
  const auto is_foreign = [&](const CopyEnd& end) {
    return on_gpu(end) && end.place->gpu != stream.device.number;
  };
  if (is_foreign(copy.to) || is_foreign(copy.from) || (!on_gpu(copy.to) && !on_gpu(copy.from))) {
    if (is_capturing(stream)) throw Unsupported("a graph with a copy within the host or between GPUs");
    stream.synchronize();
    return copy_at_once(copy);
  }
  if (on_gpu(copy.to) && on_gpu(copy.from)) return copy_on_gpu(copy, stream);
  if (is_capturing(stream)) {
    if (timing == Timing::blocking) throw Failure{cudaErrorStreamCaptureUnsupported};
    return copy_on_gpu(defer_host_end(copy, stream.device), stream);
  }
  if (on_gpu(copy.to))
    upload(copy, stream);
  else
    download(copy, stream);
  if (timing == Timing::blocking || copy.to.place->space == Space::pageable) stream.synchronize();
}

void fill_memory(const Rows& rows, int value, cudaStream_t stream_name) {
  if (rows.width == 0 || rows.height == 0) return;
  const Place place = place_of(rows.address, extent_of(rows.pitch, rows.width, rows.height));
  if (place.space == Space::pageable || rows.pitch < rows.width) throw Failure{cudaErrorInvalidValue};
  const Stream stream = stream_named(stream_name);
  if (place.space == Space::device && place.gpu == stream.device.number) {
    if (rows.height == 1)
      return forward_call(CallId::cudaMemsetAsync, rows.address, value, rows.width, stream.name());
    return forward_call(CallId::cudaMemset2DAsync, rows.address, rows.pitch, value, rows.width, rows.height,
                        stream.name());
  }
  if (is_capturing(stream)) throw Unsupported("a graph that fills memory outside its GPU");
  stream.synchronize();
  if (place.space == Space::pinned) {
    for (Word row = 0; row < rows.height; ++row)
      std::memset(from_word<void*>(rows.address + row * rows.pitch), value, rows.width);
    return;
  }
  const OnGpu there(place.gpu);
  fill_memory(rows, value, cudaStreamLegacy);
  stream_named(cudaStreamLegacy).synchronize();
}

}  // namespace multigrain::remote
