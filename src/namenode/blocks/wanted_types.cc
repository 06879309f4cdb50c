#include "namenode/blocks/wanted_types.h"

#include <algorithm>

namespace weft::namenode {

TypeCounts TypesLacking(const StoragePolicy& policy, const BlockLayout& layout,
                        const TypeCounts& held) {
  TypeCounts lacking = policy.TypesFor(layout.policy ? layout.policy->width() : layout.replication);
  std::ranges::transform(lacking, held, lacking.begin(), std::minus());
  return lacking;
}

WantedTypes::WantedTypes(const StoragePolicy& policy, const BlockLayout& layout,
                         const TypeCounts& held, bool is_new)
    : policy_(policy), lacking_(TypesLacking(policy, layout, held)) {
  const auto& fallbacks = is_new ? policy.creation_fallbacks : policy.replication_fallbacks;
  stand_ins_.assign(fallbacks.begin(), fallbacks.end());
  fallbacks_ = stand_ins_.size();
  // Fast disks are the scarcest, and come last.
  for (const auto type : {hadoop::DISK, hadoop::ARCHIVE, hadoop::SSD, hadoop::NVDIMM}) {
    if (std::ranges::count(stand_ins_, type) == 0) stand_ins_.push_back(type);
  }
}

TypeList WantedTypes::current() const {
  if (relaxed_ > 0) return {stand_ins_[relaxed_ - 1]};
  TypeList types;
  for (const hadoop::StorageType type : policy_.types) {
    if (lacking_[type] > 0) types.push_back(type);
  }
  if (types.empty()) types.push_back(policy_.types.back());
  return types;
}

TypeSet WantedTypes::named() const {
  TypeSet types;
  for (const hadoop::StorageType type : policy_.types) types.set(type);
  for (std::size_t i = 0; i < fallbacks_; ++i) types.set(stand_ins_[i]);
  return types;
}

bool WantedTypes::Relax(bool anywhere) {
  if (relaxed_ >= (anywhere ? stand_ins_.size() : fallbacks_)) return false;
  ++relaxed_;
  return true;
}

}  // namespace weft::namenode
