#include "namenode/blocks/roster.h"

#include <algorithm>
#include <set>

#include "common/log.h"
#include "namenode/blocks/admin/node_states.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::minutes kReportStandstill{1};

proto::FromNameNode WelcomeTo(const ClusterIdentity& identity) {
  proto::FromNameNode message;
  proto::Welcome& welcome = *message.mutable_welcome();
  welcome.set_protocol_version(proto::DATA_NODE_PROTOCOL_CURRENT);
  welcome.set_cluster_id(identity.cluster_id);
  welcome.set_block_pool_id(identity.pool_id);
  welcome.set_epoch(identity.epoch.value());
  return message;
}

Result<void> CheckMembership(const proto::Hello& hello,
                             const std::optional<ClusterIdentity>& identity) {
  if (!identity) return Fail(Code::kRetryLater, "the NameNode does not know its cluster yet");
  if (hello.cluster_id().empty() || hello.cluster_id() == identity->cluster_id) return {};
  return Fail(Code::kInvalidArgument,
              "DataNode {} belongs to cluster {}, but this NameNode serves cluster {}",
              hello.uuid(), hello.cluster_id(), identity->cluster_id);
}

}  // namespace

Roster::Roster(ReplicaTable& table, const Clock& clock, const BlockSettings& settings)
    : table_(table), clock_(clock), settings_(settings), rules_(std::make_shared<HostRules>()) {}

void Roster::ForgetStream(RosterNode& node) {
  node.registration = nullptr;
  node.live_until.reset();
  for (RosterDisk& disk : node.disks) disk.reported = disk.caught_up = false;
  ++node.revision;
}

Result<void> Roster::Load() {
  ASSIGN_OR_RETURN(const auto known_nodes, table_.Nodes());
  ASSIGN_OR_RETURN(const auto disks_with_rows, table_.Disks());
  const std::lock_guard lock(mutex_);
  for (const proto::KnownDataNode& known : known_nodes) {
    RosterNode node{.hello = known.hello(), .rack = known.rack(), .contact_at = clock_.Now()};
    ApplyRule(node, rules_->For(IdentityOf(node.hello)), clock_);
    for (const auto& [disk_id, number] : known.disk_numbers()) {
      node.disks.push_back({.number = DiskNumber(number)});
      node.disks.back().usage.set_disk_id(disk_id);
      last_disk_ = std::max(last_disk_, DiskNumber(number));
    }
    Publish(std::move(node));
  }
  for (const DiskNumber disk : disks_with_rows) {
    if (!owners_.contains(disk)) retired_.push_back(disk);
    last_disk_ = std::max(last_disk_, disk);
  }
  return {};
}

void Roster::Assume(const ClusterIdentity& identity) {
  const std::lock_guard lock(mutex_);
  identity_ = identity;
  for (const auto& [uuid, current] : nodes_) {
    if (current->registration) {
      current->registration->SetEpoch(identity.epoch);
      if (identity.epoch != Epoch()) current->registration->AnnouncePromotion();
    }
    RosterNode node = *current;
    WithdrawRelease(node);
    for (RosterDisk& disk : node.disks) disk.reported = false;
    Publish(std::move(node));
  }
  activated_.notify_all();
}

void Roster::EndRegistrations() {
  std::vector<std::shared_ptr<Registration>> ended;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [uuid, current] : nodes_) {
      if (!current->registration) continue;
      ended.push_back(current->registration);
      RosterNode node = *current;
      ForgetStream(node);
      Publish(std::move(node));
    }
  }
  for (const auto& registration : ended) registration->End();
}

std::optional<ClusterIdentity> Roster::AwaitIdentity(Duration limit) const {
  std::unique_lock lock(mutex_);
  activated_.wait_for(lock, limit, [this] { return identity_.has_value(); });
  return identity_;
}

std::string Roster::pool_id() const {
  const std::lock_guard lock(mutex_);
  return identity_ ? identity_->pool_id : "";
}

