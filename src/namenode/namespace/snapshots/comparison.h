#pragma once

#include <functional>
#include <vector>

#include "namenode/namespace/inode.h"
#include "namenode/namespace/snapshots/history_keys.h"
#include "namenode/store/rows.h"

// Finding what differs between two states of the namespace.
namespace weft::namenode {

/// The lowest `limit` ids, from `from` on, of the inodes whose past is held for the snapshots of
/// `eras`. Among them is each that the first of those contains, and that changed before the end.
Result<std::vector<InodeId>> InodesChangedIn(const Rows& rows, Eras eras, InodeId from,
                                             std::size_t limit);

/// Whether an inode's bytes or attributes differ. As in Hadoop, its times do not count.
Result<bool> InodeDiffers(const Rows& earlier, const proto::Inode& was, const Rows& later,
                          const proto::Inode& is);

/// A name in a directory that has gained an inode, lost one, or both.
struct ChangedEntry {
  std::string name;
  std::optional<InodeId> was;
  std::optional<InodeId> is;
};

/// In order, from the first name above `after`, until `visit` returns false.
Result<void> ScanChangedEntries(const Rows& earlier, const Rows& later, InodeId directory,
                                std::string after,
                                const std::function<Result<bool>(const ChangedEntry&)>& visit);

}  // namespace weft::namenode
