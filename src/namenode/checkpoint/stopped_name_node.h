#pragma once

#include <vector>

#include "common/address.h"
#include "namenode/store/name_directory.h"

namespace weft::namenode {

/// This host's NameNode, kept from starting while a command works on its directory.
struct StoppedNameNode {
  static Result<StoppedNameNode> Lock(const Config& config);

  /// Fails if another NameNode runs with a namespace, and so may be using the journal.
  Result<void> CheckPeersStopped() const;

  NameDirectory directory;
  std::vector<Address> peers;
};

}  // namespace weft::namenode
