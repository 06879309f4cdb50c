#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "quorum/participant.h"
#include "quorum/voter.h"
#include "support/results.h"
#include "unit/quorum/memory_storage.h"

namespace weft::test {

/// JournalNodes "a" to "e", of which the first three are formatted, and any number of NameNodes.
/// A message takes a millisecond there and back, unless a test says otherwise.
class QuorumRig : public testing::Test {
 protected:
  struct JournalNode {
    MemoryStorage storage;
    std::unique_ptr<quorum::Voter> voter;
    bool down = false;     // Refuses connections.
    Duration log_delay{};  // Before it handles a request that needs its storage.
  };

  struct NameNode {
    bool HoldsLease(Instant now) const { return now < core->LeaseEnd(); }

    std::unique_ptr<quorum::Participant> core;
    bool paused = false;
    std::set<std::string> cut_from;  // Its requests to these fail.
    std::set<std::string> deaf_to;   // These get its requests, but it gets no response.

    std::vector<std::string> replayed;
    Position applied;
    std::optional<Epoch> epoch;  // While it is the writer.
    std::optional<quorum::Ended> ended;
    std::optional<Result<void>> changed;
  };

  QuorumRig();

  void Format(const std::vector<std::string>& addresses, Position base = {}, Epoch spent = {},
              const std::string& cluster_id = kCluster);
  JournalNode& Node(const std::string& address) { return nodes_.at(address); }
  void Restart(const std::string& address);
  void Wipe(const std::string& address);
  void SetDown(const std::set<std::string>& addresses);

  NameNode& Start(const std::string& name, quorum::Stance stance = quorum::Stance::kCandidate,
                  Position applied = {});
  /// Starts a candidate, and runs until it is elected.
  NameNode& Elect(const std::string& name, Position applied = {});
  /// Appends, and runs until that has committed.
  void Commit(NameNode& writer, const std::string& payload);

  void Run(Duration span);
  /// Returns how long it took, and throws after 30 s.
  Duration RunUntil(const std::function<bool()>& condition);

  ManualClock clock_;
  quorum::Options options_;
  std::map<quorum::Request::CallCase, int> sent_;

 private:
  struct Call {
    NameNode* from;
    std::size_t peer;
    quorum::Outgoing outgoing;
    Instant sent;
    std::optional<Result<quorum::Response>> response{};
  };

  void Step();
  void Pump(NameNode& namenode);
  bool Carry(Call& call);

  std::map<std::string, JournalNode> nodes_;
  std::deque<NameNode> namenodes_;
  std::list<Call> calls_;
  std::uint64_t seeds_ = 0;
};

}  // namespace weft::test
