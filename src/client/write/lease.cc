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
  RetriedCall call(namenode_, {"renewLease", request, response, CallKind::kRepeatable});
  // The last writer to leave does not wait for a NameNode that is away.
  std::optional<Result<void>> renewed;
  while (!renewed && holders_ > 0) renewed = call.Advance();
  // A writer that has lost its lease hears so from its own next call.
  if (renewed && !*renewed) LogWarning("cannot renew the lease: {}", renewed->error().message());
}

}  // namespace weft::client
