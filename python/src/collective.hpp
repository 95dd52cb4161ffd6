#pragma once

#include <multigrain/core/error.hpp>
#include <multigrain/core/mpi.hpp>
#include <multigrain/core/thread_guard.hpp>

#include <memory>
#include <string>
#include <utility>

#include "unlocked.hpp"

namespace multigrain::python {

/// Owns an object that all ranks hold together. Python collects garbage on any thread, and at a different
/// time on each rank, so only close() may wait for other ranks. Every member needs the GIL.
template <class T>
class Collective {
 public:
  /// Whether the object's destructor waits for other ranks.
  enum class Destruction { local, waits };

  Collective(const char* name, std::unique_ptr<T> object, Destruction destruction = Destruction::local)
      : name_(name), object_(std::move(object)), destruction_(destruction) {}
  Collective(Collective&&) noexcept = default;
  ~Collective() { drop(); }

  [[nodiscard]] T& get() const {
    if (!object_) throw InputError(std::string("this ") + name_ + " has been closed");
    return *object_;
  }

  /// Gives the object to `call`, without the GIL, and to one thread at a time.
  template <class Call>
  auto use(const Call& call) {
    T& object = get();
    require_unused();
    if (!mpi_is_active())
      throw InputError(std::string("MPI has been finalised, so this ") + name_ + " cannot be used");
    in_use_ = true;
    const std::unique_ptr<bool, Reset> reset(&in_use_);
    const Unlocked unlocked;
    return call(object);
  }

  void require_unused() const {
    if (in_use_)
      throw InputError(std::string("this ") + name_ + " is in use; let one call end before the next");
  }

  [[nodiscard]] bool needs_close() const { return object_ && destruction_ == Destruction::waits; }

  void close() {
    require_unused();
    if (object_ && mpi_is_active()) detail::check_mpi_thread();
    heed_exit();
    std::unique_ptr<T> object = std::move(object_);
    const Unlocked unlocked;
    object.reset();
  }

  /// Never waits. What cannot be destroyed here and now is left to the end of the process.
  void drop() noexcept {
    if (in_use_) return;
    std::unique_ptr<T> object = std::move(object_);
    if (object && mpi_is_active() && (destruction_ == Destruction::waits || !may_call_mpi()))
      std::ignore = object.release();
  }

 private:
  struct Reset {
    void operator()(bool* flag) const { *flag = false; }
  };

  static bool may_call_mpi() noexcept {
    int level = 0;
    int is_main = 0;
    return MPI_Query_thread(&level) == MPI_SUCCESS && MPI_Is_thread_main(&is_main) == MPI_SUCCESS &&
           (level == MPI_THREAD_MULTIPLE || is_main != 0);
  }

  const char* name_;
  std::unique_ptr<T> object_;
  Destruction destruction_;
  bool in_use_ = false;
};

}  // namespace multigrain::python
