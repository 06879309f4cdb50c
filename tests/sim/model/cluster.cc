#include "sim/model/cluster.h"

#include <algorithm>

#include "quorum/format.h"

namespace weft::sim {
namespace {

constexpr const char* kJournalId = "journal";
constexpr const char* kClusterId = "cluster";
constexpr int kMaxDrift = 40;  // In thousandths.
constexpr Duration kRecoveryLimit = 15s;

std::vector<std::string> AddressesOf(const quorum::Membership& membership) {
  std::vector<std::string> addresses;
  for (const Roster::Seat& seat : membership.seats()) addresses.push_back(seat.address());
  return addresses;
}

}  // namespace

Cluster::Cluster(World& world, const Shape& shape)
    : world_(world),
      shape_(shape),
      base_(world.OneIn(4) ? Position{Epoch(3), TxId(20)} : Position()),
      network_(world, hosts_),
      oracle_(world, hosts_, base_),
      pace_(world.OneOf<Duration>({100ms, 300ms, 700ms})),
      flush_odds_(world.OneOf({0, 2, 6})),
      large_edit_odds_(world.OneIn(200) ? 6 : 0) {
  Format();
  for (std::size_t index = 0; index < shape.name_nodes; ++index) {
    quorum::Options options = {.addresses = AddressesOf(roster().settled()),
                               .journal_id = kJournalId,
                               .cluster_id = kClusterId,
                               .name = fmt::format("n{}", index),
                               .lease = shape.embedded ? 0ms : quorum::kDefaultLease,
                               .retained_bytes = world.OneOf<std::size_t>({0, 200, 8 * kMiB})};
    if (large_edit_odds_ == 0) options.max_uncommitted_bytes = 1000;
    name_nodes_.emplace_back(world, network_, oracle_, index, std::move(options));
  }
  world.AfterEachStep([this] {
    oracle_.CheckDisks();
    for (NameNode& node : name_nodes_) node.Read();
  });
  const auto launch = [&](Process& process) {
    Drift(process);
    process.Start();
  };
  std::ranges::for_each(hosts_, launch);
  std::ranges::for_each(name_nodes_, launch);
  Work();
}

void Cluster::Format() {
  quorum::FormatOptions options = {
      .journal_id = kJournalId, .cluster_id = kClusterId, .base = base_, .seed = world_.Draw()};
  for (std::size_t host = 0; host < shape_.voters + shape_.spares; ++host) {
    hosts_.emplace_back(world_, AddressOf(host));
    if (host < shape_.voters) options.addresses.push_back(AddressOf(host));
  }
  const Result<std::vector<quorum::Request>> requests = quorum::FormatRequests(options);
  INVARIANT(requests, "cannot format: {}", requests.error().message());
  for (std::size_t host = 0; host < shape_.voters; ++host) hosts_[host].Format((*requests)[host]);
  roster().Propose(hosts_.front().storage().record().membership());
}

NameNode* Cluster::Writer() {
  NameNode& newest = *std::ranges::max_element(name_nodes_, {}, &NameNode::epoch);
  return newest.is_writer() ? &newest : nullptr;
}

NameNode* Cluster::Active() {
  NameNode* writer = Writer();
  return writer != nullptr && writer->running() && writer->HoldsLease() ? writer : nullptr;
}

void Cluster::Drift(Process& process) {
  const int most = world_.Planted(Plant::kDriftPastMargin) ? 5 * kMaxDrift : kMaxDrift;
  process.SetRate(Process::kTrueRate + world_.OneOf({-most, 0, most}));
}

void Cluster::Isolate(const NameNode& node, Network::Way way, Duration span) {
  for (std::size_t host = 0; host < hosts_.size(); ++host) {
    network_.Block(node.index(), host, way, span);
  }
}

void Cluster::Work() {
  for (NameNode& node : name_nodes_) {
    if (!node.running()) continue;
    if (node.is_writer()) Write(node);
    Checkpoint(node);
  }
  world_.After(world_.Spread(pace_), [this] { Work(); });
}

void Cluster::Write(NameNode& writer) {
  for (int edits = world_.OneOf({1, 1, 2, 4}); edits > 0; --edits) {
    writer.Append(world_.OneIn(large_edit_odds_) ? quorum::kFullBatchBytes : sizeof(Edit::serial));
  }
}

void Cluster::Checkpoint(NameNode& node) {
  if (node.needs_checkpoint()) {
    for (const NameNode& peer : name_nodes_) {
      if (peer.running() && peer.stored() > node.stored() && !world_.OneIn(3)) {
        return node.InstallCheckpoint(peer.stored());
      }
    }
  }
  if (!world_.OneIn(flush_odds_)) return;
  node.Flush();
  if (!node.is_writer()) return;
  const NameNode& laggard = *std::ranges::min_element(name_nodes_, {}, &NameNode::flushed);
  node.Purge((shape_.purges_past_laggards ? node : laggard).flushed().txid);
}

void Cluster::Heal() {
  world_.Trace("all faults end");
  network_.Heal();
  for (JournalNode& host : hosts_) {
    host.OnNextSync({});
    host.StallUntil({});
    host.storage().SetFull(false);
    host.Resume();
    host.Start();
  }
  for (NameNode& node : name_nodes_) {
    node.StallUntil({});
    node.Resume();
    node.Start();
  }
}

// The operator's part: a NameNode whose setting names nobody who knows the members gets a new one.
void Cluster::Readdress() {
  const quorum::Membership& members = roster().settled();
  for (NameNode& node : name_nodes_) {
    std::vector<std::string>& addresses = node.options().addresses;
    const auto leads_on = [&](const Roster::Seat& seat) {
      return roster().IsSound(seat) && roster().Stores(seat, members) &&
             std::ranges::count(addresses, seat.address()) > 0;
    };
    if (std::ranges::any_of(members.seats(), leads_on)) continue;
    addresses = AddressesOf(members);
    node.Crash();
    node.Start();
  }
}

// What is still missing from a recovery that goes beyond txid `known`, if anything.
std::string_view Cluster::Shortfall(TxId known) {
  const NameNode* active = Active();
  if (active == nullptr) return "nobody holds the lease";
  if (active->stored().txid <= known) return "the writer commits nothing";
  for (const NameNode& node : name_nodes_) {
    if (node.stored().txid <= known) return "a NameNode lags";
    if (node.changes_members()) return "a member change has no outcome";
  }

  for (const Roster::Seat& seat : roster().settled().seats()) {
    const Storage& storage = roster().StorageAt(seat);
    if (!roster().IsSound(seat) || storage.record().has_cut()) return "a seat has no sound voter";
    if (!roster().Stores(seat, roster().settled())) return "the membership is unsettled";
    if (!storage.log().Covers(active->stored())) return "a voter lags";
  }
  return active->IsContent() ? "" : "the writer still reports a fault";
}

void Cluster::ExpectRecovery() {
  const TxId known = oracle_.last_committed().txid;
  const Duration deadline = world_.now() + kRecoveryLimit;
  while (!world_.RunUntil(3s, [&] { return Shortfall(known).empty(); })) {
    if (world_.now() >= deadline) {
      world_.Report(Breach::kNoRecovery, "{} s after the last fault, {}", kRecoveryLimit / 1s,
                    Shortfall(known));
    }
    if (world_.violation()) return;
    Readdress();
  }
  oracle_.CheckLogs(Active()->stored().txid);
}

}  // namespace weft::sim
