#include "sim/model/oracle.h"

#include <algorithm>
#include <utility>

namespace weft::sim {

Position Oracle::last_committed() const {
  if (history_.edits.empty()) return history_.base;
  return {history_.edits.back().epoch, history_.last()};
}

void Oracle::Own(const Process& writer, Epoch epoch) {
  const Owner owner = {&writer, writer.life()};
  const Owner& first = owners_.try_emplace(epoch, owner).first->second;
  if (first == owner) return;
  world_.Report(Breach::kTwoWriters, "{} and {} both write in epoch {}", first.process->name(),
                writer.name(), epoch);
}

void Oracle::OnSent(const Process& sender, const quorum::Request& request) {
  if (request.has_promise()) {
    const quorum::Request::Promise& promise = request.promise();
    if (promise.kind() == quorum::Request::Promise::BID) {
      bids_[promise.writer_id()] = Epoch(promise.epoch());
    }
    if (promise.kind() == quorum::Request::Promise::RAISE) world_.Count(Feat::kRaisedEpoch);
  }
  if (!request.has_append()) return;
  const quorum::Request::Append& append = request.append();
  if (append.has_membership()) roster_.Propose(append.membership());
  // Older entries are only being copied.
  const Epoch epoch = bids_.at(append.writer_id());
  if (quorum::EndOf(append.batch()).epoch == epoch) Own(sender, epoch);
}

void Oracle::OnElected(const Process& writer, Epoch epoch) {
  world_.Count(Feat::kElection);
  Own(writer, epoch);
  newest_elected_ = std::max(newest_elected_, epoch);
}

Edit Oracle::NewEdit(Epoch epoch, std::uint32_t bytes) {
  const Edit edit = {epoch, static_cast<std::uint32_t>(appended_.size() + 1), bytes};
  appended_.push_back({.edit = edit});
  return edit;
}

// Half of an even number will do: the writer may have taken a step that it has sent to nobody yet.
bool Oracle::WasOnMajority(Position position) const {
  return std::ranges::any_of(roster_.all(), [&](const quorum::Membership& membership) {
    return !Roster::IsMajority(membership, [&](const Roster::Seat& seat) {
      return !roster_.StorageAt(seat).EverSynced(seat.voter_id(), position);
    });
  });
}

void Oracle::OnCommitted(const Process& learner, TxId txid, const Edit& edit) {
  if (txid <= history_.last()) {
    if (history_.at(txid) == edit) return;
    return world_.Report(Breach::kChangedEdit, "{} gets another entry at txid {} than others did",
                         learner.name(), txid);
  }
  if (edit.serial != 0) {
    const Appended& appended = appended_.at(edit.serial - 1);
    if (appended.edit != edit || appended.txid != txid) {
      world_.Report(Breach::kChangedEdit, "{} gets an edit that nobody appended at txid {}",
                    learner.name(), txid);
    }
  }
  if (edit.epoch < last_committed().epoch) {
    world_.Report(Breach::kOutOfOrder, "{} gets an older epoch at txid {}", learner.name(), txid);
  }
  if (!WasOnMajority({edit.epoch, txid})) {
    world_.Report(Breach::kUncommittedEdit, "{} gets txid {}, which no majority has synced",
                  learner.name(), txid);
  }
  world_.Count(Feat::kCommit);
  history_.edits.push_back(edit);
}

void Oracle::OnRead(const Process& writer, Epoch epoch) {
  world_.Count(Feat::kLeaseRead);
  const Epoch newest = std::max(newest_elected_, last_committed().epoch);
  if (epoch >= newest) return;
  world_.Report(Breach::kStaleRead, "{} serves a read in epoch {}, though epoch {} has committed",
                writer.name(), epoch, newest);
}

void Oracle::CheckDisks() {
  std::uint64_t changes = history_.edits.size() + roster_.all().size();
  for (const JournalNode& host : hosts_) changes += host.storage().changes();
  if (std::exchange(checked_changes_, changes) == changes) return;

  roster_.Update();
  const Position last = last_committed();
  const auto lacks_it = [&](const Roster::Seat& seat) {
    return roster_.IsSound(seat) && !roster_.StorageAt(seat).log().Covers(last);
  };
  for (const quorum::Membership& membership : roster_.in_force()) {
    if (!Roster::IsMajority(membership, lacks_it)) continue;
    world_.Report(Breach::kLostEdit, "a majority of membership {}.{} lacks committed txid {}",
                  membership.epoch(), membership.version(), last.txid);
  }
}

void Oracle::CheckLogs(TxId through) {
  for (const Roster::Seat& seat : roster_.settled().seats()) {
    const Storage::Log& log = roster_.StorageAt(seat).log();

    for (TxId txid = log.base.txid.Next(); txid <= through; txid = txid.Next()) {
      if (log.at(txid) == history_.at(txid)) continue;
      world_.Report(Breach::kChangedEdit, "{} holds another entry at txid {}", seat.address(),
                    txid);
    }
  }
}

}  // namespace weft::sim
