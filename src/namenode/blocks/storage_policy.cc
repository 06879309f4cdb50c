#include "namenode/blocks/storage_policy.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <string>

namespace weft::namenode {

TypeCounts StoragePolicy::TypesFor(int pieces) const {
  TypeCounts counts{};
  for (const hadoop::StorageType type : types) {
    if (pieces <= 0 || type == hadoop::RAM_DISK) continue;
    ++counts[type];
    --pieces;
  }
  counts[types.back()] += std::max(pieces, 0);
  return counts;
}

std::span<const StoragePolicy> AllStoragePolicies() {
  using enum hadoop::StorageType;
  static const std::vector<StoragePolicy> all{
      {1, "PROVIDED", {PROVIDED, DISK}, {PROVIDED, DISK}, {PROVIDED, DISK}},
      {2, "COLD", {ARCHIVE}, {}, {}, /*suits_stripes=*/true},
      {5, "WARM", {DISK, ARCHIVE}, {DISK, ARCHIVE}, {DISK, ARCHIVE}},
      {kHotPolicyId, "HOT", {DISK}, {}, {ARCHIVE}, /*suits_stripes=*/true},
      {10, "ONE_SSD", {SSD, DISK}, {SSD, DISK}, {SSD, DISK}},
      {12, "ALL_SSD", {SSD}, {DISK}, {DISK}, /*suits_stripes=*/true},
      {14, "ALL_NVDIMM", {NVDIMM}, {DISK}, {DISK}},
      {kLazyPersistPolicyId, "LAZY_PERSIST", {RAM_DISK, DISK}, {DISK}, {DISK}},
  };
  return all;
}

const StoragePolicy* StoragePolicyById(std::uint32_t id) {
  const auto all = AllStoragePolicies();
  const auto found = std::ranges::find(all, id, &StoragePolicy::id);
  return found == all.end() ? nullptr : &*found;
}

const StoragePolicy& StoragePolicyOr(std::uint32_t id, std::uint32_t default_id) {
  const StoragePolicy* policy = StoragePolicyById(id);
  return policy != nullptr ? *policy : *StoragePolicyById(default_id);
}

const StoragePolicy* StoragePolicyNamed(std::string_view name) {
  const auto all = AllStoragePolicies();
  const auto found = std::ranges::find_if(all, [&](const StoragePolicy& policy) {
    return absl::EqualsIgnoreCase(std::string(policy.name), std::string(name));
  });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace weft::namenode
