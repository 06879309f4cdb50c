#include "namenode/blocks/repair/setbacks.h"

#include <algorithm>

namespace weft::namenode {
namespace {

constexpr std::size_t kMaxShunnedNodes = 6;

}  // namespace

bool Setbacks::Rest(BlockId id, Urgency urgency, std::span<const std::string> culprits,
                    std::optional<Instant> since) {
  if (setbacks_.size() >= kMaxBlocks && !setbacks_.contains(id)) return false;
  Setback& setback = setbacks_[id];
  if (setback.rests_until) rests_.erase({*setback.rests_until, id});
  Duration rest = kFirstRest;
  for (int doubled = 0; doubled < setback.count && rest < kLongestRest; ++doubled) rest *= 2;
  ++setback.count;
  setback.urgency = urgency;
  for (const std::string& uuid : culprits) {
    std::erase(setback.shunned, uuid);
    if (setback.shunned.size() == kMaxShunnedNodes) setback.shunned.erase(setback.shunned.begin());
    setback.shunned.push_back(uuid);
  }
  setback.rests_until = since ? *since + rest : Instant::max();
  rests_.emplace(*setback.rests_until, id);
  return true;
}

const Setbacks::Setback& Setbacks::Of(BlockId id) const {
  static const Setback kNone;
  const auto found = setbacks_.find(id);
  return found == setbacks_.end() ? kNone : found->second;
}

void Setbacks::Forget(BlockId id) {
  const auto gone = setbacks_.extract(id);
  if (gone && gone.mapped().rests_until) rests_.erase({*gone.mapped().rests_until, id});
}

void Setbacks::ResumeDue(Instant now, RepairQueue& queue) {
  while (!rests_.empty() && rests_.begin()->first <= now) {
    const BlockId id = rests_.begin()->second;
    rests_.erase(rests_.begin());
    Setback& setback = setbacks_.at(id);
    setback.rests_until.reset();
    queue.Add({.urgency = setback.urgency, .id = id});
  }
}

void Setbacks::ResumeAll(RepairQueue& queue) {
  ResumeDue(Instant::max(), queue);
  setbacks_ = {};
}

}  // namespace weft::namenode
