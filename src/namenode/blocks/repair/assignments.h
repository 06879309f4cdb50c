#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "namenode/blocks/repair/findings.h"
#include "namenode/blocks/repair/patience.h"

namespace weft::namenode {

/// Tasks that DataNodes have in hand, each with a note of what it is for. One that takes too long
/// is cancelled, and ends with kTimeout. For one thread at a time.
template <typename Note>
class Assignments {
 public:
  struct Assignment {
    BlockRow row;
    NodeRef runner;
    Patience patience;
    Note note;
    std::uint64_t task_id = 0;

    /// It still ends by way of TakeEnded.
    void Cancel(const Error& cause) const { runner->registration->CancelTask(task_id, cause); }
  };
  using Ended = std::vector<std::pair<Assignment, Result<proto::TaskResult>>>;

  /// `wake` is called when a task ends, under any lock.
  Assignments(const BlockParts& parts, std::function<void()> wake)
      : parts_(parts), outcomes_(std::move(wake)) {}

  /// The task leaves with the runner's next SendTasks. The result lasts until it has ended.
  const Assignment& Queue(proto::Task task, Assignment assignment) {
    assignment.task_id =
        assignment.runner->registration->QueueTask(std::move(task), outcomes_.Expect(++last_));
    return running_.emplace(last_, std::move(assignment)).first->second;
  }

  Ended TakeEnded() {
    Ended ended;
    for (auto& [ticket, outcome] : outcomes_.Take()) {
      auto entry = running_.extract(ticket);
      if (entry) ended.emplace_back(std::move(entry.mapped()), std::move(outcome));
    }
    CancelOverdue();
    return ended;
  }

  std::size_t size() const { return running_.size(); }
  bool empty() const { return running_.empty(); }
  /// Their outcomes will be dropped.
  void Forget() { running_.clear(); }

 private:
  static constexpr std::chrono::seconds kOverdueCheckPeriod{10};

  void CancelOverdue() {
    const Instant now = parts_.clock.Now();
    if (now < next_overdue_check_) return;
    next_overdue_check_ = now + kOverdueCheckPeriod;
    for (auto& [ticket, each] : running_) {
      if (each.patience.HasRunOut(parts_.roster, *each.runner, each.row, now)) {
        each.Cancel(Fail(Code::kTimeout, "it has taken too long"));
      }
    }
  }

  const BlockParts& parts_;
  Outcomes outcomes_;
  std::unordered_map<Outcomes::Ticket, Assignment> running_;
  Outcomes::Ticket last_ = 0;
  Instant next_overdue_check_;
};

}  // namespace weft::namenode
