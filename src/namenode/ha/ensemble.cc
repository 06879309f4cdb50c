#include "namenode/ha/ensemble.h"

#include "common/site.h"
#include "journal/location.h"

namespace weft::namenode {
namespace {

Result<void> CheckSharedJournal(const Config& config, const Nameservice& nameservice) {
  const std::size_t count = nameservice.name_nodes.size();
  if (count > kMaxNameNodes) {
    return Fail(Code::kUnsupported, "dfs.ha.namenodes.{} names {} NameNodes; the most is {}",
                nameservice.name, count, kMaxNameNodes);
  }
  ASSIGN_OR_RETURN(const journal::Location location, journal::Location::From(config));
  if (location.embedded()) {
    return Fail(Code::kInvalidArgument,
                "dfs.ha.namenodes.{} names {} NameNodes, which must share a journal: set "
                "dfs.namenode.shared.edits.dir to qjournal://HOST:PORT;HOST:PORT;HOST:PORT/ID",
                nameservice.name, count);
  }
  return {};
}

Result<std::vector<Address>> ListenAddresses(const Config& config, const Address& for_clients) {
  const auto bound = [&](Address address, std::string_view key) {
    address.host = config.GetString(journal::NameNodeKey(config, key), address.host);
    return address;
  };
  std::vector<Address> addresses = {bound(for_clients, "dfs.namenode.rpc-bind-host")};
  const std::string key = journal::NameNodeKey(config, "dfs.namenode.servicerpc-address");
  if (config.Find(key)) {
    ASSIGN_OR_RETURN(const Address for_services, ListenAddress(config, key, kNameNodePort));
    if (for_services != for_clients) {
      addresses.push_back(bound(for_services, "dfs.namenode.servicerpc-bind-host"));
    }
  }
  return addresses;
}

}  // namespace

Result<Ensemble> Ensemble::Load(const Config& config) {
  ASSIGN_OR_RETURN(Nameservice nameservice, LocalNameservice(config));
  if (nameservice.name_nodes.size() > 1) RETURN_IF_ERROR(CheckSharedJournal(config, nameservice));
  ASSIGN_OR_RETURN(const std::size_t index, ThisNameNode(config, nameservice));

  Ensemble ensemble;
  ensemble.name = nameservice.name_nodes[index].id;
  ASSIGN_OR_RETURN(ensemble.listen_addresses,
                   ListenAddresses(config, nameservice.name_nodes[index].address));
  ensemble.peers = std::move(nameservice.name_nodes);
  ensemble.peers.erase(ensemble.peers.begin() + static_cast<std::ptrdiff_t>(index));
  if (ensemble.peers.empty()) return ensemble;

  const auto flag = [&](std::string_view key, bool fallback) {
    return config.GetBool(journal::NameNodeKey(config, key), fallback);
  };
  ASSIGN_OR_RETURN(ensemble.automatic_failover, flag("dfs.ha.automatic-failover.enabled", true));
  ASSIGN_OR_RETURN(ensemble.starts_as_observer, flag("dfs.namenode.observer.enabled", false));
  ASSIGN_OR_RETURN(ensemble.retained_edits,
                   config.GetInt("dfs.namenode.num.extra.edits.retained", 1'000'000));
  return ensemble;
}

journal::Stance Ensemble::StanceAtRest(bool observing) const {
  if (observing) return journal::Stance::kObserver;
  return automatic_failover ? journal::Stance::kCandidate : journal::Stance::kFollower;
}

}  // namespace weft::namenode
