#include "client/read/local/local_nodes.h"

#include <vector>

#include "common/own_address.h"
#include "wire/domain_socket.h"

namespace weft::client {
namespace {

/// A deleted replica takes up its disk until the last descriptor of it is closed.
constexpr Duration kSweepPeriod = std::chrono::seconds(1);
constexpr std::size_t kMaxJudgedAddresses = 16384;

}  // namespace

bool IsOnThisHost(const hadoop::DatanodeInfo& node) {
  struct Verdicts {
    std::mutex mutex;
    std::map<std::string, bool> by_ip;
  };
  // Never destroyed: threads may read while the process exits.
  static auto* const verdicts = new Verdicts;
  const std::scoped_lock lock(verdicts->mutex);
  if (verdicts->by_ip.size() >= kMaxJudgedAddresses) verdicts->by_ip.clear();
  const auto [entry, is_new] = verdicts->by_ip.try_emplace(node.id().ip_addr());
  if (is_new) entry->second = IsOwnAddress(entry->first);
  return entry->second;
}

std::shared_ptr<LocalReplica> LocalNodes::Borrow(const hadoop::DatanodeInfo& node,
                                                 const hadoop::ExtendedBlock& block,
                                                 const hadoop::Token& token) {
  if (!context_.settings.local.short_circuit || block.num_bytes() < kMinBorrowedBytes) {
    return nullptr;
  }
  const Key key{node.id().xfer_port(), block.block_id(), block.generation_stamp()};
  std::shared_ptr<LocalReplica> replica = FindCached(key);
  if (replica && replica->current()) return replica;
  replica = NodeOf(node).Borrow(context_.HeaderFor(block, token).base_header());
  if (replica) Cache(key, replica);
  return replica;
}

std::optional<wire::Socket> LocalNodes::ConnectForData(const hadoop::DatanodeInfo& node) {
  if (!context_.settings.local.data_traffic) return std::nullopt;
  return NodeOf(node).Connect();
}

LocalNode& LocalNodes::NodeOf(const hadoop::DatanodeInfo& node) {
  const auto port = static_cast<std::uint16_t>(node.id().xfer_port());
  const std::string path = wire::SocketPathOf(context_.settings.local.socket_path, port);
  const std::scoped_lock lock(mutex_);
  if (!sweeper_) sweeper_.emplace("weft-local", kSweepPeriod, [this] { Sweep(); });
  return nodes_.try_emplace(port, context_, path).first->second;
}

std::shared_ptr<LocalReplica> LocalNodes::FindCached(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  cached_.splice(cached_.end(), cached_, found->second);
  cached_.back().expiry = context_.clock.Now() + context_.settings.local.cache_expiry;
  return cached_.back().replica;
}

void LocalNodes::Cache(const Key& key, std::shared_ptr<LocalReplica> replica) {
  const LocalReadSettings& settings = context_.settings.local;
  const std::scoped_lock lock(mutex_);
  Evict(key);
  by_key_[key] = cached_.insert(
      cached_.end(), {key, std::move(replica), context_.clock.Now() + settings.cache_expiry});
  if (cached_.size() > settings.max_cached_replicas) Evict(cached_.front().key);
}

void LocalNodes::Evict(const Key& key) {
  if (const auto entry = by_key_.extract(key)) cached_.erase(entry.mapped());
}

void LocalNodes::Sweep() {
  std::vector<LocalNode*> nodes;
  {
    const Instant now = context_.clock.Now();
    const std::scoped_lock lock(mutex_);
    for (auto next = cached_.begin(); next != cached_.end();) {
      const Cached& entry = *next++;
      if (entry.expiry <= now || !entry.replica->current()) Evict(entry.key);
    }
    for (auto& [port, node] : nodes_) nodes.push_back(&node);
  }
  for (LocalNode* node : nodes) node->ReleaseSlots();
}

}  // namespace weft::client
