#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "common/clock.h"
#include "common/ids.h"

namespace weft::namenode {

/// The files whose leases the active NameNode has taken, when each is due for an attempt at its
/// recovery, and the calls that wait for them. It mirrors the committed lease rows. Thread-safe.
class Recoveries {
 public:
  /// The right to make the one attempt at a file.
  struct Turn {
    InodeId file;
    std::uint64_t serial = 0;
    /// Since when the attempts have only been waiting for DataNodes that may have more.
    std::optional<Instant> doubt_began{};
    int failures = 0;
    /// One that an earlier attempt journaled and gave to no replica.
    GenerationStamp unused_stamp{};
  };
  /// Is told whether the recovery is over. Called once, on any thread; must not block.
  using Wake = std::function<void(bool over)>;

  explicit Recoveries(const Clock& clock) : clock_(clock) {}

  /// Called, under a lock, when a file becomes due at once. It may be empty.
  void SetListener(std::function<void()> listener);

  void Add(InodeId file);
  void Remove(InodeId file);
  /// Forgets every file. A file that is awaited afterwards counts as over.
  void Clear();

  /// Puts the file first in line, and calls `wake` when it is removed or at `deadline`.
  void Await(InodeId file, Instant deadline, Wake wake);
  void WakeOverdue() { WakeDueAt(clock_.Now()); }

  /// The file is not due again until it is postponed.
  std::optional<Turn> TakeTurn();
  /// After a failed attempt. The pause grows with the failures.
  void Postpone(Turn turn);

 private:
  struct Entry {
    Turn turn;
    std::optional<Instant> due{};  // Absent during a turn.
  };
  struct Waiter {
    Instant deadline;
    Wake wake;
  };

  /// Needs mutex_.
  void Schedule(Entry& entry, std::optional<Instant> due);
  void WakeDueAt(Instant now);

  const Clock& clock_;
  std::mutex mutex_;  // Guards all below.
  std::function<void()> listener_;
  std::uint64_t last_serial_ = 0;
  std::map<InodeId, Entry> entries_;
  std::set<std::pair<Instant, InodeId>> line_;
  std::multimap<InodeId, Waiter> waiters_;
};

}  // namespace weft::namenode
