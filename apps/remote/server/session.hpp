// Decodes one connection's requests, and carries them out. It knows nothing of sockets.
#pragma once

#include <optional>

#include "remote/server/context.hpp"

namespace multigrain::remote {

class Session {
 public:
  using Send = std::function<void(const ResponseHeader& header, std::string_view tail)>;

  explicit Session(Send send) : send_(std::move(send)) {}

  /// Throws InputError for a frame that no client sends, and Error if it cannot go on.
  void serve(std::string_view frame);
  /// Replies to what has ended on the GPU. False if nothing is under way.
  bool advance() { return context_ && context_->work.advance(); }

  /// What the client has asked for; 0 before its greeting.
  [[nodiscard]] double timeout_s() const { return timeout_s_; }
  /// The server's number of the GPU that the client has opened.
  [[nodiscard]] std::optional<Word> ordinal() const { return ordinal_; }

 private:
  /// None if it comes later.
  using Reply = std::optional<std::string>;

  Reply answer(const Hello& hello, Reader& tail);
  Reply answer(const Describe&, Reader& tail);
  Reply answer(const GetAttribute& request, Reader& tail);
  Reply answer(const Explain& request, Reader& tail);
  Reply answer(const Forward& request, Reader& tail);
  Reply answer(const Open& request, Reader& tail);
  Reply answer(const Allocate& request, Reader& tail);
  Reply answer(const Free& request, Reader& tail);
  Reply answer(const Upload& request, Reader& tail);
  Reply answer(const Download& request, Reader& tail);
  Reply answer(const Wait& request, Reader& tail);
  Reply answer(const AppendCode&, Reader& tail);
  Reply answer(const LoadCode&, Reader& tail);
  Reply answer(const UnloadCode& request, Reader& tail);
  Reply answer(const FindKernel& request, Reader& tail);
  Reply answer(const FindVariable& request, Reader& tail);
  Reply answer(const Launch& launch, Reader& tail);

  template <std::size_t kind = 0>
  Reply decode(Word wanted, Reader& frame);
  void conclude(int status, std::string_view bytes);
  Context& context();
  PendingWork::Stream checked(const Rows& rows, Word stream);

  Send send_;
  double timeout_s_ = 0;
  std::optional<Word> ordinal_;
  std::optional<Context> context_;
  bool failure_reported_ = false;  ///< Since the last reply. One stands for all that follow from it.

  // Of the request in hand.
  Word ticket_ = 0;
  const char* subject_ = "";
  Library library_ = Library::runtime;
};

}  // namespace multigrain::remote
