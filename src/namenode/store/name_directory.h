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

  /// Keeps other NameNodes, and formatting, out while this object lives.
  Result<void> Lock();

  /// True of a half-formatted directory too.
  Result<bool> HoldsData() const;
  /// Fails, saying what to do, unless the directory is formatted.
  Result<proto::NamespaceIdentity> ReadIdentity() const;
  /// Replaces the contents; lock first. Durable on return; a crash leaves it unformatted.
  Result<void> Format(const proto::NamespaceIdentity& identity, const proto::NamespaceEdit& first);

  std::string store_path() const { return path_ + "/namespace"; }
  std::string replicas_path() const { return path_ + "/replicas"; }

 private:
  NameDirectory(Disk& disk, std::string path) : disk_(&disk), path_(std::move(path)) {}

  std::string identity_path() const { return path_ + "/identity"; }

  Disk* disk_;
  std::string path_;
  std::unique_ptr<File> lock_;
};

}  // namespace weft::namenode
