#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>

#include "ec/policy.h"
#include "namenode/blocks/block_row.h"
#include "namenode/blocks/storage_policy.h"

namespace weft::namenode {

// As wide as the lists of ints nearby: GCC 12 folds their code together, then warns of the sizes.
using TypeList = absl::InlinedVector<hadoop::StorageType, ec::kMaxWidth>;

/// How many more pieces each type is to have than `held` says; negative if it has too many.
TypeCounts TypesLacking(const StoragePolicy& policy, const BlockLayout& layout,
                        const TypeCounts& held);

/// The types of disk that will do for a block's next piece. They are at first those that its policy
/// lacks, then each of the policy's fallbacks in turn, and at last each other durable type.
class WantedTypes {
 public:
  /// `is_new` chooses between the policy's two lists of fallbacks.
  WantedTypes(const StoragePolicy& policy, const BlockLayout& layout, const TypeCounts& held,
              bool is_new);

  /// The best first.
  TypeList current() const;
  int lacking(hadoop::StorageType type) const { return lacking_[type]; }
  void Take(hadoop::StorageType type) { --lacking_[type]; }

  /// The policy's own types and its fallbacks.
  TypeSet named() const;
  /// Goes on to the next choice, if there is one. Only with `anywhere` does it go past the named.
  bool Relax(bool anywhere);

 private:
  const StoragePolicy& policy_;
  TypeCounts lacking_;
  TypeList stand_ins_;
  std::size_t fallbacks_ = 0;  // The first of those.
  std::size_t relaxed_ = 0;
};

}  // namespace weft::namenode
