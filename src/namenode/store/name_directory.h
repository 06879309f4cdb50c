#pragma once

#include <memory>
#include <string>

#include "common/disk.h"
#include "common/result.h"
#include "weft/config.h"
#include "weft/namespace.pb.h"

namespace weft::namenode {

/// `dfs.namenode.name.dir`, and what the NameNode keeps in it.
class NameDirectory {
 public:
  /// Touches no file. Refuses a list of several directories, whose owner expects several copies.
  static Result<NameDirectory> Find(const Config& config, Disk& disk);
  NameDirectory(Disk& disk, std::string path) : disk_(&disk), path_(std::move(path)) {}

  /// Keeps other NameNodes, and formatting, out while this object lives. Drops an unfinished copy.
  Result<void> Lock();

  /// Whether there is nothing to lose: it is empty, or has only a placeholder or an unfinished
  /// copy. A store whose identity has gone missing is not blank.
  Result<bool> IsBlank() const;
  /// Fails, saying what to do, unless the directory is formatted.
  Result<proto::NamespaceIdentity> ReadIdentity() const;

  // The changes below need the lock, and are durable on return. A crash during one leaves the
  // directory as it was, or blank.

  /// Replaces the contents with a store that has the rows of `first`, to be replaced by a peer's.
  /// The directory is blank until SetIdentity.
  Result<void> MakePlaceholder(const proto::NamespaceEdit& first) const;
  Result<void> SetIdentity(const proto::NamespaceIdentity& identity) const;
  /// Replaces the contents with a new namespace, and removes the old one's images.
  Result<void> Format(const proto::NamespaceIdentity& identity,
                      const proto::NamespaceEdit& first) const;
  /// Replaces the contents with the store at incoming_path(). Neither store may be open.
  Result<void> AdoptIncoming(const proto::NamespaceIdentity& identity) const;

  Disk& disk() const { return *disk_; }
  const std::string& path() const { return path_; }
  std::string store_path() const { return path_ + "/namespace"; }
  std::string replicas_path() const { return path_ + "/replicas"; }
  /// Where a checkpoint is put together before it becomes the store.
  std::string incoming_path() const { return path_ + "/incoming"; }
  /// Holds the checkpoints that are being copied from here.
  std::string outgoing_path() const { return path_ + "/outgoing"; }
  /// Holds what saveNamespace has written.
  std::string images_path() const { return path_ + "/images"; }

 private:
  Result<void> MakeBlank() const;

  std::string identity_path() const { return path_ + "/identity"; }
  std::string blank_mark_path() const { return path_ + "/blank"; }

  Disk* disk_;
  std::string path_;
  std::unique_ptr<File> lock_;
};

}  // namespace weft::namenode
