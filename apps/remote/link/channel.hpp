// Frames over TLS 1.3, between two ends that have proved to each other that they hold the key.
#pragma once

#include <multigrain/core/stopwatch.hpp>

#include <atomic>
#include <memory>

#include "remote/link/endpoint.hpp"
#include "remote/link/frames.hpp"
#include "remote/link/key.hpp"

struct ssl_st;

namespace multigrain::remote {

enum class Side { client, server };

/// Only the constructor and wait() block, and only wait() may run beside another member.
class Channel {
 public:
  /// Each end must call exchange() at least this often. That sends a heartbeat if nothing else was sent.
  static constexpr double heartbeat_s = 0.25;

  /// Throws InputError if the keys differ, and Error for other failures or after `timeout_s`.
  Channel(Descriptor socket, const Key& key, Side side, double timeout_s);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// The link counts as cut after so long a silence. An end that is too far behind to read hears no silence,
  /// so the link is also cut when what this end sends is not taken for so long. That suits the server alone,
  /// since a client always reads.
  void set_timeout(double timeout_s);

  /// Queues one frame, which holds both parts.
  void send(std::string_view head, std::string_view body = {});
  /// Writes what the socket will take.
  void flush();
  /// The same, and reads some of what has come. False if nothing moved.
  bool exchange();
  /// Sleeps until exchange() may have work.
  void wait(double most_s) const;
  std::optional<std::string> receive() { return frames_.take(); }
  void recycle(std::string frame) { frames_.recycle(std::move(frame)); }
  /// Tells the other end that this one has finished.
  void close();
  /// Lets go of the socket without a word.
  void abandon() { socket_ = Descriptor(); }

  [[nodiscard]] std::size_t unsent_bytes() const { return plain_.size() + sealed_.size() - sent_; }
  /// Why nothing more will come. Empty while the link is up.
  [[nodiscard]] const std::string& ending() const { return ending_; }

 private:
  void shake_hands(Side side);
  void seal(std::string_view bytes);
  bool read_some();
  void end(const std::string& why);

  Descriptor socket_;
  Key key_;
  double timeout_s_;
  bool limits_sending_ = false;
  std::string plain_;   ///< Small frames gather here, to share one record of TLS.
  std::string sealed_;  ///< What TLS has made of them.
  std::size_t sent_ = 0;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  FrameReader frames_;
  host::Stopwatch since_heard_, since_spoken_;
  std::atomic<bool> reads_ = true, writes_ = false;  ///< What wait() waits for.
  std::string ending_;
};

}  // namespace multigrain::remote
