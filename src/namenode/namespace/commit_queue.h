#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "common/clock.h"
#include "namenode/store/layer.h"
#include "namenode/store/store.h"

namespace weft::namenode {

using Done = std::function<void(const Result<void>&)>;

/// The edits that have a txid but are not yet in the store, and the answers that depend on them.
/// Not thread-safe.
class CommitQueue {
 public:
  struct Answer {
    Done done;
    Result<void> outcome;
    Instant deadline;
    TxId needs;  ///< Set by Hold.
  };

  /// What the queued edits change.
  const ChangeIndex& planned() const { return planned_; }
  bool empty() const { return edits_.empty(); }
  bool has_answers() const { return !answers_.empty(); }
  bool Reaches(TxId txid) const { return !empty() && edits_.back().position.txid >= txid; }

  void Push(NumberedEdit edit);
  /// Keeps an answer back until every edit now queued, of which there must be one, is stored.
  void Hold(Answer answer);

  /// The oldest edits. They stay where they are until Retire or Clear, whatever is pushed.
  std::vector<const NumberedEdit*> UpTo(TxId txid) const;
  /// Gives up the edits that the store now holds, for the caller to free outside its lock, and
  /// releases the answers that waited for them.
  std::vector<Answer> Retire(TxId stored, std::vector<NumberedEdit>& retired);
  /// Releases the answers whose deadline is not after `now`. Their edits stay.
  std::vector<Answer> TakeOverdue(Instant now);
  /// Drops every edit.
  std::vector<Answer> Clear();

 private:
  std::vector<Answer> TakeWhile(const std::function<bool(const Answer&)>& wanted);

  ChangeIndex planned_;
  std::deque<NumberedEdit> edits_;
  std::deque<Answer> answers_;
};

}  // namespace weft::namenode
