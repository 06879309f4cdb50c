#include "namenode/blocks/census.h"

#include <algorithm>
#include <iterator>

#include "ec/geometry.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kUsualReplicasPerBlock = 4;

}  // namespace

Result<bool> Census::Advance(std::size_t blocks) {
  const bool held_over = !rows_.empty();
  if (!held_over && !rows_ended_) RETURN_IF_ERROR(ReadRows(blocks));
  BlockId through = rows_ended_ ? BlockId(INT64_MAX) : LastReplicaIdOf(rows_.back().id);
  const std::size_t limit = kUsualReplicasPerBlock * blocks;
  ASSIGN_OR_RETURN(const auto replicas, table_.OfBlocks(after_, through, limit));
  if (replicas.size() >= limit) through = LastReplicaIdOf(RowIdOf(replicas.back().id));
  RETURN_IF_ERROR(Merge(through, replicas, held_over));
  after_ = through;
  counts_.finished = through == BlockId(INT64_MAX);
  return counts_.finished;
}

Result<void> Census::ReadRows(std::size_t limit) {
  ASSIGN_OR_RETURN(auto rows, catalog_.ScanBlocks(after_, limit));
  rows_ended_ = rows.size() < limit;
  std::ranges::move(rows, std::back_inserter(rows_));
  return {};
}

Result<void> Census::Merge(BlockId through, std::span<const Replica> replicas, bool held_over) {
  while (!replicas.empty() || (!rows_.empty() && rows_.front().id <= through)) {
    BlockId id = replicas.empty() ? through : RowIdOf(replicas.front().id);
    const bool has_row = !rows_.empty() && rows_.front().id <= id;
    if (has_row) id = rows_.front().id;
    const std::span own(replicas.begin(), std::ranges::find_if(replicas, [&](const Replica& each) {
                          return RowIdOf(each.id) != id;
                        }));
    replicas = replicas.subspan(own.size());
    if (!has_row) {
      RETURN_IF_ERROR(CountUnlisted(id, own));
      continue;
    }
    const BlockRow& row = rows_.front();
    if (row.state == BlockState::kComplete) {
      ASSIGN_OR_RETURN(const bool changed, held_over ? HasChanged(row, own) : Result<bool>(false));
      if (!changed) Count(row, holders_.Join(own));
    }
    ++counts_.rows;
    after_ = LastReplicaIdOf(id);  // A slice that fails goes on from here.
    rows_.pop_front();
  }
  return {};
}

Result<bool> Census::HasChanged(const BlockRow& row, std::span<const Replica> replicas) const {
  const auto current = std::ranges::count(replicas, row.stamp, &Replica::stamp);
  if (current >= PiecesWhenWhole(row)) return false;
  ASSIGN_OR_RETURN(const auto now, catalog_.FindBlock(row.id));
  return !now || now->stamp != row.stamp || now->state != row.state;
}

// As suspects, the millions that an upgrade may keep would crowd out all others, at every census.
Result<void> Census::CountUnlisted(BlockId id, std::span<const Replica> replicas) {
  ASSIGN_OR_RETURN(const bool kept, catalog_.IsKeptForRollback(id));
  if (!kept) {
    suspects_.push_back(id);
    return {};
  }
  ASSIGN_OR_RETURN(const auto row, catalog_.FindBlock(id));
  if (row && row->state == BlockState::kComplete) {
    PassOn(*row, assessor_.Assess(*row, holders_.Join(replicas)));
  }
  ++counts_.rows;
  after_ = LastReplicaIdOf(id);
  return {};
}

void Census::Count(const BlockRow& row, std::span<const ReplicaHolder> holders) {
  const Assessment assessment = assessor_.Assess(row, holders);
  BlockHealth& health = row.layout.policy ? counts_.striped : counts_.replicated;
  health.logical_bytes += row.length;
  health.raw_bytes += row.layout.policy ? ec::StoredBytes(*row.layout.policy, row.length)
                                        : row.length * row.layout.replication;
  if (assessment.has_damage) ++health.with_corrupt_replicas;
  if (assessment.missing) {
    ++health.missing;
    if (PiecesWhenWhole(row) == 1) ++health.missing_with_one_replica;
  } else if (assessment.low_redundancy) {
    ++health.low_redundancy;
    if (assessment.readable == PiecesToRead(row)) ++health.one_loss_from_missing;
  } else if (assessment.badly_placed) {
    ++health.on_too_few_racks;
  }
  PassOn(row, assessment);
}

void Census::PassOn(const BlockRow& row, const Assessment& assessment) {
  if (assessment.has_surplus) suspects_.push_back(row.id);
  if (visitor_) visitor_(row, assessment);
}

}  // namespace weft::namenode
