#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/operations.h"
#include "namenode/store/keys.h"

namespace weft::namenode::ops {
namespace {

Result<void> RecordCrcsOfGroup(const LearntCrcs& learnt, Edit& edit) {
  ASSIGN_OR_RETURN(const auto stored, edit.rows().Find<proto::StoredBlock>(BlockKey(learnt.id)));
  if (!stored) return {};
  ASSIGN_OR_RETURN(BlockRow row, ToBlockRow(edit.rows(), learnt.id, *stored));
  if (!row.layout.policy || row.state != BlockState::kComplete || row.stamp != learnt.stamp ||
      row.length != learnt.length) {
    return {};
  }
  const BlockCrcs before = row.crcs;
  for (const auto& [index, crc] : learnt.crcs) {
    const bool replaces = learnt.recomputed && index >= row.layout.policy->data_units;
    if (replaces || !before.contains(index)) row.crcs[index] = crc;
  }
  if (row.crcs != before) PutBlock(edit, InodeId(stored->file_id()), row);
  return {};
}

}  // namespace

Result<void> RecordCrcs(std::span<const LearntCrcs> learnt, Edit& edit) {
  for (const LearntCrcs& group : learnt) RETURN_IF_ERROR(RecordCrcsOfGroup(group, edit));
  return {};
}

}  // namespace weft::namenode::ops
