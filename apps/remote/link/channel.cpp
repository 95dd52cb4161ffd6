#include "remote/link/channel.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cmath>
#include <utility>

namespace multigrain::remote {
namespace {

constexpr std::size_t record_bytes = 16 << 10;
/// What one system call may read.
constexpr long receive_bytes = 256 << 10;
/// Beyond this, the sender is left to wait.
constexpr std::size_t most_held_bytes = 16 << 20;

constexpr std::string_view identity = "multigrain";
constexpr const char* cipher_name = "TLS_AES_128_GCM_SHA256";
constexpr std::array<unsigned char, 2> cipher_code{0x13, 0x01};

/// Threads that use OpenSSL may still run at exit. This counts only before its first use.
[[maybe_unused]] const int openssl_stays_up = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

SSL_SESSION* session_of_key(SSL* tls) {
  const Key& key = *static_cast<const Key*>(SSL_get_app_data(tls));
  SSL_SESSION* session = SSL_SESSION_new();
  if (session != nullptr && SSL_SESSION_set1_master_key(session, key.data(), key.size()) == 1 &&
      SSL_SESSION_set_cipher(session, SSL_CIPHER_find(tls, cipher_code.data())) == 1 &&
      SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION) == 1)
    return session;
  SSL_SESSION_free(session);
  return nullptr;
}

int offer_key(SSL* tls, const EVP_MD*, const unsigned char** name, std::size_t* length,
              SSL_SESSION** session) {
  *name = reinterpret_cast<const unsigned char*>(identity.data());
  *length = identity.size();
  return (*session = session_of_key(tls)) != nullptr ? 1 : 0;
}

int find_key(SSL* tls, const unsigned char*, std::size_t, SSL_SESSION** session) {
  return (*session = session_of_key(tls)) != nullptr ? 1 : 0;
}

/// Neither end has or trusts a certificate, so only the key can complete a handshake. OpenSSL adds an
/// ephemeral key exchange by default, so a key that leaks later does not open recorded traffic.
SSL* new_tls(Side side) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_ciphersuites(context.get(), cipher_name) != 1)
    throw Error("this OpenSSL does not offer TLS 1.3");
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL* tls = SSL_new(context.get());
  if (tls == nullptr) throw std::bad_alloc();
  if (side == Side::client) {
    SSL_set_verify(tls, SSL_VERIFY_PEER, nullptr);
    SSL_set_psk_use_session_callback(tls, offer_key);
    SSL_set_connect_state(tls);
  } else {
    SSL_set_psk_find_session_callback(tls, find_key);
    SSL_set_accept_state(tls);
  }
  return tls;
}

using OwnedBio = std::unique_ptr<BIO, void (*)(BIO*)>;

OwnedBio owned(BIO* bio) {
  if (bio == nullptr) throw std::bad_alloc();
  return {bio, BIO_free_all};
}

/// TLS reads through a buffer, so that many records share one system call. Its own read-ahead would not do:
/// for each record, it moves all that lies behind.
OwnedBio reading_from(const Descriptor& socket) {
  OwnedBio source = owned(BIO_new(BIO_f_buffer()));
  if (BIO_set_read_buffer_size(source.get(), receive_bytes) != 1) throw std::bad_alloc();
  BIO_push(source.get(), owned(BIO_new_socket(socket.get(), BIO_NOCLOSE)).release());
  return source;
}

/// TLS writes to a string, so that many records share one system call, and none raises SIGPIPE.
OwnedBio appending_to(std::string& bytes) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "string");
    BIO_meth_set_write(made, [](BIO* sink, const char* data, int length) {
      static_cast<std::string*>(BIO_get_data(sink))->append(data, length);
      return length;
    });
    BIO_meth_set_ctrl(made,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  OwnedBio sink = owned(BIO_new(method));
  BIO_set_data(sink.get(), &bytes);
  BIO_set_init(sink.get(), 1);
  return sink;
}

bool has_unread_bytes(const SSL* tls) {
  return SSL_has_pending(tls) == 1 || BIO_pending(SSL_get_rbio(tls)) > 0;
}

/// Of the call that has just failed.
std::string tls_failure() {
  const unsigned long error = ERR_peek_error();
  const char* reason = ERR_reason_error_string(error);
  const bool broken = reason == nullptr || ERR_GET_REASON(error) == SSL_R_UNEXPECTED_EOF_WHILE_READING;
  return broken ? "it broke off the connection" : std::string("TLS reports: ") + reason;
}

bool keys_differ() {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  return reason == SSL_R_BINDER_DOES_NOT_VERIFY || reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER ||
         reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR;
}

std::string silence(double seconds) {
  return "nothing has come from it for " + std::to_string(std::lround(seconds)) + " s";
}

}  // namespace

