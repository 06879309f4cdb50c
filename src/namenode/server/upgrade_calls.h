#pragma once

#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Adds rollingUpgrade, upgradeStatus, finalizeUpgrade and weftIsCopy to ClientProtocol.
void ServeUpgrades(Namespace& names, wire::IpcProtocol& protocol);

/// Prepares an upgrade as soon as this NameNode is the active. Fails if another one is.
Result<void> PrepareUpgradeAtStart(Namespace& names);

}  // namespace weft::namenode
