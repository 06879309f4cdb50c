#pragma once

#include <memory>

#include "common/address.h"
#include "datanode/server/outbox.h"
#include "datanode/server/session_context.h"

namespace weft::datanode {

/// Keeps a stream open to one NameNode, on threads of its own, for as long as it lives.
class NameNodeSession {
 public:
  /// `context` and `outbox` must outlive the session, which opens and closes the outbox.
  static std::unique_ptr<NameNodeSession> Start(const SessionContext& context, Address namenode,
                                                Outbox& outbox);

  /// Gives the queued changes a moment to reach the NameNode, then hangs up.
  virtual ~NameNodeSession() = default;
};

}  // namespace weft::datanode
