#include "client/session.h"

namespace weft::client {
namespace {

constexpr std::size_t kWaitingThreads = 7;

}  // namespace

Session::Session(std::shared_ptr<TransferContext> context, FileSettings chosen,
                 std::string cluster_uri, std::vector<Address> namenodes,
                 const NameNodeSettings& failover, std::string user_name,
                 std::string real_user_name)
    : transfer(std::move(context)),
      settings(std::move(chosen)),
      uri(std::move(cluster_uri)),
      user(std::move(user_name)),
      real_user(std::move(real_user_name)),
      home(fmt::format("{}/{}", settings.home_prefix, user)),
      addresses(std::move(namenodes)),
      namenode(transfer->clock, addresses, user, failover, real_user),
      waiters("weft-fetch", kWaitingThreads),
      heartbeats(transfer->settings.socket_timeout),
      lease(namenode, transfer->client_name, settings.lease_renewal_interval) {}

}  // namespace weft::client
