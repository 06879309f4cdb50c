#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "hadoop/hdfs.pb.h"

// Hadoop's storage policies, and the types of disk that each gives a block.
namespace weft::namenode {

inline constexpr std::uint32_t kHotPolicyId = 7;
inline constexpr std::uint32_t kLazyPersistPolicyId = 15;

/// How many replicas or internal blocks there are on each type, indexed by hadoop::StorageType.
using TypeCounts = std::array<int, hadoop::StorageType_ARRAYSIZE>;
using TypeSet = std::bitset<hadoop::StorageType_ARRAYSIZE>;

struct StoragePolicy {
  std::uint32_t id = 0;
  std::string_view name;
  /// One for each replica; the last stands for all further ones.
  std::vector<hadoop::StorageType> types;
  /// In order, what stands in for a type without room: in a new block, and in a repaired one.
  std::vector<hadoop::StorageType> creation_fallbacks;
  std::vector<hadoop::StorageType> replication_fallbacks;
  /// A striped file with any other policy counts as having none.
  bool suits_stripes = false;

  /// Where a block's replicas or internal blocks belong. Never on RAM_DISK, which is not durable.
  TypeCounts TypesFor(int pieces) const;
};

/// By rising id.
std::span<const StoragePolicy> AllStoragePolicies();
/// Null for 0, which stands for none, and for an unknown id.
const StoragePolicy* StoragePolicyById(std::uint32_t id);
/// `default_id` stands in for those; it must be known.
const StoragePolicy& StoragePolicyOr(std::uint32_t id, std::uint32_t default_id);
/// In any case. Null if there is none.
const StoragePolicy* StoragePolicyNamed(std::string_view name);

}  // namespace weft::namenode
