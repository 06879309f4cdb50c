#pragma once

#include <cstdint>

#include "namenode/blocks/block_row.h"
#include "namenode/blocks/storage_policy.h"

namespace weft::namenode {

/// Tells which storage policy a block goes by. Thread-safe.
class BlockPolicies {
 public:
  BlockPolicies(const BlockCatalog& catalog, std::uint32_t default_id)
      : catalog_(catalog), default_id_(default_id) {}

  /// The default for 0. HOT for a group, if the default does not suit it.
  const StoragePolicy& ById(std::uint32_t id, const BlockLayout& layout) const {
    const StoragePolicy& policy = StoragePolicyOr(id, default_id_);
    return layout.policy && !policy.suits_stripes ? *StoragePolicyById(kHotPolicyId) : policy;
  }

  /// It climbs from the block's file to the root, so ask only where there is a choice of types.
  Result<const StoragePolicy*> Find(const BlockRow& row) const {
    ASSIGN_OR_RETURN(const std::uint32_t id, catalog_.StoragePolicyOf(row.id));
    return &ById(id, row.layout);
  }

  /// For repair, which must go on even if the policy cannot be read.
  const StoragePolicy& FindOrDefault(const BlockRow& row) const {
    const Result<const StoragePolicy*> policy = Find(row);
    return policy ? **policy : ById(0, row.layout);
  }

 private:
  const BlockCatalog& catalog_;
  const std::uint32_t default_id_;
};

}  // namespace weft::namenode
