#include "namenode/blocks/balance/moves.h"

#include <algorithm>

#include "common/log.h"
#include "namenode/blocks/repair/repairer.h"
#include "namenode/blocks/repair/task_parts.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kStrandedCheckPeriod{500};
constexpr std::chrono::seconds kMoveWarningPeriod{1};

const ReplicaHolder* HolderOn(const RosterNode& node, BlockId piece,
                              std::span<const ReplicaHolder> holders) {
  const auto found = std::ranges::find_if(holders, [&](const ReplicaHolder& holder) {
    return holder.replica.id == piece && holder.node->hello.uuid() == node.hello.uuid();
  });
  return found == holders.end() ? nullptr : &*found;
}

}  // namespace

std::optional<Spots> SpotsBeside(const BlockRow& row, std::span<const ReplicaHolder> holders,
                                 const ReplicaHolder& piece, const ReplicaHolder* copy,
                                 Instant now) {
  Spots spots;
  for (const ReplicaHolder& holder : holders) {
    if (JudgeReplica(row, holder.replica) == ReplicaVerdict::kEmpty) continue;
    const bool moves = &holder == &piece || &holder == copy;
    if (!IsCertain(row, holder, now)) {
      if (moves || (holder.live && holder.node->InService())) return std::nullopt;
    } else if (!moves) {
      spots.push_back(SpotOf(*holder.node));
    }
  }
  const int distinct = CountPieces(row, holders, [&](const ReplicaHolder& holder, auto) {
    return &holder != copy && IsCertain(row, holder, now);
  });
  if (distinct < PiecesWhenWhole(row) || distinct != std::ssize(spots) + 1) return std::nullopt;
  return spots;
}

const ReplicaHolder* MoveRegister::Review(BlockId row_id, const std::optional<BlockRow>& row,
                                          std::span<const ReplicaHolder> holders) {
  const auto owner = owners_.find(row_id);
  return owner == owners_.end() ? nullptr : owner->second->Review(row_id, row, holders);
}

void Moves::Begin(BlockRow row, std::span<const ReplicaHolder> holders, const ReplicaHolder& piece,
                  Route route) {
  const Instant now = parts_.clock.Now();
  Move move{.piece = piece.replica.id,
            .stamp = row.stamp,
            .bytes = piece.replica.length,
            .route = std::move(route),
            .source = piece.node};
  move.target = move.route.to->node();
  move.route.from->Promise(-static_cast<std::int64_t>(move.bytes));
  move.route.from->traffic().BeginCopy(*move.source, move.bytes, now);
  move.route.to->Promise(static_cast<std::int64_t>(move.bytes));
  move.route.to->traffic().BeginCopy(*move.target, move.bytes, now);
  totals_.moving_bytes += move.bytes;
  row.targets = {{.node_uuid = move.target->hello.uuid(), .disk_id = move.route.disk_id}};
  parts_.held_room.Hold(row, move.bytes);

  proto::Task task;
  proto::RestoreTask& restore = *task.mutable_restore();
  restore.set_balances(true);
  *restore.mutable_block() = FactsOf(row, holders);
  *restore.add_sources() = PlaceOf(piece);
  *restore.add_targets() = PlaceOf(*move.target, move.route.disk_id, ReplicaIndexOf(move.piece));
  senders_.insert(move.target->registration);
  move.copying = &copies_.Queue(
      std::move(task), {.row = std::move(row),
                        .runner = move.target,
                        .patience = Patience(now + kTaskPatience, &RosterNode::balance_limit)});
  all_.owners_.emplace(RowIdOf(move.piece), this);
  moves_.emplace(RowIdOf(move.piece), std::move(move));
}

void Moves::Send() {
  for (const auto& registration : std::exchange(senders_, {})) registration->SendTasks();
}

bool Moves::Step() {
  const Copies::Ended ended = copies_.TakeEnded();
  for (const auto& [copy, outcome] : ended) Land(copy.row, outcome);
  GiveUpStranded();
  return !ended.empty();
}

void Moves::Land(const BlockRow& row, const Result<proto::TaskResult>& outcome) {
  const auto entry = moves_.find(row.id);
  Move& move = entry->second;
  const auto bytes = static_cast<std::int64_t>(move.bytes);
  move.copying = nullptr;
  move.route.from->traffic().EndCopy(move.bytes);
  move.route.from->traffic().AwaitDeletions(1);
  move.route.to->traffic().EndCopy(move.bytes);
  if (!repairer_.IsWorkingOn(row.id)) parts_.held_room.Release(row.id);
  parts_.reclaimer.Suspect({&row.id, 1});
  if (outcome && outcome->failure().empty()) {
    move.route.to->Fulfil(bytes);
    move.deletion_due = parts_.clock.Now() + kDeletionPatience;
    return;
  }
  if (outcome) {
    if (const auto noted = findings_.Note(row, *outcome); !noted) {
      LogWarning("what a move of blk_{} found is lost: {}", move.piece, noted.error().message());
    }
  }
  if (outcome || outcome.error().code() != Code::kNotFound) Blame(move, outcome);
  move.route.to->Withdraw(bytes);
  End(entry, /*moved=*/false);
}

