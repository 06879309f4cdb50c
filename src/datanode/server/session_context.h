#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "common/clock.h"
#include "datanode/server/deleter.h"
#include "datanode/store/disk_threads.h"
#include "datanode/store/replica_store.h"
#include "datanode/worker/throttle.h"

namespace weft::proto {
class DataNodeCondition;
}

namespace weft::datanode {

/// How clients reach this DataNode.
struct Endpoints {
  std::string host_name;
  /// Empty if it listens on every interface.
  std::string ip;
  std::uint16_t transfer_port = 0;
  std::uint16_t ipc_port = 0;
  std::uint16_t http_port = 0;
};

/// What the reports to all NameNodes share.
struct SessionContext {
  ReplicaStore& store;
  Deleter& deleter;
  /// For what reports read from the disks.
  DiskThreads& listers;
  const Clock& clock;
  Endpoints endpoints;
  Duration heartbeat_interval{};
  /// Once it is true, wake the outboxes.
  std::function<bool()> stopping = [] { return false; };
  std::function<std::size_t()> active_transfers;
  /// The lowest, in bytes a second; zero if there is none.
  std::function<std::uint64_t()> repair_limit = [] { return 0; };
  /// On the balancer's moves. A NameNode may change it.
  Throttle* move_limit = nullptr;
  /// Never waits. May be empty.
  std::function<void(proto::DataNodeCondition&)> describe{};
};

}  // namespace weft::datanode
