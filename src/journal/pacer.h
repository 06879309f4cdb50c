#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/clock.h"
#include "common/ids.h"

namespace weft::journal {

/// The longest that new entries are kept from a voter that is ready for them.
inline constexpr std::chrono::milliseconds kMaxHold(5);
/// The longest that a batch waits to fill, unless hundreds of entries are in flight.
inline constexpr std::chrono::milliseconds kMaxLinger(1);

/// Decides when a writer's new entries go out, since a batch costs as much as a hundred entries.
/// It only ever delays, so it has no bearing on safety.
///
/// A lone entry goes at once. Among many callers, a batch waits until most of those seen lately
/// have added to it. And only the quickest majority get every batch; the spares get what has
/// gathered, kMaxHold late. Not thread-safe.
class Pacer {
 public:
  /// For a term whose log ends at `last`.
  explicit Pacer(TxId last) : appended_(last), released_(last), committed_(last) {}

  /// False if the entry only joins others that wait, so that nothing can have become due.
  bool OnAppend(TxId txid);
  void OnCommit(TxId txid, Instant now);

  /// Whether the peer's next request is to wait, and if so until when at most.
  std::optional<Instant> HoldUntil(std::size_t peer, Instant now);

  /// `end` is set if the request brings the peer to the end of the log.
  void OnSend(std::size_t peer, std::optional<TxId> end, Instant now);
  void OnAnswer(std::size_t peer, bool ok, Instant now);

  /// Makes spares of all but the `needed` quickest of `voters`.
  void ChooseSpares(std::vector<std::size_t> voters, std::size_t needed, Instant now);

 private:
  struct Peer {
    std::optional<TxId> end;  // Of its log, while it keeps up.
    std::optional<Instant> sent_at;
    std::optional<Instant> held_since;
    Duration latency{};
    bool spare = false;
  };

  Peer& At(std::size_t peer);
  bool IsFilling() const { return released_ == committed_ && appended_ > released_; }
  bool IsFilled() const { return IsFilling() && appended_.value() - released_.value() >= wanted_; }

  std::vector<Peer> peers_;
  TxId appended_;
  bool appended_since_send_ = false;
  TxId released_;
  TxId committed_;
  Instant released_at_;
  std::uint64_t wanted_ = 1;  // Entries for the next batch.
  Instant linger_until_;
};

}  // namespace weft::journal
