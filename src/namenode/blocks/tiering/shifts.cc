#include "namenode/blocks/tiering/shifts.h"

#include <algorithm>

#include "namenode/blocks/repair/repairer.h"

namespace weft::namenode {
namespace {

// The pieces of a task share their syncs, and tasks run side by side.
constexpr std::size_t kMaxPiecesPerShift = 64;
constexpr std::uint64_t kMaxBytesPerShift = 16 * kMiB;

}  // namespace

bool Shifts::IsOpen(const std::string& uuid) const {
  const auto weight = weights_.find(uuid);
  return weight == weights_.end() || weight->second < Loads::kWindow;
}

void Shifts::Begin(const BlockRow& row, const ReplicaHolder& piece, const RosterDisk& to) {
  const std::pair disks(piece.disk->number, to.number);
  auto entry = gathering_.find(disks);
  if (entry == gathering_.end()) {
    const Patience patience(parts_.clock.Now() + kTaskPatience, &RosterNode::balance_limit);
    Gathering fresh{
        {.row = row, .runner = piece.node, .patience = patience, .note = {.to = to.number}}};
    fresh.task.mutable_shift()->set_from_disk_id(piece.disk->usage.disk_id());
    fresh.task.mutable_shift()->set_to_disk_id(to.usage.disk_id());
    entry = gathering_.emplace(disks, std::move(fresh)).first;
  }
  Gathering& gathering = entry->second;
  std::vector<Piece>& pieces = gathering.assignment.note.pieces;
  pieces.push_back({.id = piece.replica.id, .bytes = piece.replica.length});
  gathering.task.mutable_shift()->add_block_ids(piece.replica.id.value());
  gathering.bytes += piece.replica.length;
  weights_[piece.node->hello.uuid()] += Loads::WeightOf(piece.replica.length);
  if (pieces.size() >= kMaxPiecesPerShift || gathering.bytes >= kMaxBytesPerShift) {
    Queue(std::move(gathering_.extract(entry).mapped()));
  }
}

void Shifts::Queue(Gathering gathering) {
  senders_.insert(gathering.assignment.runner->registration);
  tasks_.Queue(std::move(gathering.task), std::move(gathering.assignment));
}

void Shifts::Send() {
  for (auto& [disks, gathering] : std::exchange(gathering_, {})) Queue(std::move(gathering));
  for (const auto& registration : std::exchange(senders_, {})) registration->SendTasks();
}

bool Shifts::Step() {
  const Tasks::Ended ended = tasks_.TakeEnded();
  for (const auto& [task, result] : ended) {
    const auto weight = weights_.find(task.runner->hello.uuid());
    for (const Piece& piece : task.note.pieces) weight->second -= Loads::WeightOf(piece.bytes);
    if (weight->second == 0) weights_.erase(weight);
    for (const Piece& piece : task.note.pieces) {
      on_end_(RowIdOf(piece.id), OutcomeOf(piece, task, result));
    }
  }
  return !ended.empty();
}

// The DataNode reports what has moved before it answers, also if the task fails.
Result<std::uint64_t> Shifts::OutcomeOf(const Piece& piece, const Tasks::Assignment& task,
                                        const Result<proto::TaskResult>& result) const {
  ASSIGN_OR_RETURN(const auto holders, parts_.holders.Of(RowIdOf(piece.id)));
  const bool arrived = std::ranges::any_of(holders, [&](const ReplicaHolder& holder) {
    return holder.replica.id == piece.id && holder.replica.disk == task.note.to;
  });
  if (arrived) return piece.bytes;
  std::string cause = result ? result->failure() : result.error().message();
  if (cause.empty()) cause = "it changed meanwhile";
  return Fail(Code::kIo, "moving blk_{} between the disks of {}:{}: {}", piece.id,
              task.runner->hello.ip(), task.runner->hello.transfer_port(), cause);
}

void Shifts::Forget() {
  tasks_.Forget();
  gathering_.clear();
  senders_.clear();
  weights_.clear();
}

}  // namespace weft::namenode
