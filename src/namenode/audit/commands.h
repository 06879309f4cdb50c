#pragma once

#include "namenode/audit/auditor.h"
#include "namenode/namespace/view.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Makes an AuditedCall of each call to those of the protocol's methods that Hadoop audits. Changes
/// nothing if the auditor is off. It and `services` must outlive the protocol's calls.
void AuditCalls(const Auditor& auditor, const Services& services, wire::IpcProtocol& protocol);

}  // namespace weft::namenode
