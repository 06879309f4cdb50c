#include "namenode/blocks/admin/node_admin.h"

#include <algorithm>

#include "common/log.h"
#include "common/pace.h"
#include "namenode/blocks/admin/host_rules.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kNodeAdminTick{100};

}  // namespace

NodeAdmin::NodeAdmin(BlockParts& parts, Upkeep& upkeep)
    : parts_(parts),
      upkeep_(upkeep),
      worker_("node-admin", kNodeAdminTick, [this] { WorkAndRest(); }) {}

NodeAdmin::~NodeAdmin() { stopping_ = true; }

Result<void> NodeAdmin::Refresh(const Config& config) {
  const std::lock_guard lock(refreshing_);
  ASSIGN_OR_RETURN(HostRules rules, HostRules::Load(config));
  RETURN_IF_ERROR(parts_.racks->Reload(config));
  parts_.roster.ApplyRules(std::make_shared<HostRules>(std::move(rules)));
  worker_.Wake();
  return {};
}

bool NodeAdmin::CatchUp() {
  bool worked = false;
  while (!stopping_ && Step([] {})) worked = true;
  return worked;
}

void NodeAdmin::WorkAndRest() {
  Pace pace;
  while (!stopping_ && Step([&pace] { pace.Rest(); })) {
  }
}

bool NodeAdmin::Step(const std::function<void()>& rest) {
  const std::lock_guard lock(stepping_);
  std::vector<NodeRef> nodes = parts_.roster.OutOfService();
  const auto has_expired = [now = parts_.clock.UnixMillis()](const NodeRef& node) {
    return node->InMaintenance() && node->maintenance_end_unix_ms <= now;
  };
  if (std::ranges::any_of(nodes, has_expired)) {
    parts_.roster.ApplyRules(nullptr);
    return true;
  }

  std::erase_if(nodes, [](const NodeRef& node) { return node->Released() || !node->included; });
  // A follower's catalog may lag, and it does not know which copies the active is deleting.
  if (!parts_.leading || parts_.safe_mode.on()) nodes.clear();
  std::erase_if(departures_, [&](const auto& entry) {
    return !std::ranges::binary_search(
        nodes, entry.first, {},
        [](const NodeRef& node) -> const std::string& { return node->hello.uuid(); });
  });
  bool worked = false;
  for (const NodeRef& node : nodes) {
    if (stopping_ || !StepDeparture(node)) continue;
    worked = true;
    rest();
  }
  PublishLeaving();
  return worked;
}

void NodeAdmin::PublishLeaving() {
  LeavingNodes leaving;
  for (const auto& [uuid, departure] : departures_) {
    if (const auto& left = departure.left()) leaving.emplace(uuid, *left);
  }
  const std::lock_guard lock(publishing_);
  leaving_.swap(leaving);
}

LeavingNodes NodeAdmin::Leaving() const {
  const std::lock_guard lock(publishing_);
  return leaving_;
}

bool NodeAdmin::StepDeparture(const NodeRef& node) {
  const std::string& uuid = node->hello.uuid();
  if (const auto known = departures_.find(uuid);
      known != departures_.end() && known->second.node().revision != node->revision) {
    departures_.erase(known);
  }
  Departure& departure = departures_.try_emplace(uuid, parts_, upkeep_, node).first->second;
  const Result<Departure::Progress> progress = departure.Step();
  if (!progress && progress.error().message() != last_failure_) {
    last_failure_ = progress.error().message();
    LogWarning("the walk over a leaving DataNode's blocks will try again: {}", last_failure_);
  }
  if (!progress || *progress == Departure::Progress::kWaiting) return false;
  if (*progress == Departure::Progress::kSafe) {
    parts_.roster.Release(departure.node());
    departures_.erase(uuid);
  }
  return true;
}

}  // namespace weft::namenode
