#pragma once

#include <google/protobuf/message_lite.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "common/address.h"
#include "common/clock.h"
#include "common/result.h"

namespace weft::wire {

/// Calls one protocol of one Hadoop IPC server. Thread-safe: concurrent calls share a connection,
/// made when first needed and again after it breaks.
class IpcClient {
 public:
  struct Options {
    Address server;
    std::string protocol;  ///< One of those in ipc.h.
    std::string user;
    Duration connect_timeout = std::chrono::seconds(20);
    Duration call_timeout = std::chrono::seconds(120);
  };

  explicit IpcClient(Options options);
  ~IpcClient();

  /// Connects now if there is no connection. A failure here means that nothing was sent.
  Result<void> Connect();

  /// Never retries. After kUnreachable or kTimeout the call may or may not have run; any other
  /// error is the server's, its exception class turned into a Code.
  Result<void> Call(std::string_view method, const google::protobuf::MessageLite& request,
                    google::protobuf::MessageLite& response);

  const Address& server() const { return options_.server; }

 private:
  class Connection;

  Result<std::shared_ptr<Connection>> CurrentConnection();

  const Options options_;
  const std::string client_id_;
  std::atomic<std::uint32_t> next_call_id_ = 0;
  std::mutex mutex_;  // Guards connection_.
  std::shared_ptr<Connection> connection_;
};

}  // namespace weft::wire
