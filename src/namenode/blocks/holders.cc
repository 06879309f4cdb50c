#include "namenode/blocks/holders.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <map>
#include <set>

#include "ec/geometry.h"

namespace weft::namenode {

BlockCrcs AgreedCrcs(std::span<const ReplicaHolder> holders) {
  std::map<int, std::multiset<std::uint32_t>> votes;
  for (const ReplicaHolder& holder : holders) {
    if (holder.replica.crc) votes[ReplicaIndexOf(holder.replica.id)].insert(*holder.replica.crc);
  }
  BlockCrcs agreed;
  for (const auto& [index, crcs] : votes) {
    const std::uint32_t median = *std::next(crcs.begin(), std::ssize(crcs) / 2);
    if (2 * crcs.count(median) > crcs.size()) agreed[index] = median;
  }
  return agreed;
}

Result<std::vector<ReplicaHolder>> Holders::Of(BlockId row_id) const {
  ASSIGN_OR_RETURN(const auto replicas, table_.OfBlock(row_id));
  return Join(replicas);
}

std::vector<ReplicaHolder> Holders::Join(std::span<const Replica> replicas) const {
  const Instant now = clock_.Now();
  std::vector<ReplicaHolder> holders;
  holders.reserve(replicas.size());
  for (const Replica& replica : replicas) {
    NodeRef node = roster_.OwnerOf(replica.disk);
    if (!node) continue;
    const RosterDisk* disk = node->FindDisk(replica.disk);
    const bool live = node->LiveAt(now);
    const bool doomed = node->registration && node->registration->IsDeleting(replica);
    holders.push_back({.replica = replica,
                       .node = std::move(node),
                       .disk = disk,
                       .live = live,
                       .doomed = doomed});
  }
  return holders;
}

Result<BlockReports> Holders::Reports(const BlockRow& row) const {
  ASSIGN_OR_RETURN(auto holders, Of(row.id));
  // A replica is durable before it is reported, so it counts even if its node has since died.
  std::erase_if(holders, [&](const ReplicaHolder& holder) {
    return !WorthReading(JudgeReplica(row, holder.replica));
  });
  const int pieces = CountPieces(row, holders, [](const auto&, auto) { return true; });
  const bool sufficient = pieces >= PiecesToComplete(row, min_replication_);
  return BlockReports{.sufficient = sufficient,
                      .settled = sufficient && !AwaitsTarget(row, holders),
                      .crcs = AgreedCrcs(holders)};
}

Result<bool> Holders::MayHearOfMore(const BlockRow& row) const {
  if (!roster_.ExpectsReports()) return false;
  ASSIGN_OR_RETURN(const auto holders, Of(row.id));
  const auto is_known = [](const auto&, ReplicaVerdict verdict) { return WorthReading(verdict); };
  return CountPieces(row, holders, is_known) < PiecesWhenWhole(row);
}

bool Holders::AwaitsTarget(const BlockRow& row, std::span<const ReplicaHolder> reported) const {
  const std::optional<EcPolicy>& policy = row.layout.policy;
  for (int position = 0; position < std::ssize(row.targets); ++position) {
    const int index = policy ? position : 0;
    if (policy && (index >= policy->width() || BytesAtIndex(row, index) == 0)) continue;
    const NodeRef node = roster_.Find(row.targets[position].node_uuid);
    if (!node || !node->LiveAt(clock_.Now())) continue;
    const bool has_reported = std::ranges::any_of(reported, [&](const ReplicaHolder& holder) {
      return holder.node->hello.uuid() == node->hello.uuid() &&
             ReplicaIndexOf(holder.replica.id) == index;
    });
    if (!has_reported) return true;
  }
  return false;
}

int CountPieces(const BlockRow& row, std::span<const ReplicaHolder> holders,
                absl::FunctionRef<bool(const ReplicaHolder&, ReplicaVerdict)> counts) {
  absl::InlinedVector<std::pair<int, std::string_view>, ec::kMaxWidth> pieces;
  for (const ReplicaHolder& holder : holders) {
    if (!counts(holder, JudgeReplica(row, holder.replica))) continue;
    const std::string_view node = holder.node->hello.uuid();
    const std::pair piece(ReplicaIndexOf(holder.replica.id), row.layout.policy ? "" : node);
    if (std::ranges::find(pieces, piece) == pieces.end()) pieces.push_back(piece);
  }
  return static_cast<int>(pieces.size());
}

int CountOfferedPieces(const BlockRow& row, std::span<const ReplicaHolder> holders) {
  return CountPieces(row, holders, [](const ReplicaHolder& holder, ReplicaVerdict verdict) {
    return holder.live && WorthReading(verdict);
  });
}

int CountGoodPieces(const BlockRow& row, std::span<const ReplicaHolder> holders) {
  return CountPieces(row, holders, [](const ReplicaHolder& holder, ReplicaVerdict verdict) {
    return holder.live && verdict == ReplicaVerdict::kGood;
  });
}

}  // namespace weft::namenode
