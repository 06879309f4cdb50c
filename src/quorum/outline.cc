#include "quorum/outline.h"

#include <algorithm>

namespace weft::quorum {

Result<Outline> Outline::From(const Response::State& state) {
  if (state.outline().empty()) return Fail(Code::kProtocol, "the log's outline is missing");
  Outline outline(FromProto(state.outline(0)));
  for (int i = 1; i < state.outline_size(); ++i) {
    const Position mark = FromProto(state.outline(i));
    if (mark.txid <= outline.last().txid || mark.epoch < outline.last().epoch) {
      return Fail(Code::kProtocol, "the log's outline is out of order at txid {}", mark.txid);
    }
    outline.marks_.push_back(mark);
  }
  return outline;
}

void Outline::CopyTo(Response::State& state) const {
  for (const Position& mark : marks_) *state.add_outline() = ToProto(mark);
}

Position Outline::At(TxId txid) const {
  INVARIANT(txid >= base().txid && txid <= last().txid, "txid {} is outside the log", txid);
  return {std::ranges::lower_bound(marks_, txid, {}, &Position::txid)->epoch, txid};
}

bool Outline::Holds(Position position) const {
  return position.txid >= base().txid && position.txid <= last().txid &&
         At(position.txid) == position;
}

TxId Outline::LastInCommon(const Outline& other) const {
  TxId common;
  for (const Position& mine : marks_) {
    const auto after = std::ranges::upper_bound(other.marks_, mine.epoch, {}, &Position::epoch);
    if (after == other.marks_.begin()) continue;
    const Position& theirs = *std::prev(after);
    if (theirs.epoch == mine.epoch) common = std::min(mine.txid, theirs.txid);
  }
  return common;
}

TxId Outline::CommittedThrough(Position committed) const {
  return std::max(base().txid, LastInCommon(Outline(committed)));
}

void Outline::Extend(Epoch epoch) {
  const Position next = {epoch, last().txid.Next()};
  if (marks_.size() > 1 && last().epoch == epoch) marks_.pop_back();
  marks_.push_back(next);
}

void Outline::Overwrite(const Batch& batch) {
  const Position previous = FromProto(batch.previous());
  if (!Holds(previous)) marks_.clear();
  std::erase_if(marks_, [&](const Position& mark) { return mark.txid >= previous.txid; });
  marks_.push_back(previous);
  for (const Entry& entry : batch.entries()) Extend(Epoch(entry.epoch()));
}

void Outline::DropThrough(TxId txid) {
  if (txid <= base().txid) return;
  const Position new_base = At(txid);
  std::erase_if(marks_, [&](const Position& mark) { return mark.txid <= txid; });
  marks_.insert(marks_.begin(), new_base);
}

}  // namespace weft::quorum
