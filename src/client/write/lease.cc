#include "client/write/lease.h"

#include "common/log.h"
#include "hadoop/client_namenode.pb.h"

namespace weft::client {

Lease::Share::Share(Lease& lease, File file) : lease_(lease), file_(std::move(file)) {
  std::call_once(lease.started_, [&lease] {
    lease.task_.emplace("weft-lease", lease.interval_, [&lease] { lease.Renew(); });
  });
  const std::scoped_lock lock(lease.mutex_);
  if (Share* earlier = std::exchange(lease.latest_[file_], this)) earlier->superseded_ = true;
}

Lease::Share::~Share() {
  const std::scoped_lock lock(lease_.mutex_);
  if (!superseded_) lease_.latest_.erase(file_);
}

bool Lease::IsShared() {
  const std::scoped_lock lock(mutex_);
  return !latest_.empty();
}

void Lease::Renew() {
  if (!IsShared()) return;
  hadoop::RenewLeaseRequest request;
  request.set_client_name(client_name_);
  hadoop::Empty response;
  RetriedCall call(namenode_, {"renewLease", request, response, CallKind::kRepeatable});
  // The last writer to leave does not wait for a NameNode that is away.
  std::optional<Result<void>> renewed;
  while (!renewed && IsShared()) renewed = call.Advance();
  // A writer that has lost its lease hears so from its own next call.
  if (renewed && !*renewed) LogWarning("cannot renew the lease: {}", renewed->error().message());
}

}  // namespace weft::client
