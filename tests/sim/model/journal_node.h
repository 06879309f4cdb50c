#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "quorum/voter.h"
#include "sim/model/storage.h"
#include "sim/model/world.h"

namespace weft::sim {

struct Call {
  std::shared_ptr<const quorum::Request> request;
  /// Called once at most.
  std::function<void(Result<quorum::Response>)> reply;
};

/// Hosts a real quorum::Voter. Log requests take turns and wait for the disk; lease requests do
/// neither, and may run in the middle of a sync.
class JournalNode final : public Process {
 public:
  JournalNode(World& world, std::string address);

  Storage& storage() { return storage_; }
  const Storage& storage() const { return storage_; }
  /// Whether, being down, it leaves connections to time out instead of refusing them.
  bool silent() const { return silent_; }

  void Format(const quorum::Request& request);
  /// Needs it to be up.
  void Receive(Call call);

  /// Syncs take until then.
  void StallUntil(Duration time) { stalled_until_ = time; }
  /// `fault`, if not empty, strikes in the middle of the next sync.
  void OnNextSync(Task fault) { on_next_sync_ = std::move(fault); }

 private:
  void OnStart() override;
  void OnCrash() override;

  void Scrub();
  void Admit(Call call);
  void ServeLog();
  void FinishLog(Result<quorum::Response> response);
  void AnswerWatches(bool all);
  Result<quorum::Response> Handle(const quorum::Request& request);
  bool Sync();

  Storage storage_;
  std::shared_ptr<quorum::Voter> voter_;  // A crash in a sync leaves it to the call under way.
  std::deque<Call> queue_;                // The first is being served.
  std::vector<Call> watches_;
  Duration owed_{};  // For syncs, before the response goes.
  Duration stalled_until_{};
  Task on_next_sync_;
  bool syncing_ = false;
  bool silent_ = false;
};

using JournalNodes = std::deque<JournalNode>;

inline std::string AddressOf(std::size_t host) { return fmt::format("j{}", host); }
inline std::size_t HostAt(const std::string& address) { return address.at(1) - '0'; }

}  // namespace weft::sim
