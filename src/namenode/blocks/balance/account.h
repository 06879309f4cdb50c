#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "balancer/cluster/levels.h"
#include "namenode/blocks/balance/piece_walk.h"

// What a run of the balancer keeps of each DataNode. For one thread at a time.
namespace weft::namenode {

/// The moves that one DataNode has in hand, as a source or as a target.
class MoveTraffic {
 public:
  explicit MoveTraffic(std::uint32_t most_copies) : most_copies_(most_copies) {}

  /// Whether another may begin: few enough are under way, and the node's bandwidth limit has caught
  /// up with those before. Only this holds a source to its limit, since targets do the copying.
  bool IsOpen(const RosterNode& node, Instant now) const;
  int weight() const { return weight_; }

  void BeginCopy(const RosterNode& node, std::uint64_t bytes, Instant now);
  void EndCopy(std::uint64_t bytes);
  /// Of pieces that have been copied away; negative once they are gone.
  void AwaitDeletions(int count) { awaited_deletions_ += count; }

  /// It then rests, for longer each time.
  void NoteFailure(Instant now);
  void NoteSuccess() { failures_ = 0; }
  bool Rests(Instant now) const { return now < rests_until_; }

 private:
  double OwedBytes(const RosterNode& node, Instant now) const;

  const std::uint32_t most_copies_;
  std::uint32_t copies_ = 0;
  int weight_ = 0;
  int awaited_deletions_ = 0;
  double owed_bytes_ = 0;
  Instant owed_at_;
  int failures_ = 0;
  Instant rests_until_ = Instant::min();
};

/// How full a DataNode's disks of one type will be when the moves under way are done. A heartbeat
/// may show any part of those moves, so it only bounds a figure that is kept by counting them.
class StoreAccount {
 public:
  StoreAccount(const BlockParts& parts, hadoop::StorageType type, PieceWalk::Terms terms,
               std::shared_ptr<MoveTraffic> traffic)
      : type_(type), traffic_(std::move(traffic)), walk_(parts, type, terms) {}

  /// Takes the node's latest heartbeat. Fills in only the type and the sizes.
  balancer::Store Read(NodeRef node, bool by_block_pool, Instant now);

  /// A move will add these bytes; negative if it takes them away.
  void Promise(std::int64_t bytes);
  void Withdraw(std::int64_t bytes);
  /// The node has reported the change. The promise stands until a heartbeat shows it too.
  void Fulfil(std::int64_t bytes);
  /// As of the last Read.
  bool AwaitsHeartbeat() const { return !unshown_.empty(); }

  const NodeRef& node() const { return node_; }
  hadoop::StorageType type() const { return type_; }
  MoveTraffic& traffic() const { return *traffic_; }
  PieceWalk& walk() { return walk_; }

 private:
  struct Unshown {
    std::uint64_t changes = 0;  // See Registration::changes.
    std::int64_t bytes = 0;
  };

  std::int64_t& PromisesLike(std::int64_t bytes) {
    return bytes > 0 ? coming_bytes_ : going_bytes_;
  }

  const hadoop::StorageType type_;
  const std::shared_ptr<MoveTraffic> traffic_;
  PieceWalk walk_;
  NodeRef node_;
  std::int64_t expected_bytes_ = 0;  // Of replicas.
  std::int64_t coming_bytes_ = 0;
  std::int64_t going_bytes_ = 0;  // Negative.
  std::deque<Unshown> unshown_;
  std::uint64_t capacity_bytes_ = 0;
  std::int64_t foreign_bytes_ = 0;  // Neither free nor replicas.
  Instant foreign_stands_until_ = Instant::min();
};

}  // namespace weft::namenode
