#pragma once

#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Every method of Hadoop's ClientProtocol, served from `names` or refused. `names` must outlive
/// the result. If `audited`, its calls may be AuditedCalls, which then hear of their plans.
wire::IpcProtocol ClientProtocol(Namespace& names, bool audited = false);

}  // namespace weft::namenode
