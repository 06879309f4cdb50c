#pragma once

#include <mutex>

#include "namenode/blocks/block_row.h"
#include "namenode/store/rows.h"
#include "weft/namespace.pb.h"

namespace weft::namenode {

/// Shows the committed block rows to the block manager.
class Catalog final : public BlockCatalog {
 public:
  explicit Catalog(const Rows& committed) : rows_(committed) {}

  Result<std::optional<BlockRow>> FindBlock(BlockId id) const override;
  Result<std::vector<BlockRow>> ScanBlocks(std::optional<BlockId> after,
                                           std::size_t limit) const override;
  Result<OpenBlocks> ScanOpenBlocks(std::optional<InodeId> from, std::size_t limit) const override;
  Result<std::int64_t> LastUseOf(BlockId id) const override;
  Result<std::uint32_t> StoragePolicyOf(BlockId id) const override;
  IssuedIds Issued() const override;
  Result<bool> IsKeptForRollback(BlockId id) const override;

  /// Call once the rows hold every block that these counters cover.
  void SetIssued(const proto::NamespaceCounters& counters);

 private:
  const Rows& rows_;
  mutable std::mutex mutex_;  // Guards issued_.
  IssuedIds issued_;
};

}  // namespace weft::namenode
