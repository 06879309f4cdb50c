#include "client/write/lease.h"

#include "common/log.h"
#include "hadoop/client_namenode.pb.h"

namespace weft::client {

std::shared_ptr<void> Lease::Hold() {
  std::call_once(started_, [this] { task_.emplace("weft-lease", interval_, [this] { Renew(); }); });
  ++holders_;
  return {nullptr, [this](void* /*nothing*/) { --holders_; }};
}

void Lease::Renew() {
  if (holders_ == 0) return;
  hadoop::RenewLeaseRequest request;
  request.set_client_name(client_name_);
  hadoop::Empty response;
  // A writer that has lost its lease hears so from its own next call.
  const Result<void> renewed =
      namenode_.CallWithin(Duration::zero(), "renewLease", request, response, Repeat::kSafe);
  if (!renewed) LogWarning("cannot renew the lease: {}", renewed.error().message());
}

}  // namespace weft::client