void Moves::Blame(Move& move, const Result<proto::TaskResult>& outcome) {
  const Instant now = parts_.clock.Now();
  // A damaged piece says nothing of the others on its node.
  if (!outcome || outcome->damaged().empty()) {
    const bool by_source =
        outcome && std::ranges::count(outcome->unreachable(), move.source->hello.uuid(),
                                      &proto::PiecePlace::uuid) > 0;
    (by_source ? move.route.from : move.route.to)->traffic().NoteFailure(now);
  }
  move.failed = true;
  ++totals_.failed_moves;
  totals_.last_failure = fmt::format("moving blk_{} from {}:{} to {}:{}: {}", move.piece,
                                     move.source->hello.ip(), move.source->hello.transfer_port(),
                                     move.target->hello.ip(), move.target->hello.transfer_port(),
                                     outcome ? outcome->failure() : outcome.error().message());
  if (now < next_warning_) return;
  next_warning_ = now + kMoveWarningPeriod;
  LogWarning("a move has failed, in {}", totals_.last_failure);
}

const ReplicaHolder* Moves::Review(BlockId row_id, const std::optional<BlockRow>& row,
                                   std::span<const ReplicaHolder> holders) {
  const auto entry = moves_.find(row_id);
  if (entry == moves_.end()) return nullptr;
  const Move& move = entry->second;
  if (!row || row->state != BlockState::kComplete || row->stamp != move.stamp) {
    GiveUp(entry);
    return nullptr;
  }
  const ReplicaHolder* piece = HolderOn(*move.source, move.piece, holders);
  const ReplicaHolder* copy = HolderOn(*move.target, move.piece, holders);
  if (copy != nullptr && (piece == nullptr || piece->doomed)) {
    // The copy is reported before its task is answered, so the source may go first.
    if (piece == nullptr && move.copying == nullptr) End(entry, /*moved=*/true);
    return nullptr;
  }
  if (piece != nullptr && (copy != nullptr || move.copying != nullptr)) {
    const auto others = SpotsBeside(*row, holders, *piece, copy, parts_.clock.Now());
    const RosterNode& target = copy != nullptr ? *copy->node : *move.target;
    if (others && balancer::KeepsTolerance(row->layout.policy.has_value(), *others,
                                           SpotOf(*piece->node), SpotOf(target))) {
      return copy != nullptr ? piece : nullptr;
    }
  }
  GiveUp(entry);
  return nullptr;
}

void Moves::GiveUpStranded() {
  const Instant now = parts_.clock.Now();
  if (now < next_stranded_check_) return;
  next_stranded_check_ = now + kStrandedCheckPeriod;
  const auto stays = [now](const StoreAccount& account, const RosterNode& was) {
    return account.node()->registration == was.registration && account.node()->TakesWrites(now);
  };
  for (auto next = moves_.begin(); next != moves_.end();) {
    const auto entry = next++;
    const auto& [row_id, move] = *entry;
    const bool goes_on = move.copying != nullptr
                             ? stays(*move.route.to, *move.target) && !repairer_.IsWorkingOn(row_id)
                             : now < move.deletion_due;
    if (!goes_on || !stays(*move.route.from, *move.source)) GiveUp(entry);
  }
}

void Moves::GiveUp(ByBlock::iterator entry) {
  if (entry->second.copying == nullptr) return End(entry, /*moved=*/false);
  entry->second.copying->Cancel(Fail(Code::kNotFound, "the move is no longer wanted"));
}

void Moves::End(ByBlock::iterator entry, bool moved) {
  const Move& move = entry->second;
  const auto bytes = static_cast<std::int64_t>(move.bytes);
  move.route.from->traffic().AwaitDeletions(-1);
  totals_.moving_bytes -= move.bytes;
  if (moved) {
    move.route.from->Fulfil(-bytes);
    move.route.from->traffic().NoteSuccess();
    move.route.to->traffic().NoteSuccess();
    totals_.moved_bytes += move.bytes;
    ++totals_.moved_pieces;
  } else {
    move.route.from->Withdraw(-bytes);
  }
  const BlockId row_id = entry->first;
  Result<std::uint64_t> outcome = move.bytes;
  if (!moved) {
    outcome = move.failed ? Error(Code::kIo, totals_.last_failure)
                          : Fail(Code::kIo, "moving blk_{}: it or its DataNodes changed meanwhile",
                                 move.piece);
  }
  all_.owners_.erase(row_id);
  moves_.erase(entry);
  if (on_end_) on_end_(row_id, outcome);
}

void Moves::CancelCopies() {
  for (auto entry = moves_.begin(); entry != moves_.end(); ++entry) {
    if (entry->second.copying != nullptr) GiveUp(entry);
  }
}

void Moves::Forget() {
  for (const auto& [row_id, move] : moves_) {
    parts_.held_room.Release(row_id);
    all_.owners_.erase(row_id);
  }
  moves_.clear();
  copies_.Forget();
  totals_.moving_bytes = 0;
}

}  // namespace weft::namenode
