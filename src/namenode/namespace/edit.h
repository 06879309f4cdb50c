#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "namenode/namespace/view.h"
#include "namenode/store/layer.h"

namespace weft::namenode {

/// A check of everything under a directory, too long to make while other operations wait.
struct SubtreeCheck {
  InodeId root;
  std::function<Result<void>(View&)> run;
  /// Where `run` leaves its count, if it is one.
  std::shared_ptr<const proto::Usage> counted{};
};

/// What earlier plans of one call have led to.
struct PlanHistory {
  bool waited_for_reports = false;
  /// A subtree that passed its check and has not changed since.
  std::optional<InodeId> checked_subtree;
  /// The same for one that was counted.
  std::optional<std::pair<InodeId, proto::Usage>> counted_subtree;
};

/// The changes that one operation plans. It reads all earlier edits, committed or not, and its own
/// changes. A plan that fails changes nothing. A plan may be made again, so it has no other effect.
class Edit final : public View {
 public:
  /// `changes` is empty and lies over the planned rows. `counters` stay as they are until Finish.
  Edit(Draft& changes, const Services& services, const Caller& caller,
       const proto::NamespaceCounters& counters, const PlanHistory& history)
      : View(changes.rows(), services, caller),
        changes_(changes),
        first_counters_(counters),
        history_(history) {}

  // For operations.

  void Put(std::string key, const google::protobuf::MessageLite& row);
  void Put(const Inode& inode);
  void Remove(std::string key);
  /// Removes all rows under `prefix` once the edit commits. No later plan may use one.
  void DropPrefix(std::string prefix) { dropped_prefixes_.push_back(std::move(prefix)); }
  /// For inotify.
  void AddEvent(std::string event) { events_.push_back(std::move(event)); }
  /// For a snapshot that may keep the block, which leaves its file with so many durable bytes.
  void NoteReopened(BlockId block, std::uint64_t bytes) { reopened_bytes_[block] = bytes; }
  /// Forgets all that has been planned.
  void DropChanges();
  std::size_t size() const { return changes_.size(); }

  const proto::NamespaceCounters& counters() const {
    return changed_counters_ ? *changed_counters_ : first_counters_;
  }
  proto::NamespaceCounters& ChangeCounters();

  /// Return its error from the plan, which is then made again once DataNodes have reported the
  /// block or had their time. A call waits only once; after that, this succeeds.
  Result<void> AwaitReports(const BlockRow& block);
  /// Return its error from the plan. The check then runs with the subtree locked, and if it
  /// passes, the plan is made again and this succeeds.
  Result<void> Check(SubtreeCheck check);

  /// Holds the answer back, once the edit has committed, until the file's recovery is over or the
  /// call has waited its time. A plan that was refused the file is then made again.
  void AwaitRecovery(InodeId file) { awaited_recovery_ = file; }

  /// Has the changes committed even if the plan then fails.
  void KeepChanges() { keeps_changes_ = true; }
  /// Runs `effect` once this edit, which must change something, has committed.
  void AfterCommit(std::function<void()> effect) { effects_.push_back(std::move(effect)); }

  bool may_change() const override { return true; }
  void OnResolved(const Path& path) override;

  // For Settle, which works out what follows from the changes.

  /// The rows and counters without this edit's changes.
  const Rows& before() const { return changes_.base(); }
  const proto::NamespaceCounters& counters_before() const { return first_counters_; }
  RowChange& change(std::size_t index) { return changes_.at(index); }
  void PutBytes(std::string key, std::string row);
  /// Whether there are snapshots, or deleted ones that still hold something.
  bool keeps_history() const {
    return first_counters_.snapshots() + first_counters_.deleted_snapshots() > 0;
  }
  /// True only if the entry's row was absent, or newer than every snapshot.
  bool IsKnownFresh(std::string_view key) const;
  std::uint64_t ReopenedBytesOf(BlockId block) const {
    return reopened_bytes_.contains(block) ? reopened_bytes_.at(block) : 0;
  }
  /// Whether it has resolved a path through a directory with a quota, or stored one.
  bool meets_quota() const { return meets_quota_; }
  /// As Check, for a count of what is below `root`.
  Result<proto::Usage> Count(InodeId root, std::function<Result<proto::Usage>(const Rows&)> count);
  /// Says whether this is the first call.
  bool BeginSettling() { return !std::exchange(settled_, true); }

  // For the sequencer.

  const std::optional<BlockRow>& awaited_block() const { return awaited_block_; }
  const std::optional<SubtreeCheck>& wanted_check() const { return wanted_check_; }
  std::optional<InodeId> awaited_recovery() const { return awaited_recovery_; }
  bool keeps_changes() const { return keeps_changes_; }
  bool PassesThrough(const std::set<InodeId>& directories) const;
  proto::NamespaceEdit Finish(std::string_view operation);
  std::vector<std::function<void()>> TakeEffects() { return std::move(effects_); }

 private:
  Draft& changes_;
  const proto::NamespaceCounters& first_counters_;
  std::optional<proto::NamespaceCounters> changed_counters_;
  bool keeps_changes_ = false;
  bool meets_quota_ = false;
  bool settled_ = false;
  const PlanHistory& history_;
  std::vector<std::string> dropped_prefixes_;
  std::vector<std::string> paths_;
  std::vector<std::string> events_;
  std::vector<InodeId> visited_;
  std::vector<std::string> fresh_keys_;
  std::map<BlockId, std::uint64_t> reopened_bytes_;
  std::vector<std::function<void()>> effects_;
  std::optional<BlockRow> awaited_block_;
  std::optional<SubtreeCheck> wanted_check_;
  std::optional<InodeId> awaited_recovery_;
};

/// The rows of a new namespace: an empty root that belongs to the superuser.
proto::NamespaceEdit FirstEdit(const Settings& settings, const Clock& clock);

}  // namespace weft::namenode
