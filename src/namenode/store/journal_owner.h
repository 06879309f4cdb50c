#pragma once

#include <string>

#include "weft/namespace.pb.h"

namespace weft::namenode {

/// The name by which a journal knows its cluster. A cluster id may be given to `-format` twice, but
/// each format has a block pool of its own.
inline std::string JournalOwner(const proto::NamespaceIdentity& identity) {
  return identity.cluster_id() + " (" + identity.pool_id() + ")";
}

}  // namespace weft::namenode
