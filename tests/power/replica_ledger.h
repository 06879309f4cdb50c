#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "datanode/store/replica_store.h"

namespace weft::test::power {

/// A state in which a replica may be found.
struct Version {
  /// 0 if there is none.
  std::uint64_t stamp = 0;
  std::string bytes{};
  bool is_finalized = false;
  /// Of one being written: how much was synced. Without that, it may be missing.
  std::optional<std::size_t> synced{};

  bool Explains(const Version& found) const;
};

/// Read against its checksums.
Result<Version> ReadVersion(datanode::ReplicaStore& store, std::int64_t id);

struct ReplicaLedger {
  /// Fails if a disk does.
  Result<std::unique_ptr<datanode::ReplicaStore>> OpenStore(const std::string& root) const;
  Result<void> Check(const std::string& root) const;
  Result<void> CheckStore(datanode::ReplicaStore& store) const;

  /// By block id: what was acknowledged, and then what was asked for since.
  std::map<std::int64_t, std::vector<Version>> possible;
  std::size_t disks = 1;
  std::string uuid;
  std::string cluster_id;
  std::uint64_t epoch = 0;
};

}  // namespace weft::test::power
