// The part of Roster that follows the hosts files.

#include "common/log.h"
#include "namenode/blocks/admin/node_states.h"
#include "namenode/blocks/roster.h"

namespace weft::namenode {
namespace {

void LogStanding(const RosterNode& node) {
  LogInfo("DataNode {}:{} is now {}", node.hello.ip(), node.hello.transfer_port(),
          node.included ? hadoop::DatanodeInfo::AdminState_Name(node.admin_state)
                        : "refused, since dfs.hosts leaves it out");
}

}  // namespace

void Roster::ApplyRules(std::shared_ptr<const HostRules> rules) {
  std::vector<std::shared_ptr<Registration>> refused;
  std::vector<NodeRef> retired;
  std::unique_lock lock(mutex_);
  if (rules) rules_ = std::move(rules);
  for (const auto& [uuid, current] : nodes_) {
    const HostRule rule = rules_->For(IdentityOf(current->hello));
    const bool was_leaving = current->Decommissioning();
    RosterNode node = *current;
    if (ApplyRule(node, rule, clock_)) LogStanding(node);
    // Taking a switched-off leaver from the lists is how operators retire it.
    const bool retires = was_leaving && !node.registration && (node.InService() || !node.included);
    if (!node.included && node.registration) {
      refused.push_back(node.registration);
      ForgetStream(node);
    }
    Publish(std::move(node));
    if (retires) retired.push_back(current);
  }
  for (const NodeRef& node : retired) Remove(*node);
  lock.unlock();
  for (const auto& registration : refused) registration->End();
  for (const NodeRef& node : retired) Store(node->hello.uuid());
}

std::shared_ptr<const HostRules> Roster::rules() const {
  const std::lock_guard lock(mutex_);
  return rules_;
}

std::vector<NodeRef> Roster::OutOfService() const {
  const std::lock_guard lock(mutex_);
  std::vector<NodeRef> nodes;
  nodes.reserve(out_of_service_.size());
  for (const std::string& uuid : out_of_service_) nodes.push_back(nodes_.at(uuid));
  return nodes;
}

bool Roster::AnyOutOfService() const {
  const std::lock_guard lock(mutex_);
  return !out_of_service_.empty();
}

void Roster::Release(const RosterNode& judged) {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(judged.hello.uuid());
  if (found == nodes_.end() || found->second->revision != judged.revision) return;
  RosterNode node = *found->second;
  MarkReleased(node);
  LogStanding(node);
  Publish(std::move(node));
}

void Roster::NoteWriter(std::span<const BlockTarget> targets) {
  const std::lock_guard lock(mutex_);
  for (const BlockTarget& target : targets) {
    if (!out_of_service_.contains(target.node_uuid)) continue;
    RosterNode node = *nodes_.at(target.node_uuid);
    WithdrawRelease(node);
    Publish(std::move(node));
  }
}

}  // namespace weft::namenode
