#pragma once

#include <functional>

#include "common/clock.h"
#include "namenode/namespace/users.h"
#include "namenode/store/name_directory.h"
#include "namenode/store/store.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// What a NameNode's checkpoints are made from. All of it must outlive the IpcServer.
struct CheckpointSource {
  const Config& config;
  const NameDirectory& directory;
  Store& store;
  Users& users;
  const Clock& clock;
  /// Fails, saying why, while the store is a placeholder. Called on any thread.
  std::function<Result<proto::NamespaceIdentity>()> identity;
};

/// The protocol by which peers and administrators copy a checkpoint, from a NameNode in any role.
/// Also adds saveNamespace to `client_protocol`.
Result<wire::IpcProtocol> CheckpointProtocol(CheckpointSource source,
                                             wire::IpcProtocol& client_protocol);

}  // namespace weft::namenode
