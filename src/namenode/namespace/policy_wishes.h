#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "namenode/namespace/edit.h"

// The files and directories that satisfyStoragePolicy was called for, until their blocks have
// moved.
namespace weft::namenode {

struct PolicyWish {
  InodeId top;
  /// Rises with each call, so that one that comes during the work is not ended with it.
  std::uint64_t number = 0;
};

/// Fails if too many are outstanding.
Result<void> AddPolicyWish(Edit& edit, InodeId top);
/// Does nothing if it has been made again since.
Result<void> EndPolicyWish(Edit& edit, const PolicyWish& wish);

/// Changes whenever one is made.
Result<std::uint64_t> LastPolicyWishNumber(const Rows& rows);
Result<void> ScanPolicyWishes(const Rows& rows,
                              const std::function<void(const PolicyWish&)>& visit);

}  // namespace weft::namenode
