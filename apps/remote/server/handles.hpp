// The client never sees the server's own handles, so none that it sends can be taken for one.
#pragma once

#include <unordered_map>
#include <vector>

#include "remote/protocol/messages.hpp"

namespace multigrain::remote {

class Handles {
 public:
  explicit Handles(Word gpu) : last_(first_handle(gpu)) {}

  /// One that has not been used.
  Word next() { return ++last_; }

  Word add(Type type, Word real) {
    if (real == 0) return 0;
    entries_[next()] = {type, real};
    return last_;
  }
  void remove(Word handle) { entries_.erase(handle); }

  /// Null stays null, for the real call to accept or refuse. Throws Failure for one that is not known.
  [[nodiscard]] Word real(Type type, Word handle) const {
    if (handle == 0) return 0;
    const auto entry = entries_.find(handle);
    if (entry == entries_.end() || entry->second.type != type) throw Failure{cudaErrorInvalidResourceHandle};
    return entry->second.real;
  }
  [[nodiscard]] cudaStream_t stream(Word handle) const {
    return from_word<cudaStream_t>(real(Type::stream, handle));
  }
  [[nodiscard]] cudaEvent_t event(Word handle) const {
    return from_word<cudaEvent_t>(real(Type::event, handle));
  }

  /// The reverse; 0 if there is none.
  [[nodiscard]] Word handle_of(Type type, Word real) const {
    for (const auto& [handle, entry] : entries_)
      if (entry.type == type && entry.real == real) return handle;
    return 0;
  }

  /// With the default one.
  [[nodiscard]] std::vector<cudaStream_t> streams() const {
    std::vector<cudaStream_t> all;
    for (const auto& [handle, entry] : entries_)
      if (entry.type == Type::stream) all.push_back(from_word<cudaStream_t>(entry.real));
    all.push_back(nullptr);
    return all;
  }

 private:
  struct Entry {
    Type type;
    Word real;
  };
  std::unordered_map<Word, Entry> entries_;
  Word last_;
};

}  // namespace multigrain::remote
