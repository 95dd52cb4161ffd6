#include "linpack/solver/broadcast.hpp"

namespace multigrain::linpack {

void Broadcast::start(const Step& step) {
  if (context_.layout.across.parts == 1) return;
  Messages& messages = context_.messages;
  const BroadcastTree tree(context_.layout, step);
  words_ = panel_.host();
  count_ = step.panel_words();
  for (const int rank : tree.children)
    messages.expect_signal(children_.emplace_back(Child{rank}).ready, rank, Tag::panel_awaited);
  if (!tree.parent) {
    panel_.download(0, count_);
    return pass_on(0, count_);
  }
  messages.expect_signal(parent_ready_, *tree.parent, Tag::panel_coming);
  messages.receive(receives_, *tree.parent, Tag::panel, words_, count_);
  messages.signal(signals_, *tree.parent, Tag::panel_awaited);
}

void Broadcast::pass_on(Index first, Index count) {
  for (Child& child : children_) {
    if (first == 0) context_.messages.signal(signals_, child.rank, Tag::panel_coming);
    context_.messages.send(child.sends, child.rank, Tag::panel, words_ + first, count);
  }
}

bool Broadcast::advance() {
  Messages& messages = context_.messages;
  if (!receives_.empty() && !messages.test(parent_ready_)) return true;
  wait_for_arrival();
  bool unserved = false;
  for (Child& child : children_) {
    if (messages.test(child.ready))
      messages.wait(child.sends);
    else
      unserved = true;
  }
  return unserved;
}

void Broadcast::wait_for_arrival() {
  Index first = 0;
  for (MPI_Request& piece : receives_) {
    const Index count = std::min(Messages::piece_words, count_ - first);
    context_.messages.wait({&piece, 1});
    pass_on(first, count);
    panel_.upload(first, count);
    first += count;
  }
  receives_.clear();
}

void Broadcast::finish() {
  if (count_ == 0) return;
  Messages& messages = context_.messages;
  wait_for_arrival();
  messages.wait(parent_ready_);
  for (Child& child : children_) {
    messages.wait(child.ready);
    messages.wait(child.sends);
  }
  messages.wait(signals_);
  parent_ready_.clear();
  signals_.clear();
  children_.clear();
  count_ = 0;
}

}  // namespace multigrain::linpack
