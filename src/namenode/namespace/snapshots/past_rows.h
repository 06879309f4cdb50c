#pragma once

#include "namenode/namespace/snapshots/history_keys.h"
#include "namenode/store/rows.h"
#include "weft/namespace.pb.h"

namespace weft::namenode {

/// The era in which a row of a table with history was written.
Result<Era> EraOfRow(std::string_view key, std::string_view row);

/// The rows as one era left them. What it gives is true, but it is complete only for what a
/// snapshot of that era contains. Tables without history, blocks among them, are as they are now.
class PastRows final : public Rows {
 public:
  /// `present` must outlive it.
  PastRows(const Rows& present, Era era) : present_(present), era_(era) {}

  Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const override;
  Result<void> Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override;

  /// The version of a row that was the first to be put into history after this era.
  Result<std::optional<std::string>> NextKept(std::string_view key) const;

 private:
  const Rows& present_;
  const Era era_;
};

/// The rows as a snapshot's readers meet them: no directory is snapshottable, and a file that was
/// open is closed once its last block of that time has ended.
class SnapshotRows final : public Rows {
 public:
  SnapshotRows(const Rows& present, const proto::Snapshot& snapshot)
      : past_(present, snapshot.id()), freezes_(snapshot.freezes_open_files()) {}

  Result<std::optional<std::string>> Get(std::string_view key, Heat heat) const override;
  Result<void> Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override;

 private:
  Result<std::string> Shown(std::string_view key, std::string_view entry) const;
  Result<void> EndLastBlock(proto::Inode& inode) const;

  const PastRows past_;
  const bool freezes_;
};

}  // namespace weft::namenode
