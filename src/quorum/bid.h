#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "quorum/role.h"
#include "quorum/tally.h"
#include "quorum/view.h"

namespace weft::quorum {

/// One attempt at one epoch.
class Bid final : public Role {
 public:
  Bid(Context& context, Epoch epoch);

  bool HasRequest(std::size_t peer, Lane lane) const override;
  Outgoing TakeRequest(std::size_t peer, Lane lane, Instant sent) override;
  void OnResponse(std::size_t peer, Lane lane, Result<Response> response) override;
  void SetAlarm(Alarm& alarm) const override;
  Result<void> CheckAvailable() const override;

  Epoch epoch() const { return epoch_; }
  std::uint64_t writer_id() const { return writer_id_; }
  /// Null unless the peer has promised.
  const View* GrantOf(std::size_t peer) const;

  /// The log to adopt, once the bid is won. It holds what is delivered.
  const Outline* WonLog() const;
  /// Unless it is won, whether to give up.
  bool IsHopeless() const;

 private:
  struct Answer {
    bool given = false;
    Instant ask_at;  // Never, once it has granted or refused.
    std::optional<View> grant;
  };

  Tally TallyGrants() const;

  Context& context_;
  Roster& roster_;
  const Epoch epoch_;
  const std::uint64_t writer_id_;
  const Instant started_;
  Instant deadline_;
  std::vector<Answer> answers_;  // By peer.
  bool granted_ = false;
  bool refused_ = false;
  bool outdated_ = false;  // A voter has a newer membership.
};

}  // namespace weft::quorum
