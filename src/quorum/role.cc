#include "quorum/role.h"

namespace weft::quorum {

Request Context::NewRequest(std::uint64_t voter_id) const {
  Request request = quorum::NewRequest(options.journal_id, options.cluster_id);
  request.set_voter_id(voter_id);
  return request;
}

Request Context::NewPromise(Request::Promise::Kind kind, Epoch epoch,
                            std::uint64_t writer_id) const {
  Request request = NewRequest();
  Request::Promise& promise = *request.mutable_promise();
  promise.set_kind(kind);
  promise.set_epoch(epoch.value());
  promise.set_writer_id(writer_id);
  promise.set_lease_ms(options.lease.count());
  promise.set_name(options.name);
  return request;
}

}  // namespace weft::quorum
