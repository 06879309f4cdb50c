#include "namenode/namespace/commit_queue.h"

namespace weft::namenode {

void CommitQueue::Push(NumberedEdit edit) {
  for (const RowChange& change : edits_.emplace_back(std::move(edit)).edit.changes()) {
    planned_.Add(change);
  }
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

std::vector<CommitQueue::Answer> CommitQueue::Retire(TxId stored,
                                                     std::vector<NumberedEdit>& retired) {
  for (; !edits_.empty() && edits_.front().position.txid <= stored; edits_.pop_front()) {
    for (const RowChange& change : edits_.front().edit.changes()) planned_.Retire(change);
    retired.push_back(std::move(edits_.front()));
  }
  return TakeWhile([&](const Answer& answer) { return answer.needs <= stored; });
}

std::vector<CommitQueue::Answer> CommitQueue::TakeOverdue(Instant now) {
  return TakeWhile([&](const Answer& answer) { return answer.deadline <= now; });
}

std::vector<CommitQueue::Answer> CommitQueue::Clear() {
  planned_.Clear();
  edits_.clear();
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
