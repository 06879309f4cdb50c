#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quorum/bid.h"
#include "quorum/event.h"
#include "quorum/lease.h"
#include "quorum/role.h"
#include "quorum/writer_log.h"

namespace weft::quorum {

/// One term of the journal's writer, from a bid that is won. It commits an entry of its own after
/// the adopted log, replays, and then serves until it is outbid. Each voter has one request
/// outstanding at most, and what gathers meanwhile is its next batch.
class Writer final : public Role {
 public:
  Writer(Context& context, const Bid& won);

  bool HasRequest(std::size_t peer, Lane lane) const override;
  Outgoing TakeRequest(std::size_t peer, Lane lane, Instant sent) override;
  void OnResponse(std::size_t peer, Lane lane, Result<Response> response) override;
  void SetAlarm(Alarm& alarm) const override;
  Result<void> CheckAvailable() const override;

  /// Draws the consequences of responses and of time. An error ends the term.
  Result<void> Advance();

  /// Whether Elected has been taken.
  bool serving() const { return serving_; }
  std::uint64_t writer_id() const { return writer_id_; }
  Instant lease_end() const { return lease_.end(); }
  Position committed() const;

  /// Any but Ended.
  bool HasEvent() const;
  Event TakeEvent();
  /// Fails any change of membership that is under way.
  void AbandonChange(const Error& cause);

  /// These are as in Participant, and need `serving`.
  Result<TxId> Append(std::string payload);
  void Purge(TxId flushed);
  std::vector<Member> Members() const;
  Result<void> AddMember(const std::string& address);
  Result<void> RemoveMember(const std::string& address);

 private:
  enum class Call : std::uint8_t { kNone, kClaim, kRaise, kEnroll, kAppend, kRead };

  // A voter that has promised this writer, seated or not. Any failed call voids it.
  struct Session {
    View view;     // But for its outline, it is kept up to date.
    TxId matched;  // It has the writer's log up to here, durably.
    Stamp stamp;   // Of the membership that it has.
    Instant next_heartbeat{};
    bool append_due = true;  // Even with no entries.
    bool level = false;      // Its last Append reached the commit point.
  };

  struct Asked {
    Call call = Call::kNone;
    TxId previous{};
    TxId last{};
    bool levels = false;
    Stamp stamp{};
    std::optional<std::size_t> reader{};  // None for the replay.
  };

  // Entries read from a voter for a reader: another voter that lags, or the replay.
  struct Fetch {
    Instant awaited_until;
    std::optional<Batch> batch;
  };

  struct Replica {
    std::optional<Session> session;
    Asked asked;
    Call last_call = Call::kNone;
    Instant rest_until;
    Epoch rival;  // What it has promised another writer.
    Fetch fetch;
  };

  struct Change {
    std::size_t peer = 0;
    bool adds = false;
    Instant progressed_at;
    bool issued = false;
  };

  // Promises and the end of the term, in writer_promises.cc.
  Result<void> OnState(std::size_t peer, const Result<Response>& response);
  Result<void> OpenSession(std::size_t peer, View view);
  void OnRenewed(std::size_t peer, const Result<Response>& response);
  void FollowPurges();
  Result<void> AnswerRivals();
  Result<void> CheckProgress() const;

  // Replication, in writer.cc.
  Call NextCall(std::size_t peer) const;
  bool CanAppend(std::size_t peer) const;
  TxId Resumption(const Session& session) const;
  std::optional<TxId> Awaited(std::optional<std::size_t> reader) const;
  bool CanSupply(std::size_t peer, TxId txid) const;
  bool IsStranded(std::optional<std::size_t> reader) const;
  std::optional<Asked> NextRead(std::size_t peer) const;
  Fetch& FetchOf(std::optional<std::size_t> reader);
  Outgoing TakeAppend(std::size_t peer, Instant sent);
  Request TakeRead(std::size_t peer, Instant sent);
  Result<void> Accept(std::size_t peer, const Asked& asked, Result<Response>& response);
  void OnAppended(std::size_t peer, const Asked& asked, const Response::Done& done);
  Result<void> OnBatch(const Asked& asked, Batch batch);
  void OnFault(std::size_t peer, Call call, const Error& error);
  void AdvanceCommit();

  // Membership, in writer_members.cc.
  bool IsWanted(std::size_t peer) const;
  /// Null unless the session is with the voter that has the peer's seat.
  const Session* VoteOf(std::size_t peer) const;
  bool IsAble(std::size_t peer) const;
  std::size_t CountAbleBut(std::size_t peer) const;
  bool CanSpare(std::size_t peer) const;
  bool CanSeat(std::size_t peer) const;
  bool ShouldEnroll(std::size_t peer) const;
  Request TakeEnroll(std::size_t peer);
  bool IsSettled() const;
  std::optional<Membership> Requested() const;
  std::optional<Membership> Repaired() const;
  bool IsChangeMade() const;
  void Reconfigure();
  void Install(Membership membership);
  Result<void> StartChange(const std::string& address, bool adds);
  Result<void> CheckChange() const;
  void FinishChange(Result<void> outcome);
  void DropUnwanted();

  Context& context_;
  Roster& roster_;
  const std::uint64_t writer_id_;
  const Epoch epoch_;
  Epoch owned_through_;  // No other writer can win an epoch from `epoch_` to this one.
  Epoch raising_to_;
  Lease lease_;
  bool serving_ = false;
  Instant progressed_at_;

  std::vector<Replica> replicas_;  // By peer.
  Fetch replay_;

  WriterLog log_;
  TxId epoch_start_;
  TxId committed_;
  TxId reported_;  // By Replayed, Elected or Committed.
  TxId purge_through_;

  TxId inherited_;  // All that earlier memberships committed lies up to here.
  std::optional<Change> change_;
  std::optional<MembersChanged> changed_;
};

}  // namespace weft::quorum
