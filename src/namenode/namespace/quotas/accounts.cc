#include "namenode/namespace/quotas/accounts.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "namenode/namespace/ancestry.h"
#include "namenode/namespace/quotas/limits.h"
#include "namenode/namespace/quotas/usage.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

/// One inode on either side of an edit.
struct Shift {
  std::optional<Inode> before;
  std::optional<Inode> after;
};

/// A directory with a quota above an inode, and the nearest storage policy between the two.
struct Payer {
  InodeId directory;
  std::uint32_t policy_id = 0;

  bool operator==(const Payer&) const = default;
};

bool HasQuota(const std::optional<Inode>& inode) {
  return inode && inode->row.directory().has_quota();
}

Result<std::map<InodeId, Shift>> ShiftsOf(Edit& edit) {
  std::map<InodeId, Shift> shifts;
  for (std::size_t i = 0; i < edit.size(); ++i) {
    const RowChange& change = edit.change(i);
    if (TableOf(change.key()) != Table::kEntries) continue;
    Inode inode{.parent = ParentInEntryKey(change.key()), .name = NameInEntryKey(change.key())};
    if (change.has_row()) {
      RETURN_IF_ERROR(Rows::Parse(change.key(), change.row(), inode.row));
      shifts[inode.id()].after = inode;
    }
    const Heat heat = inode.has_children() ? Heat::kHot : Heat::kOrdinary;
    ASSIGN_OR_RETURN(const bool found, edit.before().Load(change.key(), heat, inode.row));
    if (found) shifts[inode.id()].before = inode;
  }
  return shifts;
}

/// The deepest comes first.
Result<std::vector<Payer>> PayersOf(const Rows& rows, const std::optional<Inode>& inode) {
  std::vector<Payer> payers;
  if (!inode || inode->id() == kRootId) return payers;
  ASSIGN_OR_RETURN(const std::optional<Path> above, PathOf(rows, inode->parent));
  if (!above) return payers;
  std::uint32_t policy_id = inode->row.storage_policy_id();
  for (const Inode& at : std::views::reverse(above->inodes)) {
    if (at.row.directory().has_quota()) payers.push_back({at.id(), policy_id});
    if (policy_id == 0) policy_id = at.row.storage_policy_id();
  }
  return payers;
}

class QuotaLedger {
 public:
  explicit QuotaLedger(Edit& edit) : edit_(edit) {}

  Result<void> Enter(const Shift& shift) {
    RETURN_IF_ERROR(OpenOrClose(shift));
    ASSIGN_OR_RETURN(proto::Usage before, Own(shift.before));
    ASSIGN_OR_RETURN(proto::Usage after, Own(shift.after));
    ASSIGN_OR_RETURN(const bool moot, ChangesNothing(shift, before, after));
    if (moot) return {};

    ASSIGN_OR_RETURN(const auto old_payers, PayersOf(edit_.before(), shift.before));
    ASSIGN_OR_RETURN(const auto new_payers, PayersOf(edit_.rows(), shift.after));
    if (shift.before && old_payers != new_payers) {
      ASSIGN_OR_RETURN(const proto::Usage below, Below(*shift.before));
      AddUsage(before, below);
      AddUsage(after, below);
    }
    // Another policy may apply to it now, and so other types.
    if (HasQuota(shift.before) && HasQuota(shift.after)) AccountOf(shift.after->id());
    Post(new_payers, after, 1);
    Post(old_payers, before, -1);
    return {};
  }

  Result<void> Close() {
    for (const auto& [directory, change] : accounts_) {
      std::string key = QuotaUsageKey(directory);
      ASSIGN_OR_RETURN(const auto before, edit_.before().Require<proto::Usage>(key, Heat::kHot));
      proto::Usage after = before;
      AddUsage(after, change);
      if (!IsNothing(change)) edit_.Put(std::move(key), after);
      // The NameNode's own work only records what has already happened.
      if (!edit_.caller().user.empty()) RETURN_IF_ERROR(Enforce(directory, before, after));
    }
    return {};
  }

