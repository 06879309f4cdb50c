#pragma once

#include <span>

#include "common/address.h"
#include "datanode/server/admin_service.h"
#include "datanode/server/outbox.h"
#include "datanode/server/succession.h"
#include "datanode/transfer/dispatcher.h"
#include "wire/ipc_protocol.h"

namespace weft::datanode {

/// All of it must outlive the protocol's server.
struct ControlledParts {
  const AdminService& admin;
  Dispatcher& dispatcher;
  Succession& succession;
  std::span<const Address> name_nodes;
  /// One for each NameNode.
  std::span<Outbox> outboxes;
  bool owns_process = false;
  const Throttle& move_limit;
};

/// Adds triggerBlockReport, evictWriters, shutdownDatanode and getBalancerBandwidth to
/// ClientDatanodeProtocol.
void ServeControl(const ControlledParts& parts, wire::IpcProtocol& protocol);

}  // namespace weft::datanode
