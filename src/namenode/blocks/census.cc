#include "namenode/blocks/census.h"

#include <algorithm>
#include <set>

namespace weft::namenode {

Result<bool> Census::Advance(std::size_t rows) {
  ASSIGN_OR_RETURN(const auto slice, catalog_.ScanBlocks(after_, rows));
  for (const BlockRow& row : slice) {
    if (row.state == BlockState::kComplete) {
      ASSIGN_OR_RETURN(const auto holders, holders_.Of(row.id));
      Count(row, holders);
    }
    ++counts_.rows;
    after_ = row.id;
  }
  return slice.size() < rows;
}

void Census::Count(const BlockRow& row, std::span<const ReplicaHolder> holders) {
  const int to_read = PiecesToRead(row);
  const int whole = PiecesWhenWhole(row);
  const int good = CountGoodPieces(row, holders);
  const int offered = CountPieces(row, holders, [](const auto& holder, ReplicaVerdict verdict) {
    return holder.live && WorthReading(verdict);
  });
  bool damaged = false;
  std::set<std::string_view> racks;
  for (const ReplicaHolder& holder : holders) {
    if (!holder.live) continue;
    const ReplicaVerdict verdict = JudgeReplica(row, holder.replica);
    damaged = damaged || ShowsDamage(verdict);
    if (verdict == ReplicaVerdict::kGood) racks.insert(holder.node->rack);
  }

  ++counts_.complete;
  if (offered >= to_read) ++counts_.readable;
  const bool striped = row.layout.policy.has_value();
  BlockHealth& health = striped ? counts_.striped : counts_.replicated;
  if (damaged) ++health.with_corrupt_replicas;
  if (good < to_read) {
    ++health.missing;
    if (whole == 1) ++health.missing_with_one_replica;
  } else if (good < whole) {
    ++health.low_redundancy;
    if (good == to_read) ++health.one_loss_from_missing;
  } else if (std::ssize(racks) < std::min(live_racks_, striped ? whole : std::min(whole, 2))) {
    ++health.on_too_few_racks;
  }
}

}  // namespace weft::namenode
