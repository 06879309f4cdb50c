#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/address.h"
#include "datanode/server/outbox.h"
#include "datanode/server/session_context.h"
#include "datanode/server/task_runner.h"

namespace weft::datanode {

struct SessionStatus {
  Address namenode;
  /// Those of its last welcome.
  std::string cluster_id{};
  std::string pool{};
  /// Why there is no stream; empty if there is one.
  std::string fault = "it has not answered yet";
};

/// Keeps a stream open to one NameNode, on threads of its own, for as long as it lives.
class NameNodeSession {
 public:
  /// Told of the block pool each time that the NameNode has accepted this DataNode.
  using OnJoin = std::function<void(const std::string& pool)>;

  /// `context`, `tasks` and `outbox` must outlive the session, which opens and closes the outbox.
  static std::unique_ptr<NameNodeSession> Start(const SessionContext& context, TaskRunner& tasks,
                                                OnJoin on_join, Address namenode, Outbox& outbox);

  /// Gives the queued changes a moment to reach the NameNode, then hangs up.
  virtual ~NameNodeSession() = default;

  virtual SessionStatus status() = 0;
};

}  // namespace weft::datanode
