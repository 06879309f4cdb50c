#pragma once

#include <functional>
#include <string>

#include "datanode/server/outbox.h"
#include "datanode/server/session_context.h"
#include "weft/datanode.pb.h"

namespace weft::datanode {

/// Sends a message, waiting while the NameNode is behind. False once the stream has broken.
using SendToNameNode = std::function<bool(const proto::FromDataNode&)>;

/// Tells a NameNode of heartbeats, changes and, in slices between them, full reports. Returns when
/// a send fails, or when the outbox is closed and its last changes have been sent.
void ReportUntilClosed(const SessionContext& context, const std::string& pool, Outbox& outbox,
                       const SendToNameNode& send);

}  // namespace weft::datanode
