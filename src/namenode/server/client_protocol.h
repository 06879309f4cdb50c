#pragma once

#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Every method of Hadoop's ClientProtocol, served from `names` or refused. `names` must outlive
/// the result.
wire::IpcProtocol ClientProtocol(Namespace& names);

}  // namespace weft::namenode
