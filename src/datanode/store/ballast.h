#pragma once

#include <string>

#include "common/disk.h"

namespace weft::datanode {

/// A file in a data directory that only takes up room. When another program has filled the file
/// system, dropping it lets the DataNode start, join its NameNode and delete.
class Ballast {
 public:
  static constexpr std::uint64_t kBytes = kMiB;

  Ballast(Disk& disk, const std::string& directory)
      : disk_(disk), directory_(directory), path_(directory + "/ballast") {}

  /// Writes the file if it is missing and there is room to spare. One thread at a time.
  void Restore() const;
  /// Removes the file if the file system has less room than that would free. Thread-safe.
  void DropIfFull() const;

 private:
  Disk& disk_;
  const std::string directory_;
  const std::string path_;
};

}  // namespace weft::datanode