 private:
  Result<proto::Usage> Own(const std::optional<Inode>& inode) const {
    return inode ? UsageOfInode(edit_.rows(), inode->row) : proto::Usage();
  }

  Result<proto::Usage> Below(const Inode& inode) {
    if (!inode.has_children() || inode.row.directory().has_quota()) {
      return CountBelow(edit_.before(), inode);
    }
    return edit_.Count(inode.id(), [inode](const Rows& rows) { return CountBelow(rows, inode); });
  }

  Result<void> OpenOrClose(const Shift& shift) {
    if (!shift.before || !shift.after || HasQuota(shift.before) == HasQuota(shift.after)) return {};
    std::string key = QuotaUsageKey(shift.after->id());
    if (HasQuota(shift.before)) {
      edit_.Remove(std::move(key));
      return {};
    }
    ASSIGN_OR_RETURN(const proto::Usage below, Below(*shift.before));
    edit_.Put(std::move(key), below);
    return {};
  }

  Result<bool> ChangesNothing(const Shift& shift, const proto::Usage& before,
                              proto::Usage after) const {
    if (!shift.before) return false;
    const InodeId parent = shift.before->parent;
    if (!shift.after) {
      // If its directory has gone too, it was counted with that.
      ASSIGN_OR_RETURN(const auto link, edit_.rows().Get(LinkKey(parent), Heat::kHot));
      return !link && parent != kRootId;
    }
    AddUsage(after, before, -1);
    return IsNothing(after) && shift.after->parent == parent &&
           shift.after->row.storage_policy_id() == shift.before->row.storage_policy_id();
  }

  proto::Usage& AccountOf(InodeId directory) {
    const auto known = std::ranges::find(accounts_, directory, &Account::first);
    if (known != accounts_.end()) return known->second;
    return accounts_.emplace_back(directory, proto::Usage()).second;
  }

  void Post(const std::vector<Payer>& payers, const proto::Usage& usage, int sign) {
    for (const Payer& payer : payers) {
      proto::Usage placed = usage;
      ApplyStoragePolicy(placed, payer.policy_id);
      AddUsage(AccountOf(payer.directory), placed, sign);
    }
  }

  Result<void> Enforce(InodeId directory, const proto::Usage& before, const proto::Usage& after) {
    ASSIGN_OR_RETURN(const auto old_path, PathOf(edit_.before(), directory));
    ASSIGN_OR_RETURN(const auto new_path, PathOf(edit_.rows(), directory));
    if (!old_path || !new_path) return Rows::Damaged(LinkKey(directory), "missing");
    ASSIGN_OR_RETURN(const proto::Usage old_held, HeldBelow(edit_.before(), directory));
    // No deletion is refused for what snapshots then hold, but an overwrite may be.
    const bool adds = edit_.counters().last_inode_id() > edit_.counters_before().last_inode_id() &&
                      edit_.counters().inodes() >= edit_.counters_before().inodes();
    ASSIGN_OR_RETURN(const proto::Usage new_held,
                     HeldBelow(adds ? edit_.rows() : edit_.before(), directory));
    return RequireWithinQuota(*new_path, ChargedUsage(*old_path, before, old_held),
                              ChargedUsage(*new_path, after, new_held));
  }

  using Account = std::pair<InodeId, proto::Usage>;

  Edit& edit_;
  std::vector<Account> accounts_;  // The change to each.
};

}  // namespace

Result<void> ChargeQuotas(Edit& edit) {
  ASSIGN_OR_RETURN(const auto shifts, ShiftsOf(edit));
  QuotaLedger ledger(edit);
  for (const auto& [id, shift] : shifts) RETURN_IF_ERROR(ledger.Enter(shift));
  return ledger.Close();
}

}  // namespace weft::namenode
