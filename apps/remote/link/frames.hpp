// Cuts a stream of bytes into frames. Each has its length in front, as 32 bits.
#pragma once

#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <optional>
#include <span>
#include <string>

namespace multigrain::remote {

using FrameLength = std::uint32_t;
inline constexpr std::size_t most_frame_bytes = 1 << 20;

/// Empty frames only show that the sender is alive, and are dropped.
class FrameReader {
 public:
  /// Where the next bytes of the stream go. It is never empty.
  std::span<char> space() {
    return (frame_.empty() ? std::span(reinterpret_cast<char*>(&length_), sizeof length_) : std::span(frame_))
        .subspan(filled_);
  }

  /// That many bytes have been put there. Throws InputError for a frame that is too long.
  void advance(std::size_t bytes) {
    filled_ += bytes;
    if (filled_ < (frame_.empty() ? sizeof length_ : frame_.size())) return;
    filled_ = 0;
    if (frame_.empty()) {
      if (length_ > most_frame_bytes) throw InputError("a message is longer than the protocol allows");
      if (2 * std::size_t{length_} > spare_.size()) frame_.swap(spare_);
      frame_.resize(length_);
    } else {
      held_bytes_ += sizeof(std::string) + frame_.size();
      whole_.emplace_back().swap(frame_);
    }
  }

  std::optional<std::string> take() {
    if (whole_.empty()) return std::nullopt;
    std::string frame = std::move(whole_.front());
    whole_.pop_front();
    held_bytes_ -= sizeof(std::string) + frame.size();
    return frame;
  }

  /// Lets a later frame have the memory of one that has been used, as fresh pages are slow.
  void recycle(std::string frame) {
    if (frame.size() > spare_.size()) spare_ = std::move(frame);
  }

  /// Of the frames that wait to be taken.
  [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }

 private:
  FrameLength length_ = 0;
  std::string frame_;  ///< Empty while a length is read.
  std::string spare_;
  std::size_t filled_ = 0;
  std::deque<std::string> whole_;
  std::size_t held_bytes_ = 0;
};

}  // namespace multigrain::remote
