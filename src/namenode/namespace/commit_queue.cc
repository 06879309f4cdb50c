#include "namenode/namespace/commit_queue.h"

namespace weft::namenode {

void CommitQueue::Push(NumberedEdit edit) {
  for (const auto& change : edit.edit.changes()) {
    Layer::Change planned{.txid = edit.position.txid};
    if (change.has_row()) planned.row = change.row();
    planned_.Set(change.key(), std::move(planned));
  }
  edits_.push_back(std::move(edit));
}

void CommitQueue::Hold(Answer answer) {
  answer.needs = edits_.back().position.txid;
  answers_.push_back(std::move(answer));
}

std::vector<const NumberedEdit*> CommitQueue::UpTo(TxId txid) const {
  std::vector<const NumberedEdit*> oldest;
  for (const NumberedEdit& edit : edits_) {
    if (edit.position.txid > txid) break;
    oldest.push_back(&edit);
  }
  return oldest;
}

std::vector<CommitQueue::Answer> CommitQueue::Retire(TxId stored) {
  for (; !edits_.empty() && edits_.front().position.txid <= stored; edits_.pop_front()) {
    const auto& [position, edit] = edits_.front();
    for (const auto& change : edit.changes()) planned_.Retire(change.key(), position.txid);
  }
  return TakeWhile([&](const Answer& answer) { return answer.needs <= stored; });
}

std::vector<CommitQueue::Answer> CommitQueue::TakeOverdue(Instant now) {
  return TakeWhile([&](const Answer& answer) { return answer.deadline <= now; });
}

std::vector<CommitQueue::Answer> CommitQueue::Clear() {
  edits_.clear();
  planned_.Clear();
  return TakeOverdue(Instant::max());
}

std::vector<CommitQueue::Answer> CommitQueue::TakeWhile(
    const std::function<bool(const Answer&)>& wanted) {
  std::vector<Answer> taken;
  for (; !answers_.empty() && wanted(answers_.front()); answers_.pop_front()) {
    taken.push_back(std::move(answers_.front()));
  }
  return taken;
}

}  // namespace weft::namenode
