#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "quorum/event.h"
#include "quorum/role.h"
#include "quorum/tally.h"
#include "quorum/view.h"

namespace weft::quorum {

/// A NameNode that is not the writer. It polls every voter, and so learns the membership, the
/// commit point and whether a lease is in force. It fetches committed entries from any one voter
/// that has them. Nothing that it sends changes a voter.
class Follower final : public Role {
 public:
  /// It will not bid for `backoff`.
  Follower(Context& context, Duration backoff);

  bool HasRequest(std::size_t peer, Lane lane) const override;
  Outgoing TakeRequest(std::size_t peer, Lane lane, Instant sent) override;
  void OnResponse(std::size_t peer, Lane lane, Result<Response> response) override;
  void SetAlarm(Alarm& alarm) const override;
  Result<void> CheckAvailable() const override;

  /// A lease is about to be freed: asks at once, and often for a while.
  void Hurry();

  bool HasBatch() const { return batch_.has_value(); }
  Batch TakeBatch() { return *std::exchange(batch_, std::nullopt); }

  /// Set if the journal does not lead on from what is delivered.
  std::optional<Ended> Verdict() const;
  /// The pre-vote: set if a majority would grant this epoch now, and the run could go on from
  /// there.
  std::optional<Epoch> WinnableEpoch() const;

 private:
  struct Contact {
    std::optional<View> view;
    Instant viewed_at;
    // What was fetched before the view was asked for. That was committed by then.
    Position viewed_after;
    Instant view_asked_at;

    Instant next_poll;
    Instant next_watch;
    Instant asked_at;
    Position asked_after;
    bool fetching = false;

    // The last fetch was after the first, through the second. The same would be in vain.
    std::pair<Position, Position> tried;
    Instant missed_at;  // When a fetch last came back empty or late.
    bool unreadable = false;
  };

  bool IsWanted(std::size_t peer) const;
  /// Null unless the peer has answered, about the journal that a majority is known to hold.
  const View* ViewOf(std::size_t peer) const;
  Tally TallyAll() const;
  bool CanSupply(std::size_t peer) const;
  std::optional<std::size_t> Source() const;

  void OnWatched(std::size_t peer, const Result<Response>& response);
  void OnPolled(std::size_t peer, Result<Response> response);
  Result<void> OnFetched(std::size_t peer, Batch& batch);
  void SchedulePoll(Contact& contact);

  // In follower_membership.cc.
  bool HasLiveMajority(const Membership& membership) const;
  bool ShouldAdopt(const Membership& other) const;
  void LearnMembership();

  Context& context_;
  Roster& roster_;
  std::vector<Contact> contacts_;  // By peer.
  bool confirmed_ = false;         // A majority has been seen to hold the roster's format.

  Position committed_;
  Position fetched_;
  std::optional<Batch> batch_;  // It ends at `fetched_`.

  // When a voter was last found to have lost entries. It may have passed them on first, so older
  // views of the others do not prove that they are gone.
  Instant loss_seen_at_ = Instant::min();

  Instant no_bid_before_;
  Instant hurry_until_;
  const Duration jitter_;  // Keeps candidates that wait for the same lease apart.
};

}  // namespace weft::quorum
