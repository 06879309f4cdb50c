#pragma once

#include <functional>

#include "namenode/ha/roles.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Serves Hadoop's HAServiceProtocol and Weft's own protocol for peers and administrators. It must
/// outlive the servers of both.
class HaProtocols {
 public:
  /// Both must outlive it.
  HaProtocols(Namespace& names, Roles& roles);
  ~HaProtocols() { stopping_ = true; }

  wire::IpcProtocol Hadoop();
  wire::IpcProtocol Weft();

 private:
  Result<void> CheckSuperuser(const wire::IpcCaller& caller) const;
  Result<void> CheckRequest(const proto::HaRequest& request) const;
  Result<void> CheckAdminRequest(const wire::IpcCaller& caller,
                                 const proto::HaRequest& request) const;
  Result<journal::Journal*> WritersJournal(const wire::IpcCaller& caller,
                                           const proto::HaRequest& request) const;
  Result<proto::NamespaceDigest> TakeDigest() const;
  void AddJournalMethods(wire::IpcProtocol& protocol);

  /// Answers with the outcome of `work`, which takes too long for a handler's thread.
  template <typename Response>
  void Defer(ThreadPool& pool, const Result<void>& admitted, const wire::Reply<Response>& reply,
             std::type_identity_t<std::function<Result<Response>()>> work);

  Namespace& names_;
  Roles& roles_;
  std::atomic<bool> stopping_ = false;
  // A transition may wait for a handover, and neither should for a digest.
  ThreadPool transitions_;
  ThreadPool handovers_;
  ThreadPool digests_;
};

}  // namespace weft::namenode
