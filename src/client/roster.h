#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/settings.h"
#include "common/clock.h"
#include "wire/ipc_client.h"

namespace weft::client {

/// The NameNodes of a nameservice, by index, and what is believed of their roles. Thread-safe.
/// Beliefs only choose whom to call first: a NameNode refuses what it must not serve.
class Roster {
 public:
  struct Belief {
    std::uint32_t active = 0;
    std::uint32_t revision = 0;  ///< Changes with each piece of news.
  };

  Roster(const Clock& clock, std::span<const Address> addresses, const std::string& user,
         const std::string& real_user, const NameNodeSettings& settings);
  ~Roster();

  std::size_t size() const { return members_.size(); }
  /// All have one client id.
  wire::IpcClient& server(std::size_t index);

  Belief belief() const { return belief_; }
  void NoteActive(std::size_t index);

  /// For a caller that keeps waiting for `silent` to answer. Never waits: it asks the others, and
  /// reads what they have said since it last did. Once one is active, calls to `silent` fail.
  void LeaveIfReplaced(std::size_t silent);

  /// The observer to read from. When none is known it looks for one now and then, briefly.
  std::optional<std::size_t> Observer();
  /// As LeaveIfReplaced, but asks the observer itself whether it is still there.
  void LeaveObserverIfGone(std::size_t silent);
  void DropObserver(std::size_t index);

 private:
  class Member;

  static constexpr std::size_t kNone = SIZE_MAX;

  void FindObserver();

  const Clock& clock_;
  const Duration observer_search_period_;
  std::vector<std::unique_ptr<Member>> members_;
  std::atomic<Belief> belief_;
  std::atomic<std::size_t> observer_ = kNone;
  std::atomic<Instant> next_observer_search_;
  std::mutex asking_;  // Guards each member's question. Whoever finds it taken does without.
};

}  // namespace weft::client
