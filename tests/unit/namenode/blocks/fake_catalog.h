#pragma once

#include <map>
#include <mutex>

#include "ec/geometry.h"
#include "namenode/blocks/block_row.h"

namespace weft::namenode::test {

class FakeCatalog final : public BlockCatalog {
 public:
  /// Commits the row, with its id and stamp as issued.
  void Put(const BlockRow& row) {
    const std::lock_guard lock(mutex_);
    rows_[row.id] = row;
    if (ec::IsStriped(row.id)) {
      issued_.last_group = std::max(issued_.last_group, std::optional(row.id));
    } else {
      issued_.last_block = std::max(issued_.last_block, row.id);
    }
    issued_.last_stamp = std::max(issued_.last_stamp, row.stamp);
  }

  void Remove(BlockId id) {
    const std::lock_guard lock(mutex_);
    rows_.erase(id);
  }

  void SetIssued(const IssuedIds& issued) {
    const std::lock_guard lock(mutex_);
    issued_ = issued;
  }

  void SetUnreadable(bool unreadable) {
    const std::lock_guard lock(mutex_);
    unreadable_ = unreadable;
  }

  /// No census gets any further.
  void FailScans() {
    const std::lock_guard lock(mutex_);
    unscannable_ = true;
  }

  Result<std::optional<BlockRow>> FindBlock(BlockId id) const override {
    const std::lock_guard lock(mutex_);
    ++lookups_;
    if (unreadable_) return Fail(Code::kIo, "the namespace is unreadable");
    const auto found = rows_.find(id);
    if (found == rows_.end()) return std::nullopt;
    return found->second;
  }

  Result<std::vector<BlockRow>> ScanBlocks(std::optional<BlockId> after,
                                           std::size_t limit) const override {
    const std::lock_guard lock(mutex_);
    if (unscannable_) return Fail(Code::kIo, "the namespace cannot be scanned");
    std::vector<BlockRow> slice;
    auto row = after ? rows_.upper_bound(*after) : rows_.begin();
    for (; row != rows_.end() && slice.size() < limit; ++row) slice.push_back(row->second);
    rows_scanned_ += slice.size();
    return slice;
  }

  Result<OpenBlocks> ScanOpenBlocks(std::optional<InodeId> /*from*/,
                                    std::size_t /*limit*/) const override {
    const std::lock_guard lock(mutex_);
    OpenBlocks open;
    for (const auto& [id, row] : rows_) {
      if (row.state != BlockState::kComplete) open.rows.push_back(row);
    }
    return open;
  }

  void NoteUse(BlockId id, std::int64_t unix_ms) {
    const std::lock_guard lock(mutex_);
    uses_[id] = unix_ms;
  }

  Result<std::int64_t> LastUseOf(BlockId id) const override {
    const std::lock_guard lock(mutex_);
    return uses_.contains(id) ? uses_.at(id) : 0;
  }

  void SetStoragePolicy(BlockId id, std::uint32_t policy_id) {
    const std::lock_guard lock(mutex_);
    policies_[id] = policy_id;
  }

  Result<std::uint32_t> StoragePolicyOf(BlockId id) const override {
    const std::lock_guard lock(mutex_);
    return policies_.contains(id) ? policies_.at(id) : 0;
  }

  IssuedIds Issued() const override {
    const std::lock_guard lock(mutex_);
    return issued_;
  }

  std::size_t lookups() const {
    const std::lock_guard lock(mutex_);
    return lookups_;
  }

  std::size_t rows_scanned() const {
    const std::lock_guard lock(mutex_);
    return rows_scanned_;
  }

 private:
  mutable std::mutex mutex_;  // Guards all below.
  std::map<BlockId, BlockRow> rows_;
  std::map<BlockId, std::int64_t> uses_;
  std::map<BlockId, std::uint32_t> policies_;
  IssuedIds issued_;
  bool unreadable_ = false;
  bool unscannable_ = false;
  mutable std::size_t lookups_ = 0;
  mutable std::size_t rows_scanned_ = 0;
};

}  // namespace weft::namenode::test
