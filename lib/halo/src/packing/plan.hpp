// Who sends which cells to whom, apart from how they travel.
#pragma once

#include <multigrain/halo/field.hpp>

#include "grid/foreign_device.hpp"
#include "packing/region_copies.hpp"

namespace multigrain::halo::detail {

/// The cells of one message. Each copy's buffer end has an offset in the message, but no buffer yet.
struct MessageLayout {
  std::vector<Copy> copies;
  Index bytes = 0;

  /// Turns one end of `copy` into the next free bytes. The copy's operation is left to whoever unpacks.
  void append(Copy copy, CopyEnd Copy::*end);
};

AxisOrder memory_order(const Layout& layout);

/// All that passes between this rank and another. One direction may be empty.
struct Link {
  int peer = 0;
  bool same_node = false;
  MessageLayout out;
  MessageLayout in;
};

enum class FieldMemory { host, device, mixed };

struct PlanOptions {
  bool corners = true;
  Index max_message_bytes = 0;
  bool simulate_device = false;
  bool any_thread = false;
  bool reverse = false;
};

struct Plan {
  /// Collective. Checks the fields, and throws the same error on every rank.
  Plan(const Grid& on, const std::vector<Field>& arrays, const PlanOptions& given);

  [[nodiscard]] FieldMemory field_memory() const;
  [[nodiscard]] bool uses_cuda() const {
    return field_memory() != FieldMemory::host && !options.simulate_device && !foreign;
  }
  /// Of any two ranks, as `rank` sees it. Only the sizes of its messages are of use.
  [[nodiscard]] Link link(int rank, int peer) const;
  /// By axis. Blocks with this many cells between them exchange nothing.
  [[nodiscard]] Triple reach() const;

  Grid grid;
  PlanOptions options;
  std::vector<Field> fields;
  std::vector<Layout> layouts;                   ///< By field.
  std::vector<AxisOrder> wire_orders;            ///< By field: the axes in a message, from the fastest.
  std::vector<std::byte*> addresses;             ///< By field.
  std::vector<bool> on_device;                   ///< By field. True for all on a simulated device.
  std::vector<Link> links;                       ///< By ascending peer.
  std::vector<Copy> local;                       ///< Between this rank's own cells and its halo.
  std::shared_ptr<const ForeignDevice> foreign;  ///< If the device is neither CUDA's nor simulated.
  bool has_fills = false;
  int threads = 1;  ///< For packing on the host.
};

/// The fields' present addresses.
class Bindings {
 public:
  explicit Bindings(const Plan& plan);

  void rebind(std::size_t field, void* data);
  [[nodiscard]] Addresses addresses() const { return now_; }

  /// Throws if the fields are on a GPU that is not the calling thread's current one.
  void require_device() const {
    if (device_ >= 0) check_device();
  }

 private:
  void check_device() const;
  void check_array(std::size_t field, const void* data) const;

  std::vector<std::byte*> now_;
  std::vector<std::byte*> before_;  ///< Checked already, so that swapping two arrays asks CUDA nothing.
  std::vector<bool> in_gpu_memory_;
  std::shared_ptr<const ForeignDevice> foreign_;
  std::vector<Index> foreign_bytes_;  ///< What each of its fields needs; 0 for the others.
  bool has_cells_;
  int device_ = -1;  ///< Of the GPU fields, if there are any.
};

}  // namespace multigrain::halo::detail
