#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>

#include "quorum/options.h"
#include "quorum/outgoing.h"
#include "quorum/roster.h"
#include "quorum/run.h"

namespace weft::quorum {

/// Between attempts on a peer that fails.
inline constexpr std::chrono::milliseconds kRetryPause(100);
/// For how long entries are awaited from one voter before another is asked too.
inline constexpr std::chrono::milliseconds kReadPatience(100);

/// What outlasts a Participant's roles.
struct Context {
  explicit Context(Options given)
      : options(std::move(given)), random(options.seed), roster(options.addresses) {}

  bool uses_leases() const { return options.lease.count() > 0; }
  /// From zero to `longest`.
  Duration Jitter(Duration longest) { return Duration(random() % (longest.count() + 1)); }
  /// Doubled for each election that has failed in a row, so that slow disks get their time.
  Duration Stretch(Duration span) const { return span * (1U << std::min(setbacks, 3U)); }

  Request NewRequest(std::uint64_t voter_id = 0) const;
  Request NewPromise(Request::Promise::Kind kind, Epoch epoch, std::uint64_t writer_id) const;

  const Options options;
  std::mt19937_64 random;
  Roster roster;
  /// As of the last response or tick.
  Instant now;
  Stance stance = Stance::kCandidate;
  /// The last entry that the NameNode has, or has been handed. It stands still while it writes.
  Position delivered;
  Epoch highest_promised;
  unsigned setbacks = 0;
};

/// Finds the earliest of some instants that has not come yet.
class Alarm {
 public:
  Alarm(Instant now, Duration longest) : now_(now), at_(now + longest) {}

  void Consider(Instant instant) {
    if (instant > now_) at_ = std::min(at_, instant);
  }
  Instant at() const { return at_; }

 private:
  Instant now_;
  Instant at_;
};

/// One stage of a run. The calls are as in Participant, which sees to it that a role is asked
/// only about idle lanes, and hears only the responses to its own requests.
class Role {
 public:
  virtual ~Role() = default;

  virtual bool HasRequest(std::size_t peer, Lane lane) const = 0;
  virtual Outgoing TakeRequest(std::size_t peer, Lane lane, Instant sent) = 0;
  virtual void OnResponse(std::size_t peer, Lane lane, Result<Response> response) = 0;
  /// Names each instant at which the role would act, or HasRequest change.
  virtual void SetAlarm(Alarm& alarm) const = 0;
  virtual Result<void> CheckAvailable() const = 0;
};

}  // namespace weft::quorum
