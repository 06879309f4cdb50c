#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/disk.h"
#include "quorum/protocol.h"

namespace weft::journal {

/// One copy of one journal: a directory, and the voter that lives in it. The directory is read and
/// locked at the first request that needs it, and only Format creates it. Thread-safe.
class VoterHost {
 public:
  VoterHost(Disk& disk, std::string directory);
  ~VoterHost();

  /// What the response acknowledges is durable. An unformatted journal answers only Inspect and
  /// Format, and so does a damaged one.
  Result<quorum::Response> Handle(const quorum::Request& request);

 private:
  class Storage;

  Result<bool> HoldsData() const;
  Result<void> Lock();
  Result<void> Format(const std::string& cluster_id);
  Result<void> Load();

  Disk& disk_;
  const std::string directory_;

  std::mutex mutex_;  // Guards all below, and the files.
  std::unique_ptr<File> lock_;
  std::unique_ptr<Storage> storage_;
  std::optional<Error> damage_;  // Kept, or each retry would read the whole log again.
};

}  // namespace weft::journal
