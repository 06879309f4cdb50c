#pragma once

#include <google/protobuf/message_lite.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "common/address.h"
#include "common/clock.h"
#include "common/result.h"

namespace weft::wire {

class IpcConnection;

/// Calls one protocol of one Hadoop IPC server. Thread-safe: concurrent calls share a connection,
/// made when first needed and again after it breaks. It has no thread of its own.
class IpcClient {
 public:
  struct Options {
    Address server;
    std::string protocol;  ///< One of those in ipc.h.
    std::string user;
    Duration connect_timeout = std::chrono::seconds(20);
    Duration call_timeout = std::chrono::seconds(120);
    /// Clients that retry each other's calls share one, and choose the call ids themselves.
    std::string client_id = NewClientId();
    /// Who asks to act as `user`, if that is another.
    std::string real_user{};
  };

  static std::string NewClientId();

  explicit IpcClient(Options options);
  ~IpcClient();

  /// Never retries. After kUnreachable or kTimeout the call may or may not have run; any other
  /// error is the server's, its exception class turned into a Code.
  Result<void> Call(std::string_view method, const google::protobuf::MessageLite& request,
                    google::protobuf::MessageLite& response);

  /// Ends the present connection, whose calls fail with `cause`.
  void Disconnect(const Error& cause);

  const Address& server() const { return options_.server; }

 private:
  friend class PendingCall;

  Result<std::shared_ptr<IpcConnection>> CurrentConnection(Instant now);

  const Options options_;
  std::atomic<std::uint32_t> next_call_id_ = 0;
  std::mutex mutex_;  // Guards all below.
  std::shared_ptr<IpcConnection> connection_;
  Instant last_use_;
};

/// What a request's header says of its call.
struct CallLabel {
  std::uint32_t call_id = 0;  ///< Only the low 31 bits count.
  std::int32_t retry_count = 0;
  std::optional<std::int64_t> state_id{};
};

/// IpcClient::Call in two halves, so that a thread can have many under way. Requests leave
/// together, at the latest when one of the connection's calls is awaited. One thread at a time uses
/// it.
class PendingCall {
 public:
  /// Never waits. `response` must outlive this; `client` and `request` need not.
  PendingCall(IpcClient& client, const CallLabel& label, std::string_view method,
              const google::protobuf::MessageLite& request,
              google::protobuf::MessageLite& response);
  PendingCall(const PendingCall&) = delete;
  PendingCall& operator=(const PendingCall&) = delete;
  /// An answer that comes later is dropped.
  ~PendingCall();

  /// Whether the call has ended, after waiting for about `patience` at most; zero only looks. The
  /// call's timeout runs from the first wait.
  bool Await(Duration patience);
  void Await();

  struct Awaited {
    int socket = -1;
    bool or_writable = false;
  };
  /// For a caller with its own event loop, and a call that has not ended: Await can get further
  /// once the socket is readable. The socket stays open as long as this lives.
  Awaited awaited() const;

  /// These three are for a call that has ended.
  const Result<void>& outcome() const { return outcome_; }
  /// How far the server's namespace had got, if it said.
  std::optional<std::int64_t> state_id() const { return state_id_; }
  /// False if the server cannot have seen the request.
  bool sent() const { return sent_; }

 private:
  friend class IpcConnection;

  const std::uint32_t call_id_;
  google::protobuf::MessageLite& response_;
  std::shared_ptr<IpcConnection> connection_;
  std::optional<Instant> deadline_;
  // The connection writes these under its lock, `ended_` last.
  Result<void> outcome_;
  std::optional<std::int64_t> state_id_;
  bool sent_ = false;
  std::atomic<bool> ended_ = false;
};

}  // namespace weft::wire
