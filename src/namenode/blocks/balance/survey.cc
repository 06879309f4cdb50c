#include "namenode/blocks/balance/survey.h"

#include <algorithm>

#include "namenode/blocks/repair/repairer.h"

namespace weft::namenode {
namespace {

// From when a disk last began or ended a full report. One that hangs never ends it.
constexpr std::chrono::minutes kReportsAwaitedFor{10};

// Its rows say all that it holds.
bool HasReported(const RosterNode& node) {
  return std::ranges::all_of(node.disks, &RosterDisk::reported) && !node.registration->rows_lag();
}

balancer::HostSet SetOfHosts(const google::protobuf::RepeatedPtrField<proto::ChosenHost>& hosts) {
  balancer::HostSet set;
  for (const proto::ChosenHost& host : hosts) {
    set.Add({.host = host.name(), .port = static_cast<std::uint16_t>(host.port())});
  }
  return set;
}

}  // namespace

StoreSurveyor::Choice::Choice(const proto::NodeChoice& choice)
    : only_(SetOfHosts(choice.only())), excepted_(SetOfHosts(choice.excepted())) {}

bool StoreSurveyor::Choice::Has(const RosterNode& node) const {
  const auto is_in = [&hello = node.hello](const balancer::HostSet& set) {
    return set.Has(hello.ip(), hello.host_name(), hello.transfer_port());
  };
  return (only_.empty() || is_in(only_)) && !is_in(excepted_);
}

StoreSurveyor::StoreSurveyor(const BlockParts& parts, const Repairer& repairer,
                             const proto::BalancingTerms& terms)
    : parts_(parts), repairer_(repairer), terms_(terms) {}

StoreSurveyor::NodeAccounts& StoreSurveyor::AccountsOf(const RosterNode& node) {
  NodeAccounts& accounts = accounts_[node.hello.uuid()];
  if (!accounts.traffic) accounts.traffic = std::make_shared<MoveTraffic>(terms_.moves_per_node());
  const PieceWalk::Terms walk{.least_bytes = terms_.least_piece_bytes(),
                              .hot_interval_ms = terms_.hot_interval_ms()};
  for (const RosterDisk& disk : node.disks) {
    if (disk.type == hadoop::RAM_DISK || accounts.stores.contains(disk.type)) continue;
    accounts.stores[disk.type] =
        std::make_shared<StoreAccount>(parts_, disk.type, walk, accounts.traffic);
  }
  return accounts;
}

bool StoreSurveyor::AwaitsReports(const std::vector<NodeRef>& nodes, Instant now) {
  std::size_t unreported = 0;
  for (const NodeRef& node : nodes) {
    if (!Responds(*node, now)) continue;
    unreported += std::ranges::count(node->disks, false, &RosterDisk::reported);
  }
  if (std::exchange(unreported_disks_, unreported) != unreported) {
    reports_awaited_until_ = now + kReportsAwaitedFor;
  }
  return unreported > 0 && now < reports_awaited_until_;
}

StoreSurvey StoreSurveyor::Survey() {
  const Instant now = parts_.clock.Now();
  const std::vector<NodeRef> nodes = parts_.roster.All();
  std::vector<std::shared_ptr<StoreAccount>> surveyed;
  std::vector<balancer::Store> stores;
  bool settled = true;
  bool held_up = AwaitsReports(nodes, now);
  for (const NodeRef& node : nodes) {
    if (!nodes_.Has(*node)) continue;
    // A node that is restarting still counts, or the cluster would look level without it.
    const bool counts =
        node->included && node->InService() && (node->LiveAt(now) || now < node->given_up_at);
    const NodeAccounts& accounts = AccountsOf(*node);
    const bool repairs = repairer_.IsUsing(*node);
    for (const auto& [type, account] : accounts.stores) {
      balancer::Store store = account->Read(node, terms_.by_block_pool(), now);
      if (!counts) continue;
      store.may_give = sources_.Has(*node);
      store.may_take = targets_.Has(*node);
      store.available =
          node->TakesWrites(now) && HasReported(*node) && !repairs && !accounts.traffic->Rests(now);
      settled = settled && !(account->AwaitsHeartbeat() && Responds(*node, now));
      held_up = held_up || repairs;
      stores.push_back(store);
      surveyed.push_back(account);
    }
  }
  const std::size_t most_overfull =
      terms_.has_most_overfull_sources() ? terms_.most_overfull_sources() : SIZE_MAX;
  return {.accounts = std::move(surveyed),
          .stores = stores,
          .levels = balancer::Levels(stores, terms_.threshold_percent(), most_overfull),
          .settled = settled,
          .held_up = held_up};
}

}  // namespace weft::namenode