Channel::Channel(Descriptor socket, const Key& key, Side side, double timeout_s)
    : socket_(std::move(socket)), key_(key), timeout_s_(timeout_s), tls_(new_tls(side), SSL_free) {
  const int yes = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  SSL_set_app_data(tls_.get(), &key_);
  SSL_set0_rbio(tls_.get(), reading_from(socket_).release());
  SSL_set0_wbio(tls_.get(), appending_to(sealed_).release());
  shake_hands(side);
  since_heard_ = {};
}

Channel::~Channel() = default;

void Channel::set_timeout(double timeout_s) {
  if (limits_sending_ && timeout_s == timeout_s_) return;
  timeout_s_ = timeout_s;
  limits_sending_ = true;
  const auto milliseconds = static_cast<unsigned>(1e3 * timeout_s);
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
}

void Channel::shake_hands(Side side) {
  for (const host::Stopwatch watch;; wait(heartbeat_s)) {
    ERR_clear_error();
    const int outcome = SSL_get_error(tls_.get(), SSL_do_handshake(tls_.get()));
    flush();
    if (outcome == SSL_ERROR_NONE && SSL_session_reused(tls_.get()) == 1) return;
    if (outcome != SSL_ERROR_WANT_READ) {
      if (keys_differ()) throw InputError(side == Side::client ? "it has another key" : "its key is wrong");
      throw Error(tls_failure());
    }
    if (watch.seconds() <= timeout_s_) continue;
    const std::string limit = " within " + std::to_string(std::lround(timeout_s_)) + " s";
    throw Error(side == Side::server ? "it has not shown the key" + limit
                                     : "it has not answered" + limit + "; if it runs, its log may say why");
  }
}

void Channel::end(const std::string& why) {
  if (ending_.empty()) ending_ = why;
}

void Channel::seal(std::string_view bytes) {
  if (bytes.empty() || !ending_.empty()) return;
  if (SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())) <= 0) end(tls_failure());
}

void Channel::send(std::string_view head, std::string_view body) {
  const auto length = static_cast<FrameLength>(head.size() + body.size());
  plain_.append(reinterpret_cast<const char*>(&length), sizeof length).append(head);
  if (plain_.size() + body.size() < record_bytes) {
    plain_ += body;
    return;
  }
  seal(plain_);
  plain_.clear();
  seal(body);
}

void Channel::flush() {
  seal(plain_);
  plain_.clear();
  while (sent_ < sealed_.size()) {
    const ssize_t taken = ::send(socket_.get(), sealed_.data() + sent_, sealed_.size() - sent_, MSG_NOSIGNAL);
    if (taken < 0 && (errno == EAGAIN || errno == EINTR)) break;
    // After a failure, reading finds the other end's last words, and then the cause.
    sent_ = taken < 0 ? sealed_.size() : sent_ + taken;
    since_spoken_ = {};
    if (taken < 0 && !reads_) end("it broke off the connection");
  }
  if (2 * sent_ >= sealed_.size()) sealed_.erase(0, std::exchange(sent_, 0));
  writes_ = !sealed_.empty();
}

bool Channel::read_some() {
  std::size_t total = 0;
  // A whole frame is passed on at once, with any that TLS has read ahead. A long one then stays in the cache.
  const std::size_t held_before = frames_.held_bytes();
  ERR_clear_error();
  while (total < record_bytes ? total == 0 || has_unread_bytes(tls_.get())
                              : frames_.held_bytes() == held_before) {
    const std::span<char> space = frames_.space();
    const int length = SSL_read(tls_.get(), space.data(), static_cast<int>(space.size()));
    if (length <= 0) {
      const int outcome = SSL_get_error(tls_.get(), length);
      if (outcome == SSL_ERROR_ZERO_RETURN) end("it has finished");
      if (outcome != SSL_ERROR_WANT_READ) end(tls_failure());
      break;
    }
    total += length;
    frames_.advance(length);
  }
  return total > 0;
}

bool Channel::exchange() {
  if (!ending_.empty()) return false;
  if (unsent_bytes() == 0 && since_spoken_.seconds() > heartbeat_s) send({});
  const std::size_t unsent_before = unsent_bytes();
  flush();
  reads_ = frames_.held_bytes() < most_held_bytes;
  bool heard = false;
  try {
    heard = reads_ && read_some();
  } catch (const InputError& error) {
    end(error.what());
  }
  if (heard || !reads_) since_heard_ = {};
  if (since_heard_.seconds() > timeout_s_) end(silence(timeout_s_));
  return heard || unsent_bytes() < unsent_before;
}

void Channel::wait(double most_s) const {
  pollfd watched{socket_.get(), static_cast<short>((reads_ ? POLLIN : 0) | (writes_ ? POLLOUT : 0)), 0};
  poll(&watched, 1, static_cast<int>(std::ceil(1e3 * most_s)));
}

void Channel::close() {
  flush();
  if (ending_.empty()) SSL_shutdown(tls_.get());
  flush();
  end("this end has finished");
  socket_ = Descriptor();
}

}  // namespace multigrain::remote
