#include "namenode/blocks/newest_replicas.h"

#include "ec/geometry.h"

namespace weft::namenode {
namespace {

std::size_t KindOfId(BlockId id) { return ec::IsStriped(id) ? 1 : 0; }

}  // namespace

bool NewestReplicas::Begun(BlockId id) const {
  const std::lock_guard lock(mutex_);
  return kinds_[KindOfId(id)].floor.has_value();
}

void NewestReplicas::CoverAbove(BlockId row_id) {
  const std::lock_guard lock(mutex_);
  kinds_[KindOfId(row_id)] = {.floor = LastReplicaIdOf(row_id)};
}

void NewestReplicas::Clear() {
  const std::lock_guard lock(mutex_);
  kinds_ = {};
}

void NewestReplicas::Apply(std::span<const ReplicaChange> changes) {
  const std::lock_guard lock(mutex_);
  for (const auto& [replica, deleted] : changes) {
    Kind& kind = kinds_[KindOfId(replica.id)];
    if (!kind.Covers(replica.id)) continue;
    if (deleted) {
      kind.rows.erase({replica.id, replica.disk});
      continue;
    }
    kind.rows.insert_or_assign({replica.id, replica.disk}, replica);
    if (kind.rows.size() <= kMaxNewestReplicas) continue;
    const BlockId floor = LastReplicaIdOf(RowIdOf(kind.rows.begin()->second.id));
    kind.floor = floor;
    kind.rows.erase(kind.rows.begin(), kind.rows.upper_bound({floor, DiskNumber(UINT32_MAX)}));
  }
}

std::optional<std::vector<Replica>> NewestReplicas::OfBlock(BlockId row_id) const {
  const std::lock_guard lock(mutex_);
  const Kind& kind = kinds_[KindOfId(row_id)];
  if (!kind.Covers(row_id)) return std::nullopt;
  std::vector<Replica> replicas;
  auto row = kind.rows.lower_bound({row_id, DiskNumber()});
  for (; row != kind.rows.end() && RowIdOf(row->second.id) == row_id; ++row) {
    replicas.push_back(row->second);
  }
  return replicas;
}

}  // namespace weft::namenode
