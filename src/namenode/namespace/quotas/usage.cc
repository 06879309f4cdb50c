#include "namenode/namespace/quotas/usage.h"

#include <algorithm>

#include "namenode/blocks/storage_policy.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/history_keys.h"

namespace weft::namenode {
namespace {

using Amounts = google::protobuf::RepeatedField<std::int64_t>;

constexpr int kStripedSlot = 0;

// An amount of zero at the end is left out, so that nothing has one form.
void AddAmount(Amounts& amounts, int index, std::int64_t amount) {
  if (amount == 0) return;
  if (amounts.size() <= index) amounts.Resize(index + 1, 0);
  amounts[index] += amount;
  while (!amounts.empty() && amounts[amounts.size() - 1] == 0) amounts.RemoveLast();
}

proto::Usage UsageOfSpace(const BlockLayout& layout, std::uint64_t space) {
  proto::Usage usage;
  usage.set_space(static_cast<std::int64_t>(space));
  if (layout.policy) {
    AddAmount(*usage.mutable_untyped(), kStripedSlot, usage.space());
  } else if (layout.replication > 0) {
    AddAmount(*usage.mutable_untyped(), layout.replication, usage.space() / layout.replication);
  }
  return usage;
}

}  // namespace

void AddUsage(proto::Usage& sum, const proto::Usage& more, int sign) {
  sum.set_files(sum.files() + (sign * more.files()));
  sum.set_directories(sum.directories() + (sign * more.directories()));
  sum.set_length(sum.length() + (sign * more.length()));
  sum.set_space(sum.space() + (sign * more.space()));
  for (int i = 0; i < more.typed_size(); ++i) {
    AddAmount(*sum.mutable_typed(), i, sign * more.typed(i));
  }
  for (int i = 0; i < more.untyped_size(); ++i) {
    AddAmount(*sum.mutable_untyped(), i, sign * more.untyped(i));
  }
}

bool IsNothing(const proto::Usage& usage) {
  return usage.files() == 0 && usage.directories() == 0 && usage.length() == 0 &&
         usage.space() == 0 && usage.typed().empty() && usage.untyped().empty();
}

void ApplyStoragePolicy(proto::Usage& usage, std::uint32_t policy_id) {
  const StoragePolicy* policy = StoragePolicyById(policy_id);
  if (policy == nullptr) return;
  for (int slot = policy->suits_stripes ? 0 : 1; slot < usage.untyped_size(); ++slot) {
    const TypeCounts pieces = policy->TypesFor(std::max(slot, 1));
    for (int type = 0; type < std::ssize(pieces); ++type) {
      AddAmount(*usage.mutable_typed(), type, usage.untyped(slot) * pieces[type]);
    }
  }
  usage.clear_untyped();
}

std::int64_t SpaceOnType(const proto::Usage& usage, std::uint32_t type) {
  return std::cmp_less(type, usage.typed_size()) ? usage.typed(static_cast<int>(type)) : 0;
}

proto::Usage UsageOfBlock(const BlockLayout& layout, std::uint64_t length) {
  return UsageOfSpace(layout, StoredBytes(layout, length));
}

Result<proto::Usage> UsageOfInode(const Rows& rows, const proto::Inode& inode) {
  if (inode.has_directory()) {
    proto::Usage usage;
    usage.set_directories(1);
    return usage;
  }
  const proto::Inode::File& file = inode.file();
  ASSIGN_OR_RETURN(const BlockLayout layout, LayoutOf(rows, file));
  std::uint64_t space = file.stored_bytes();
  if (file.has_open_block_bytes()) {
    space += file.block_bytes() * (layout.policy ? layout.policy->width() : layout.replication);
  }
  proto::Usage usage = UsageOfSpace(layout, space);
  usage.set_files(1);
  return usage;
}

Result<proto::Usage> UsageUnder(const Rows& rows, const Path& path, std::size_t depth) {
  ASSIGN_OR_RETURN(proto::Usage usage, UsageOfInode(rows, path.last().row));
  for (std::size_t at = path.inodes.size() - 1; at > depth && !usage.untyped().empty(); --at) {
    ApplyStoragePolicy(usage, path.inodes[at].row.storage_policy_id());
  }
  return usage;
}

Result<proto::Usage> CountBelow(const Rows& rows, const Inode& directory) {
  if (directory.row.directory().has_quota()) {
    return rows.Require<proto::Usage>(QuotaUsageKey(directory.id()), Heat::kHot);
  }
  proto::Usage sum;
  if (!directory.has_children()) return sum;
  RETURN_IF_ERROR(WalkBelow(rows, {.inodes = {directory}}, [&](const Path& path) -> Result<void> {
    ASSIGN_OR_RETURN(const proto::Usage usage, UsageUnder(rows, path, 0));
    AddUsage(sum, usage);
    return {};
  }));
  return sum;
}

Result<proto::Usage> HeldBelow(const Rows& rows, InodeId directory) {
  proto::Usage held;
  RETURN_IF_ERROR(rows.Load(HeldUsageKey(directory), Heat::kHot, held));
  return held;
}

}  // namespace weft::namenode
