#pragma once

#include "client/checkpoint/checkpoint.h"
#include "namenode/store/store.h"

namespace weft::namenode {

inline proto::CheckpointOrigin OriginOf(const proto::NamespaceIdentity& identity,
                                        Position position) {
  proto::CheckpointOrigin origin;
  origin.set_namespace_version(identity.version());
  origin.set_cluster_id(identity.cluster_id());
  origin.set_pool_id(identity.pool_id());
  origin.set_epoch(position.epoch.value());
  origin.set_txid(position.txid.value());
  return origin;
}

/// Fails for a namespace that a newer Weft wrote.
inline Result<proto::NamespaceIdentity> IdentityOf(const proto::CheckpointOrigin& origin) {
  RETURN_IF_ERROR(CheckNamespaceVersion(origin.namespace_version(), "the checkpoint"));
  proto::NamespaceIdentity identity;
  identity.set_version(origin.namespace_version());
  identity.set_cluster_id(origin.cluster_id());
  identity.set_pool_id(origin.pool_id());
  return identity;
}

}  // namespace weft::namenode
