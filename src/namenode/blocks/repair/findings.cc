#include "namenode/blocks/repair/findings.h"

#include "common/log.h"

namespace weft::namenode {

TaskDone Outcomes::Expect(Ticket ticket) {
  return [this, ticket](Result<proto::TaskResult> outcome) {
    {
      const std::lock_guard lock(mutex_);
      arrived_.emplace_back(ticket, std::move(outcome));
    }
    wake_();
  };
}

std::vector<std::pair<Outcomes::Ticket, Result<proto::TaskResult>>> Outcomes::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(arrived_, {});
}

Result<void> Findings::Note(const BlockRow& row, const proto::TaskResult& result) {
  if (row.layout.policy) NoteComputed(row, result);
  for (const proto::PiecePlace& place : result.damaged()) {
    const NodeRef node = parts_.roster.Find(place.uuid());
    const RosterDisk* disk = node ? node->FindDisk(place.disk_id()) : nullptr;
    if (disk == nullptr) continue;
    const BlockId id =
        row.layout.policy ? ec::InternalBlockId(row.id, static_cast<int>(place.index())) : row.id;
    LogWarning("a task reports blk_{} as corrupt on DataNode {}:{}", id, node->hello.ip(),
               node->hello.transfer_port());
    // The fault may lie in the network or with the runner, and only the holder tells all NameNodes.
    RETURN_IF_ERROR(parts_.table->Accuse(disk->number, id, row.stamp));
  }
  return {};
}

void Findings::NoteReported(const BlockRow& row, BlockCrcs crcs) {
  Learn(row, std::move(crcs), /*recomputed=*/false);
}

void Findings::NoteComputed(const BlockRow& row, const proto::TaskResult& result) {
  BlockCrcs news;
  for (const auto& [number, crc] : result.crcs()) {
    const int index = static_cast<int>(number);
    if (index >= row.layout.policy->width()) continue;
    if (const auto recorded = row.crcs.find(index); recorded != row.crcs.end()) {
      if (recorded->second == crc || index < row.layout.policy->data_units) continue;
      LogWarning("the parity that was written at index {} of blk_{} does not match its data", index,
                 row.id);
    }
    news[index] = crc;
  }
  Learn(row, std::move(news), /*recomputed=*/true);
}

void Findings::Learn(const BlockRow& row, BlockCrcs crcs, bool recomputed) {
  if (crcs.empty()) return;
  learnt_.push_back({.id = row.id,
                     .stamp = row.stamp,
                     .length = row.length,
                     .crcs = std::move(crcs),
                     .recomputed = recomputed});
}

}  // namespace weft::namenode
