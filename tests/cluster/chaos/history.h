#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "common/result.h"

namespace weft::test::chaos {

/// The model of one directory: each entry's name and description, which is `d` or `f` and then a
/// mark that tells it from what had the name before.
using Entries = std::map<std::string, std::string>;

enum class Verb : std::uint8_t { kMkdir, kCreate, kRename, kDelete, kStat, kList };

struct Call {
  Verb verb;
  std::string name{};
  /// The new entry's description, or the new name.
  std::string argument{};
};

inline constexpr const char* kDone = "done";
inline constexpr const char* kAbsent = "absent";
inline constexpr const char* kTaken = "taken";

/// The answer to kList.
std::string Describe(const Entries& entries);

/// Checks that the calls on one directory, which starts empty, are linearizable: that each answer
/// is the model's, if each call happened at one instant between its start and its end.
///
/// Calls are checked and forgotten as they end. Thread-safe.
class History {
 public:
  /// A client has one call at a time.
  void Start(int client, Call call);
  /// Fails, and goes on failing, once no order explains the answers.
  Result<void> End(int client, std::string answer);
  /// In place of End, for a read that got no answer.
  void Withdraw(int client);

 private:
  struct Record {
    int client;
    Call call;
    std::optional<std::string> answer{};
  };
  struct Event {
    bool is_start;
    std::shared_ptr<Record> record;
  };
  /// One way things may stand: the entries, and the clients whose open calls have happened.
  using World = std::pair<Entries, std::set<int>>;

  void Check(const Event& event);
  /// The worlds that follow from `worlds_` in which this client's call has just happened.
  std::set<World> WorldsAfter(int client) const;

  std::mutex mutex_;  // Guards all below.
  std::map<int, std::shared_ptr<Record>> unanswered_;
  /// A start waits here until its answer is known, and later events wait behind it.
  std::deque<Event> unchecked_;
  std::map<int, std::shared_ptr<Record>> open_;
  std::set<World> worlds_ = {World()};
  std::deque<std::string> recent_;
  Result<void> verdict_;
};

}  // namespace weft::test::chaos
