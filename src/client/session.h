#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/helpers.h"
#include "client/namenode.h"
#include "client/path.h"
#include "client/settings.h"
#include "client/transfer_context.h"
#include "client/write/heartbeats.h"
#include "client/write/lease.h"

namespace weft::client {

/// What a FileSystem, its copies and its streams share. Thread-safe.
class Session {
 public:
  Session(std::shared_ptr<TransferContext> context, FileSettings chosen, std::string cluster_uri,
          std::vector<Address> namenodes, const NameNodeSettings& failover, std::string user_name,
          std::string real_user_name = {});

  Result<std::string> Resolve(std::string_view path) const { return ResolvePath(home, path); }

  /// A request with `path`, resolved, as its `src`.
  template <typename Request>
  Result<Request> RequestFor(std::string_view path) const {
    Request request;
    ASSIGN_OR_RETURN(*request.mutable_src(), Resolve(path));
    return request;
  }

  const std::shared_ptr<TransferContext> transfer;
  const FileSettings settings;
  const std::string uri;
  const std::string user;
  const std::string real_user;  ///< Who acts for `user`; mostly empty.
  const std::string home;
  const std::vector<Address> addresses;
  NameNode namenode;
  /// For work that mostly waits on DataNodes.
  Helpers waiters;
  /// Each has its own thread, so that a stuck NameNode holds up no heartbeat.
  Heartbeats heartbeats;
  Lease lease;
};

}  // namespace weft::client
