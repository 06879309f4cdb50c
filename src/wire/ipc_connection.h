#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/fd.h"
#include "hadoop/ipc.pb.h"
#include "wire/ipc_client.h"

namespace weft::wire {

/// An IpcClient's connection. Thread-safe.
///
/// One of the waiting callers reads for all, so a lone call involves no other thread. Requests
/// gather while callers that have been woken are yet to run, and the last of those sends them all.
/// Connecting and sending never block: what the kernel will not take yet is left to the reader.
class IpcConnection {
 public:
  /// `fd` is from BeginConnect.
  IpcConnection(Fd fd, IpcClient::Options options);

  void Start(PendingCall& call, const CallLabel& label, std::string_view method,
             const google::protobuf::MessageLite& request);
  void Await(PendingCall& call, Duration patience);
  PendingCall::Awaited awaited();
  void Forget(const PendingCall& call);
  void Abort(const Error& cause);

  bool broken() const { return broken_; }
  /// Notices a server that went away since the last call, before a request is lost to it.
  bool ClosedByServer();

 private:
  using Lock = std::unique_lock<std::mutex>;
  // Shared, so that it can be notified after the lock is released.
  using Bell = std::shared_ptr<std::condition_variable>;

  struct Sleeper {
    Bell bell;
    bool woken = false;
  };

  static void End(PendingCall& call, Result<void> outcome, bool sent);

  void SendUnlessMoreIsComing(Lock& lock);
  void Send(Lock& lock);
  void Sleep(const PendingCall& call, Duration patience, Lock& lock);
  void Wake(const PendingCall* call);
  void Notify(Lock& lock);
  void Read(Duration patience, Lock& lock);
  Result<void> Receive(Duration patience, bool until_writable);
  Result<void> DeliverReceived();
  Result<void> Deliver(std::string_view frame);
  Error Failure(int number) const;
  void Break(const Error& cause);

  const Fd fd_;
  const IpcClient::Options options_;
  const Instant connect_deadline_;
  std::atomic<bool> established_ = false;
  std::atomic<bool> broken_ = false;

  std::mutex mutex_;  // Guards all below.
  std::optional<Error> cause_;
  absl::flat_hash_map<std::uint32_t, PendingCall*> unanswered_;  // Null if forgotten.
  absl::flat_hash_map<const PendingCall*, Sleeper*> sleepers_;
  std::size_t woken_ = 0;
  std::vector<Bell> bells_;
  // Kept for their memory.
  hadoop::RpcRequestHeader request_header_;
  hadoop::RequestHeader method_header_;
  hadoop::RpcResponseHeader response_header_;

  std::string gathered_;
  std::size_t gathered_calls_ = 0;
  bool backlog_ = false;  // The kernel would not take all of `outgoing_`.
  bool sending_ = false;  // Whoever set it owns the next two, without the lock.
  std::string outgoing_;
  std::size_t outgoing_sent_ = 0;

  bool reading_ = false;  // Whoever set it owns the next two, without the lock.
  std::string incoming_;
  std::size_t incoming_filled_ = 0;
};

}  // namespace weft::wire