Result<std::shared_ptr<Registration>> Roster::Register(const proto::Hello& hello,
                                                       const std::string& rack,
                                                       const std::shared_ptr<DataNodeLink>& link) {
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(CheckMembership(hello, identity_));
  const HostRule rule = rules_->For(IdentityOf(hello));
  if (!rule.included) {
    return Fail(Code::kPermissionDenied, "DataNode {}:{} ({}) is not in the NameNode's dfs.hosts",
                hello.ip(), hello.transfer_port(), hello.host_name());
  }
  std::vector<NodeRef> replaced;
  for (const auto& [uuid, node] : nodes_) {
    if (uuid == hello.uuid() ||
        (node->hello.ip() == hello.ip() && node->hello.transfer_port() == hello.transfer_port())) {
      replaced.push_back(node);
    }
  }
  if (replaced.empty() && nodes_.size() >= kMaxDataNodes) {
    return Fail(Code::kUnsupported, "the NameNode knows {} DataNodes, its limit", kMaxDataNodes);
  }

  RosterNode node;
  for (const NodeRef& old : replaced) {
    racks_by_ip_.erase(old->hello.ip());
    if (old->hello.uuid() == hello.uuid()) {
      node = *old;
    } else {
      Remove(*old);
    }
  }
  ForgetStream(node);
  auto registration = std::make_shared<Registration>(link);
  registration->SetEpoch(identity_->epoch);
  node.hello = hello;
  node.rack = rack;
  node.registration = registration;
  node.contact_at = clock_.Now();
  ApplyRule(node, rule, clock_);
  WithdrawRelease(node);  // It may bring blocks that its rows lack.
  reports_stall_at_ = clock_.Now() + kReportStandstill;
  Publish(std::move(node));
  link->Send(WelcomeTo(*identity_));  // Under the lock, so that no promotion overtakes it.
  lock.unlock();

  for (const NodeRef& old : replaced) {
    if (old->registration) old->registration->End();
    if (old->hello.uuid() == hello.uuid()) continue;
    LogWarning("DataNode {} takes the place of {} at {}:{}", hello.uuid(), old->hello.uuid(),
               hello.ip(), hello.transfer_port());
    Store(old->hello.uuid());
  }
  Store(hello.uuid());
  return registration;
}

void Roster::Heartbeat(const std::string& uuid, const Registration& by,
                       const proto::Heartbeat& beat) {
  std::unique_lock lock(mutex_);
  std::optional<RosterNode> node = CopyIfCurrent(uuid, by);
  if (!node) return;
  const NodeRef old = nodes_.at(uuid);
  bool disks_changed = std::cmp_not_equal(beat.disks_size(), old->disks.size());
  node->disks.clear();
  node->types.reset();
  for (const proto::DiskUsage& usage : beat.disks()) {
    const RosterDisk* known = old->FindDisk(usage.disk_id());
    if (known == nullptr) {
      last_disk_ = last_disk_.Next();
      disks_changed = true;
    }
    RosterDisk& disk =
        node->disks.emplace_back(known != nullptr ? *known : RosterDisk{.number = last_disk_});
    disk.usage = usage;
    disk.usage.clear_newest();
    hadoop::StorageType_Parse(usage.storage_type(), &disk.type);
    if (disk.type != hadoop::RAM_DISK) node->types.set(disk.type);
  }
  node->stopping = beat.stopping();
  node->active_transfers = beat.active_transfers();
  node->repair_limit = beat.repair_limit();
  node->balance_limit = beat.balance_limit();
  node->changes_in_usage = by.changes();
  node->condition = beat.condition();
  node->contact_at = clock_.Now();
  node->stale_from = node->contact_at + settings_.stale_interval;
  node->live_until = std::max(node->stale_from, node->contact_at + settings_.dead_interval);
  if (disks_changed) ++node->revision;
  node->heartbeat_unix_ms = clock_.UnixMillis();
  RetireDisks(*old, *node);
  Publish(*std::move(node));
  lock.unlock();
  if (disks_changed) Store(uuid);
}

void Roster::NoteReport(const std::string& uuid, const Registration& by, DiskNumber disk,
                        std::optional<Epoch> finished_in) {
  const std::lock_guard lock(mutex_);
  std::optional<RosterNode> node = CopyIfCurrent(uuid, by);
  if (!node) return;
  for (RosterDisk& each : node->disks) {
    if (each.number != disk) continue;
    each.reported = by.epoch() != Epoch() && finished_in == by.epoch();
    if (finished_in) each.caught_up = true;
  }
  ++node->revision;
  if (finished_in) node->report_unix_ms = clock_.UnixMillis();
  Publish(*std::move(node));
}

void Roster::Unregister(const std::string& uuid, const Registration& by) {
  const std::lock_guard lock(mutex_);
  std::optional<RosterNode> node = CopyIfCurrent(uuid, by);
  if (!node) return;
  ForgetStream(*node);
  Publish(*std::move(node));
}

