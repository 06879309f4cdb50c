#pragma once

#include "common/clock.h"
#include "common/result.h"
#include "weft/datanode.pb.h"

// One stream between a DataNode and the block manager, without its transport.
namespace weft::namenode {

/// The way back to a DataNode. Thread-safe; no method blocks or calls the block manager.
class DataNodeLink {
 public:
  virtual ~DataNodeLink() = default;

  virtual std::string PeerIp() const = 0;
  virtual void Send(proto::FromNameNode message) = 0;
  /// Breaks the stream.
  virtual void Close() = 0;
};

/// For one thread at a time. Destroy it when the stream ends, and before the block manager: the
/// DataNode is dead from then on.
class DataNodeSession {
 public:
  virtual ~DataNodeSession() = default;

  /// Waits up to `limit` for the block manager to take a role; messages are refused until then.
  virtual bool AwaitActivation(Duration limit) = 0;

  /// An error ends the session, and is the cause to give the DataNode.
  virtual Result<void> Receive(const proto::FromDataNode& message) = 0;
};

}  // namespace weft::namenode
