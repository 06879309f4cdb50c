#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "client/read/local/local_node.h"
#include "common/thread_pool.h"

namespace weft::client {

/// Whether the DataNode runs on this host. Thread-safe, and quick after the first time.
bool IsOnThisHost(const hadoop::DatanodeInfo& node);

/// The domain sockets of this host's DataNodes, and the replicas lately borrowed through them.
/// Thread-safe.
class LocalNodes {
 public:
  /// Weft packs smaller replicas, and one request gives their bytes sooner than their files.
  static constexpr std::uint64_t kMinBorrowedBytes = 256 * kKiB;

  explicit LocalNodes(TransferContext& context) : context_(context) {}

  /// For the two below, `node` is on this host. Null if the replica is to be read another way.
  std::shared_ptr<LocalReplica> Borrow(const hadoop::DatanodeInfo& node,
                                       const hadoop::ExtendedBlock& block,
                                       const hadoop::Token& token);
  /// A connection for block data, if the settings send that over the socket and it works.
  std::optional<wire::Socket> ConnectForData(const hadoop::DatanodeInfo& node);

 private:
  /// The node's port, the block's id and its stamp, which changes with its content.
  using Key = std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>;

  struct Cached {
    Key key;
    std::shared_ptr<LocalReplica> replica;
    Instant expiry;
  };

  LocalNode& NodeOf(const hadoop::DatanodeInfo& node);
  std::shared_ptr<LocalReplica> FindCached(const Key& key);
  void Cache(const Key& key, std::shared_ptr<LocalReplica> replica);
  void Evict(const Key& key);
  void Sweep();

  TransferContext& context_;
  std::mutex mutex_;                          // Guards all below.
  std::map<std::uint32_t, LocalNode> nodes_;  // By data port.
  std::list<Cached> cached_;                  // The last used is last.
  std::map<Key, std::list<Cached>::iterator> by_key_;
  std::optional<PeriodicTask> sweeper_;  // From the first use on.
};

}  // namespace weft::client