void Roster::NoteSlice() {
  const std::lock_guard lock(mutex_);
  reports_stall_at_ = clock_.Now() + kReportStandstill;
}

bool Roster::ExpectsReports() const {
  const std::lock_guard lock(mutex_);
  return clock_.Now() < reports_stall_at_ &&
         std::ranges::any_of(
             nodes_,
             [](const auto& entry) {
               const RosterNode& node = *entry.second;
               return node.registration && !std::ranges::all_of(node.disks, &RosterDisk::caught_up);
             });
}

NodeRef Roster::Find(const std::string& uuid) const {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(uuid);
  return found == nodes_.end() ? nullptr : found->second;
}

NodeRef Roster::OwnerOf(DiskNumber disk) const {
  const std::lock_guard lock(mutex_);
  const auto found = owners_.find(disk);
  return found == owners_.end() ? nullptr : found->second;
}

std::optional<std::string> Roster::RackAt(const std::string& ip) const {
  const std::lock_guard lock(mutex_);
  const auto found = racks_by_ip_.find(ip);
  if (found == racks_by_ip_.end()) return std::nullopt;
  return found->second;
}

std::vector<NodeRef> Roster::All() const {
  const std::lock_guard lock(mutex_);
  std::vector<NodeRef> all;
  all.reserve(nodes_.size());
  for (const auto& [uuid, node] : nodes_) all.push_back(node);
  return all;
}

TopologyCounts Roster::CountLive() const {
  const Instant now = clock_.Now();
  int live = 0;
  std::set<std::string> racks;
  for (const NodeRef& node : All()) {
    if (!node->LiveAt(now)) continue;
    ++live;
    if (node->InService()) racks.insert(node->rack);
  }
  return {.data_nodes = live, .racks = static_cast<int>(racks.size())};
}

std::vector<DiskNumber> Roster::TakeRetiredDisks() {
  const std::lock_guard lock(mutex_);
  return std::exchange(retired_, {});
}

Instant Roster::RetiredDiskSeenAt() const {
  const std::lock_guard lock(mutex_);
  return retired_disk_seen_at_;
}

std::optional<RosterNode> Roster::CopyIfCurrent(const std::string& uuid,
                                                const Registration& by) const {
  const auto found = nodes_.find(uuid);
  if (found == nodes_.end() || found->second->registration.get() != &by) return std::nullopt;
  return *found->second;
}

void Roster::Publish(RosterNode node) {
  node.given_up_at = GivenUpAt(node, settings_.dead_interval, clock_);
  if (node.InService()) {
    out_of_service_.erase(node.hello.uuid());
  } else {
    out_of_service_.insert(node.hello.uuid());
  }
  const auto published = std::make_shared<const RosterNode>(std::move(node));
  for (const RosterDisk& disk : published->disks) owners_[disk.number] = published;
  racks_by_ip_[published->hello.ip()] = published->rack;
  nodes_[published->hello.uuid()] = published;
}

void Roster::Remove(const RosterNode& node) {
  RetireDisks(node, {});
  racks_by_ip_.erase(node.hello.ip());
  out_of_service_.erase(node.hello.uuid());
  nodes_.erase(node.hello.uuid());
}

void Roster::RetireDisks(const RosterNode& old, const RosterNode& successor) {
  for (const RosterDisk& disk : old.disks) {
    if (successor.FindDisk(disk.number) != nullptr) continue;
    owners_.erase(disk.number);
    retired_.push_back(disk.number);
    retired_disk_seen_at_ = std::max(retired_disk_seen_at_, old.contact_at);
  }
}

void Roster::Store(const std::string& uuid) {
  const std::lock_guard lock(storing_);
  const NodeRef node = Find(uuid);
  proto::KnownDataNode known;
  if (node) {
    *known.mutable_hello() = node->hello;
    known.set_rack(node->rack);
    for (const RosterDisk& disk : node->disks) {
      (*known.mutable_disk_numbers())[disk.usage.disk_id()] = disk.number.value();
    }
  }
  // The row only shortens the next start-up, so the node serves without it.
  if (const auto stored = node ? table_.PutNode(known) : table_.RemoveNode(uuid); !stored) {
    LogWarning("cannot record DataNode {}: {}", uuid, stored.error().message());
  }
}

}  // namespace weft::namenode
