#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "quorum/outline.h"
#include "quorum/protocol.h"
#include "quorum/writer_log.h"

namespace weft::quorum {

/// Committed entries after the applied txid, in order.
struct Replayed {
  Batch batch;
};
/// All is replayed; Append is open.
struct Elected {
  Epoch epoch;
  TxId last;
};
struct Committed {
  TxId txid;
};
/// The last event.
struct Ended {
  Error cause;
  /// By a higher epoch; otherwise the log cannot continue from the applied txid.
  bool deposed = false;
};
using Event = std::variant<Replayed, Elected, Committed, Ended>;

/// One term of the journal's writer. It wins an epoch from a majority, adopts the best log among
/// them, commits an entry of its own, replays, and then serves until it is outbid. Until it serves,
/// any setback only makes it bid again.
///
/// It does no I/O. Its driver pulls requests and events, and feeds it responses and ticks. Each
/// voter has one request outstanding at most, and what gathers meanwhile is its next batch.
/// Not thread-safe.
class Writer {
 public:
  struct Options {
    /// Names, for messages.
    std::vector<std::string> voters;
    std::string cluster_id;
    /// Unique to this term.
    std::uint64_t writer_id = 0;
    TxId applied;
    std::size_t max_uncommitted_bytes = 0;
    /// How much that is committed stays in memory for voters that lag.
    std::size_t retained_bytes = 0;
  };

  explicit Writer(Options options);

  bool HasRequest(std::size_t voter) const;
  /// Needs HasRequest. Exactly one OnResponse must follow.
  Request TakeRequest(std::size_t voter);
  /// An error stands for a refusal, or for a request that may or may not have arrived.
  void OnResponse(std::size_t voter, Result<Response> response);
  /// Paces retries and heartbeats.
  void Tick();

  bool HasEvent() const;
  /// Needs HasEvent.
  Event TakeEvent();

  /// These three are as in journal::Journal.
  Result<void> Append(TxId txid, std::string payload);
  Result<void> CheckAvailable() const;
  void Purge(TxId flushed);

  /// Why the voter is not taking part, if that is known.
  const std::optional<Error>& fault(std::size_t voter) const { return peers_[voter].fault; }

 private:
  enum class Phase : std::uint8_t { kProbing, kBidding, kRecovering, kReplaying, kServing, kEnded };
  enum class Call : std::uint8_t { kNone, kPromise, kAppend, kRead };

  // Entries read from one voter for a reader: another voter that lags, or the replay.
  struct Fetch {
    bool under_way = false;
    std::optional<Batch> batch;
  };

  // A voter's answer to this epoch's Promise. Any failed call voids it.
  struct Session {
    Outline outline;
    Position cut;
    bool granted = false;
    TxId purged;   // It cannot be read up to here.
    TxId matched;  // It has the writer's log up to here, durably.
    int quiet_ticks = 0;
    bool append_due = true;  // Even with no entries.
  };

  struct Outstanding {
    Call call = Call::kNone;
    Epoch epoch;
    TxId previous;
    TxId last;
    std::size_t reader = 0;
  };

  struct Peer {
    std::string voter_id;
    std::optional<Session> session;
    Outstanding outstanding;
    Call last_call = Call::kNone;
    std::optional<Error> fault;
    bool cannot_write = false;  // Then only an Append clears the fault.
    bool resting = false;       // Until the next tick.
  };

  // Election, in election.cc.
  Result<void> OnState(Peer& peer, const Response::State& state);
  void OnOutbid(std::uint64_t epoch);
  void Bid();
  const Session* BestGrant() const;
  bool MayHaveCutCommitted(const Session& best) const;
  void Adopt(const Outline& best);
  Result<void> Match(Session& session);
  bool NeedsNewBid() const;
  void End(Error cause, bool deposed);

  // Replication, in writer.cc.
  Call NextCall(std::size_t voter) const;
  bool CanAppend(std::size_t voter) const;
  std::optional<TxId> Awaited(std::size_t reader) const;
  std::optional<std::size_t> SourceOf(TxId txid) const;
  std::optional<std::size_t> ReaderFor(std::size_t voter) const;
  void FillAppend(std::size_t voter, Request::Append& append);
  void FillRead(std::size_t voter, Request::Read& read);
  Result<void> Accept(Peer& peer, const Outstanding& asked, Response& response);
  Result<void> OnBatch(Session& source, const Outstanding& asked, Batch batch);
  void OnFault(std::size_t voter, Call call, const Error& error);
  void AdvanceCommit();
  bool IsStranded(std::size_t voter) const;

  TxId Resumption(const Session& session) const;
  std::size_t majority() const { return (peers_.size() / 2) + 1; }
  std::size_t replay_reader() const { return peers_.size(); }
  std::size_t CountSessions() const;

  const Options options_;
  Phase phase_ = Phase::kProbing;
  std::optional<Ended> ending_;
  Epoch epoch_;
  Epoch highest_promised_;
  bool contested_ = false;

  std::vector<Peer> peers_;
  std::vector<Fetch> fetches_;  // By reader.
  std::size_t preferred_source_ = 0;

  WriterLog log_;
  TxId epoch_start_;
  TxId committed_;
  TxId reported_;  // By Replayed, Elected or Committed.
  TxId purge_through_;
};

}  // namespace weft::quorum
