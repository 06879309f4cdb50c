#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>

#include "common/result.h"
#include "datanode/store/replica.h"
#include "hadoop/hdfs.pb.h"

namespace weft::datanode {

enum class AccessMode : std::uint8_t { kRead, kWrite };

/// What a caller asks to do, and the proof that it brings.
struct Access {
  const std::string& caller_ip;
  const hadoop::ExtendedBlock& block;
  const hadoop::Token& token;
  AccessMode mode;
};

/// Every request for a block passes here, from either port. The block pool is checked; the token is
/// not. Thread-safe.
class Gate {
 public:
  /// A NameNode has accepted this DataNode into `pool`.
  void AddPool(const std::string& pool);

  /// Until a NameNode has answered, stored replicas can be read, and a write waits briefly.
  Result<void> Admit(const Access& access) const;

 private:
  mutable std::mutex mutex_;  // Guards pools_.
  mutable std::condition_variable pool_added_;
  std::set<std::string> pools_;
};

ReplicaName NameOf(const hadoop::ExtendedBlock& block);

}  // namespace weft::datanode
