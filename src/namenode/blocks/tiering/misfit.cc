#include "namenode/blocks/tiering/misfit.h"

#include <algorithm>

#include "namenode/blocks/repair/assessor.h"

namespace weft::namenode {

Misfit::Misfit(const BlockRow& row, std::span<const ReplicaHolder> holders,
               const StoragePolicy& policy, Instant now)
    : policy_(policy) {
  TypeCounts held{};
  for (const ReplicaHolder& holder : holders) {
    if (PresenceOf(row, holder, now) >= Presence::kLeaving) continue;
    counted_.push_back(&holder);
    ++held[holder.disk->type];
  }
  lacking_ = TypesLacking(policy, row.layout, held);
}

std::vector<const ReplicaHolder*> Misfit::pieces() const {
  std::vector<const ReplicaHolder*> pieces;
  if (wanted().empty()) return pieces;
  std::ranges::copy_if(counted_, std::back_inserter(pieces),
                       [&](const ReplicaHolder* each) { return lacking_[each->disk->type] < 0; });
  return pieces;
}

TypeList Misfit::wanted() const {
  TypeList types;
  std::ranges::copy_if(policy_.types, std::back_inserter(types),
                       [&](hadoop::StorageType type) { return lacking_[type] > 0; });
  return types;
}

void Misfit::Settle(const ReplicaHolder& piece, hadoop::StorageType type) {
  std::erase(counted_, &piece);
  ++lacking_[piece.disk->type];
  --lacking_[type];
}

}  // namespace weft::namenode
