#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/posix/handles.hpp>

#include <cerrno>
#include <cstring>
#include <random>
#include <vector>

#include "transports/window.hpp"

namespace multigrain::halo::detail {
namespace {

struct Unmap {
  std::size_t bytes;
  void operator()(std::byte* address) const noexcept { munmap(address, bytes); }
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Creates the object if `new_bytes` is not 0.
Mapping map_shared(const std::string& name, Index new_bytes) {
  const bool create = new_bytes > 0;
  const posix::Descriptor file(
      shm_open(name.c_str(), create ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, S_IRUSR | S_IWUSR));
  int error = file ? 0 : errno;
  // Reserving the pages turns a full /dev/shm into an error here, rather than SIGBUS later.
  if (error == 0 && create) error = posix_fallocate(file.get(), 0, new_bytes);
  struct stat status {};
  if (error == 0 && fstat(file.get(), &status) != 0) error = errno;
  const auto bytes = static_cast<std::size_t>(status.st_size);
  void* address =
      error == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0) : nullptr;
  if (address == MAP_FAILED) error = errno;
  if (error == 0) return {static_cast<std::byte*>(address), Unmap{bytes}};
  if (create && file) shm_unlink(name.c_str());
  throw Error(std::string("cannot share memory through /dev/shm: ") + std::strerror(error));
}

class HostWindow final : public Window {
 public:
  explicit HostWindow(Index bytes)
      : name_("/multigrain-" + std::to_string(getpid()) + "-" + std::to_string(std::random_device{}())),
        own_(map_shared(name_, bytes)) {}
  ~HostWindow() override { seal(); }

  [[nodiscard]] std::byte* data() const override { return own_.get(); }
  [[nodiscard]] std::string handle() const override { return name_; }
  std::byte* map(const std::string& handle) override {
    return peers_.emplace_back(map_shared(handle, 0)).get();
  }
  /// Without a name the memory goes with its last mapping, however the job ends.
  void seal() noexcept override {
    if (!name_.empty()) shm_unlink(name_.c_str());
    name_.clear();
  }
  void unmap_peers() noexcept override { peers_.clear(); }
  [[nodiscard]] bool must_outlive_mappings() const override { return false; }

 private:
  std::string name_;
  Mapping own_;
  std::vector<Mapping> peers_;
};

}  // namespace

std::unique_ptr<Window> host_window(Index bytes) { return std::make_unique<HostWindow>(bytes); }

}  // namespace multigrain::halo::detail
