#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "datanode/store/identity.h"
#include "datanode/store/store_settings.h"
#include "datanode/store/volume.h"

namespace weft::datanode {

/// A data directory on its way into service. It ends with a volume or with a failure.
struct Candidate {
  std::shared_ptr<MonitoredDisk> disk;
  std::string storage_type;
  Reserve reserve;

  std::optional<DiskIdentity> identity{};
  std::shared_ptr<File> lock{};
  std::shared_ptr<Volume> volume{};
  std::optional<Error> failure{};
};

/// Reads and locks the directories, side by side. If one is another's, or in use, this fails and
/// none is changed. A directory that is merely broken only gets its failure.
Result<void> ClaimDirectories(std::vector<Candidate>& candidates, NodeIdentity& identity);

/// Formats the claimed directories that are new, and opens them all, side by side.
void OpenDirectories(std::vector<Candidate>& candidates, NodeIdentity& identity,
                     const std::shared_ptr<VolumeCommons>& commons, std::size_t index_bytes);

}  // namespace weft::datanode
