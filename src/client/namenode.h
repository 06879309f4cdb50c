#pragma once

#include <google/protobuf/message_lite.h>

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/backoff.h"
#include "client/roster.h"
#include "client/settings.h"
#include "common/clock.h"
#include "common/result.h"
#include "hadoop/hdfs.pb.h"
#include "wire/ipc_client.h"

namespace weft::client {

enum class CallKind : std::uint8_t {
  kRead,        ///< Of the namespace, so an observer may answer.
  kRepeatable,  ///< Does no harm if it runs twice.
  kAtMostOnce,  ///< The NameNodes' retry cache keeps it from running twice.
};

/// A request, and the place for its answer.
struct Exchange {
  std::string_view method;
  const google::protobuf::MessageLite& request;
  google::protobuf::MessageLite& response;
  CallKind kind;
};

/// Calls whichever NameNode of a nameservice is active, or an observer. Thread-safe.
///
/// Within the retry window it waits for one that is starting, busy or standing by, and for one that
/// has gone away. A cluster that has never answered, or has stayed away for a whole window, is
/// reported at once until it answers.
class NameNode {
 public:
  using Message = google::protobuf::MessageLite;

  /// If there is a `real_user`, it connects and acts for `user`.
  NameNode(const Clock& clock, std::span<const Address> addresses, const std::string& user,
           const NameNodeSettings& settings, const std::string& real_user = {});

  template <typename Response>
  Result<Response> Call(std::string_view method, const Message& request, CallKind kind) {
    Response response;
    RETURN_IF_ERROR(Perform({method, request, response, kind}));
    return response;
  }

  /// For a method that returns nothing.
  Result<void> Run(std::string_view method, const Message& request, CallKind kind) {
    hadoop::Empty response;
    return Perform({method, request, response, kind});
  }

  /// For a method that answers yes or no.
  Result<bool> Ask(std::string_view method, const Message& request, CallKind kind);

  /// `window` replaces the settings' retry window. Each NameNode is tried however short it is.
  Result<void> Perform(const Exchange& exchange, std::optional<Duration> window = {});

  /// Learns how far the active has got, which observers must reach before they answer.
  Result<void> Msync(std::optional<Duration> window = {});

  const NameNodeSettings& settings() const { return settings_; }
  /// The one that last answered a call other than as an observer.
  Address believed_active() { return roster_.server(roster_.belief().active).server(); }

 private:
  friend class RetriedCall;

  static constexpr std::int64_t kNoStateId = INT64_MIN;

  /// Nothing if the active must answer. May wait for an msync.
  std::optional<std::size_t> ObserverForRead();
  bool NeedsMsync() const;
  /// Whether any NameNode that has reached the state id may answer a read.
  bool IsInStep() const;

  const Clock& clock_;
  const NameNodeSettings settings_;
  Roster roster_;
  std::atomic<std::uint32_t> next_call_id_ = 0;
  std::atomic<bool> worth_waiting_for_ = false;
  std::atomic<std::int64_t> state_id_ = kNoStateId;  // The highest in any reply.
  std::atomic<Instant> msynced_ = Instant::min();    // When the last that succeeded began.
  std::atomic<Instant> in_doubt_ = Instant::min();   // When a change last ended unanswered.
};

/// One call through all its tries, which share a call id. One thread at a time uses it.
class RetriedCall {
 public:
  /// Begins the first try. `namenode` and the messages must outlive this.
  RetriedCall(NameNode& namenode, const Exchange& exchange, std::optional<Duration> window = {});

  /// Waits for a moment or begins the next try, so that a thread can take its calls in turn.
  /// Returns the outcome once there is one.
  std::optional<Result<void>> Advance();

 private:
  void BeginTry();
  void WatchSilence();
  std::optional<Result<void>> Judge();
  bool PlanRetry();
  Error GiveUp();

  NameNode& namenode_;
  const Exchange exchange_;
  const Duration window_;
  /// Read once, so that a call that gives up does not cut short the wait of another.
  const bool patient_;
  wire::CallLabel label_;
  Roster::Belief belief_;
  std::size_t target_ = 0;
  bool on_observer_ = false;
  bool sends_state_id_ = false;
  std::optional<wire::PendingCall> try_;
  Instant try_began_;
  Duration tolerated_silence_;

  std::optional<Error> failure_;  // Of the last try.
  std::size_t failures_ = 0;
  std::optional<Backoff> backoff_;
  Instant next_try_;
  std::optional<Instant> may_have_run_;  // When the first try that may have run began.
  bool answer_lost_ = false;
};

}  // namespace weft::client
