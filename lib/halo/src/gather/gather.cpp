// The root meets the ranks in turn, one slab at a time, so nobody needs more than a slab of extra memory.
#include <multigrain/core/buffer.hpp>
#include <multigrain/core/detail/agreement.hpp>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/core/wire.hpp>
#include <multigrain/halo/gather.hpp>

#include <algorithm>
#include <exception>

#include "gather/whole_field.hpp"

namespace multigrain::halo {
namespace {

using detail::Way;

/// `way` is as the field sees it.
class WholeTransfer {
 public:
  WholeTransfer(Way way, const Grid& grid, const Field& field, std::span<std::byte> whole, int root,
                gpu::StreamHandle stream)
      : way_(way), grid_(grid), field_(field), whole_(whole), root_(root), stream_(stream) {}

  void run() {
    multigrain::detail::check_mpi_thread();
    comm_ = Communicator::duplicate(grid_.comm());
    multigrain::detail::require_same(
        comm_.get(),
        wire::pack(way_, root_, element_bytes(), field_.options.components, whole_box(grid_, field_.options)),
        subject() + "the root, and the field's type, components and staggering");
    agree(comm_.get(), [&] { prepare(); });
    for_each_slab([&](int rank, const Box& slab) {
      for (Index component = 0; component < field_.options.components; ++component)
        move(rank, slab, component);
    });
    agree(comm_.get(), [&] {
      if (failure_) std::rethrow_exception(failure_);
    });
  }

 private:
  [[nodiscard]] bool is_root() const { return grid_.rank() == root_; }
  [[nodiscard]] Index element_bytes() const { return static_cast<Index>(field_.element_bytes); }
  [[nodiscard]] std::string subject() const {
    return way_ == Way::out_of_array ? "halo gather: " : "halo scatter: ";
  }

  void for_each_slab(const std::function<void(int, const Box&)>& visit) const {
    for (int rank = 0; rank < grid_.size(); ++rank)
      if (is_root() || rank == grid_.rank())
        for (const Box& slab : detail::slabs_of(owned_box(grid_, field_.options, rank), element_bytes()))
          visit(rank, slab);
  }

  void prepare() {
    check_field(grid_, field_);
    if (root_ < 0 || root_ >= grid_.size())
      throw InputError(subject() + "the root must be a rank from 0 to " + std::to_string(grid_.size() - 1));
    const Index length = whole_length(grid_, field_.options);
    if (is_root() && std::ssize(whole_) != length * element_bytes())
      throw InputError(subject() + "the whole array has " + std::to_string(whole_.size()) +
                       " bytes, but the field has " + std::to_string(length) + " values of " +
                       std::to_string(element_bytes()) + " bytes");
    if (is_root() && gpu::is_device_memory(whole_.data()))
      throw InputError(subject() + "the whole array must be in host memory");
    Index most_cells = 0;
    for_each_slab([&](int, const Box& slab) { most_cells = std::max(most_cells, slab.cells()); });
    slab_ = Buffer<std::byte>(most_cells * element_bytes());
  }

  /// A rank whose copy fails still passes its messages, so that no other waits for ever.
  template <class Copy>
  void attempt(const Copy& copy) {
    try {
      if (!failure_) copy();
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
  }

  void copy_whole(Way way, const Box& slab, Index component) {
    attempt([&] {
      detail::copy_box_on_host(way, whole_.data(), detail::dense_layout(whole_box(grid_, field_.options)),
                               element_bytes(), slab, component, slab_.data());
    });
  }

  void pass(int from, int to, const Box& slab) {
    if (from == to) return;
    const Waiting waiting;
    const auto bytes = static_cast<int>(slab.cells() * element_bytes());
    // A synchronous send, so that the root does not hold all ranks' small messages at once.
    if (grid_.rank() == from)
      check_mpi(MPI_Ssend(slab_.data(), bytes, MPI_BYTE, to, 0, comm_.get()), "MPI_Ssend");
    else
      check_mpi(MPI_Recv(slab_.data(), bytes, MPI_BYTE, from, 0, comm_.get(), MPI_STATUS_IGNORE), "MPI_Recv");
  }

  void move(int owner, const Box& slab, Index component) {
    const bool is_owner = owner == grid_.rank();
    if (way_ == Way::out_of_array) {
      if (is_owner) attempt([&] { copy_out(grid_, field_, slab, component, slab_.data(), stream_); });
      pass(owner, root_, slab);
      if (is_root()) copy_whole(Way::into_array, slab, component);
    } else {
      if (is_root()) copy_whole(Way::out_of_array, slab, component);
      pass(root_, owner, slab);
      if (is_owner) attempt([&] { copy_in(grid_, field_, slab, component, slab_.data(), stream_); });
    }
  }

  Way way_;
  const Grid& grid_;
  const Field& field_;
  std::span<std::byte> whole_;
  int root_;
  gpu::StreamHandle stream_;
  Communicator comm_;  ///< The caller may have messages of its own on the grid's.
  Buffer<std::byte> slab_;
  std::exception_ptr failure_;
};

}  // namespace

void gather_bytes(const Grid& grid, const Field& field, std::span<std::byte> whole, int root,
                  gpu::StreamHandle stream) {
  WholeTransfer(Way::out_of_array, grid, field, whole, root, stream).run();
}

void scatter_bytes(const Grid& grid, const Field& field, std::span<const std::byte> whole, int root,
                   gpu::StreamHandle stream) {
  WholeTransfer(Way::into_array, grid, field, {const_cast<std::byte*>(whole.data()), whole.size()}, root,
                stream)
      .run();
}

}  // namespace multigrain::halo
