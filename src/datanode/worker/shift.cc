#include "datanode/worker/shift.h"

#include <tuple>

#include "datanode/store/move_batch.h"

namespace weft::datanode {

Result<void> Shift(const Worker::Parts& parts, const std::string& pool,
                   const proto::ShiftTask& task, const std::stop_token& stop) {
  Result<void> outcome;
  for (int next = 0; next < task.block_ids_size();) {
    ASSIGN_OR_RETURN(const auto batch,
                     parts.store.BeginMove(task.from_disk_id(), task.to_disk_id()));
    // Not the disks' own error, which the checker would take for damage.
    const MoveBatch::Pacer pace = [&](std::size_t /*bytes*/) -> Result<void> {
      parts.right_of_way.Yield();
      if (stop.stop_requested() || !batch->RequireDisks()) return Stopped();
      return {};
    };
    const auto copy = [&](const BlockKey& block) -> Result<void> {
      ASSIGN_OR_RETURN(const auto original, batch->Open(block));
      return original ? batch->Copy(*original, pace) : Result<void>();
    };
    for (; next < task.block_ids_size() && !batch->full(); ++next) {
      const BlockKey block{.pool = pool, .id = BlockId(task.block_ids(next))};
      const Result<void> copied = copy(block);
      if (copied) continue;
      RETURN_IF_ERROR(batch->RequireDisks());
      if (stop.stop_requested()) return Stopped();
      if (outcome) outcome = copied.error().While(fmt::format("blk_{}", block.id));
      if (copied.error().code() == Code::kNoSpace) continue;
      std::ignore = parts.checker.Check({.pool = pool, .id = block.id, .stamp = {}}, pace);
    }
    const auto may_arrive = [&] { return parts.may_arrive(task.to_disk_id()); };
    RETURN_IF_ERROR(batch->FinishWhen(may_arrive, stop));
  }
  return outcome;
}

}  // namespace weft::datanode
