#include "namenode/tiering/migration.h"

namespace weft::namenode {

Migration::Migration(std::vector<std::string> tops, TieringPass::Terms terms)
    : tops_(std::move(tops)), pass_(std::make_shared<TieringPass>(terms)) {
  BeginPass();
}

void Migration::BeginPass() {
  earlier_ = tally();
  pass_->Cancel();
  pass_ = std::make_shared<TieringPass>(pass_->terms());
  walk_.emplace(tops_);
}

TieringPass::Tally Migration::tally() const {
  TieringPass::Tally tally = pass_->tally();
  tally.moved_bytes += earlier_.moved_bytes;
  tally.moved_pieces += earlier_.moved_pieces;
  return tally;
}

Result<bool> Migration::Step(const fsck::Errand& errand, Tiering& tiering) {
  if (ended_) return false;
  const TieringPass::Tally pass = pass_->tally();
  if (pass.broken_off) {
    BeginPass();
    return true;
  }
  if (!walk_->ended()) {
    if (tiering.backlog() >= Tiering::kMaxBacklog) return false;
    const auto offer = std::bind_front(&Tiering::Offer, &tiering, pass_);
    RETURN_IF_ERROR(errand.Read([&](View& view) { return walk_->Slice(view, offer); }));
    return true;
  }
  if (pass.pending_blocks > 0) return false;
  ended_ = pass.stuck_blocks == 0 || pass.moved_pieces == 0;
  if (!ended_) BeginPass();
  return !ended_;
}

}  // namespace weft::namenode
