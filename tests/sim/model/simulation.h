#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The journal's protocol, src/quorum, on simulated clocks, disks and networks.
namespace weft::sim {

/// The promise that a run has seen broken.
enum class Breach : std::uint8_t {
  kTwoWriters,
  kLostEdit,
  kChangedEdit,
  kUncommittedEdit,
  kOutOfOrder,
  kStaleRead,
  kWrongEnding,
  kNoRecovery,
  kSlowFailover,
  kNeedlessFailover,
};

/// A fault put in on purpose, around the real code, to show that the checks can fail.
enum class Plant : std::uint8_t {
  kNone,
  kAckBeforeSync,
  kForgetPromise,
  kForgetLease,
  kKeepIdentity,
  kDriftPastMargin,
  kFollowUncommitted,
  kCommitOnMinority,
  kShareWriterId,
  kAlterPayload,
  kSkipEntries,
  kPurgeUnflushed,
  kNeverEnroll,
  kDoubleLease,
  kRenewBehindDisk,
};
inline constexpr auto kPlantNames = std::to_array<std::string_view>(
    {"none", "ack-before-sync", "forget-promise", "forget-lease", "keep-identity",
     "drift-past-margin", "follow-uncommitted", "commit-on-minority", "share-writer-id",
     "alter-payload", "skip-entries", "purge-unflushed", "never-enroll", "double-lease",
     "renew-behind-disk"});

/// What runs reach. Checks prove little about what never happens, so each kind is counted.
enum class Feat : std::uint8_t {
  kStep,
  kElection,
  kCommit,
  kFollowedEntry,
  kLeaseRead,
  kLeaseRegained,
  kDeposal,
  kResignation,
  kRaisedEpoch,
  kTimedFailover,
  kTimedHandover,
  kLostMessage,
  kDuplicate,
  kLateRequest,
  kTruncation,
  kCopyBetweenVoters,
  kSkipToBase,
  kTornWrite,
  kRottenLastBatch,
  kRottenRead,
  kDamagedDisk,
  kLostDisk,
  kFullDisk,
  kRenewalDuringSync,
  kReadmission,
  kAddedMember,
  kRemovedMember,
  kPurgedFollower,
};
inline constexpr auto kFeatNames = std::to_array<std::string_view>({"steps",
                                                                    "elections",
                                                                    "entries committed",
                                                                    "entries followed",
                                                                    "reads under a lease",
                                                                    "leases regained",
                                                                    "writers deposed",
                                                                    "resignations",
                                                                    "epochs raised",
                                                                    "timed failovers",
                                                                    "timed handovers",
                                                                    "messages lost",
                                                                    "requests duplicated",
                                                                    "requests delivered late",
                                                                    "tails truncated",
                                                                    "copies between voters",
                                                                    "logs skipped to a base",
                                                                    "torn writes",
                                                                    "rotten last batches",
                                                                    "rotten reads",
                                                                    "damaged disks",
                                                                    "lost disks",
                                                                    "full-disk refusals",
                                                                    "renewals during a sync",
                                                                    "voters readmitted",
                                                                    "members added",
                                                                    "members removed",
                                                                    "followers purged"});

/// By Feat.
using Tally = std::array<std::uint64_t, kFeatNames.size()>;

struct Violation {
  Breach breach;
  /// With the seed and the simulated time.
  std::string story;
};

struct Settings {
  Plant plant = Plant::kNone;
  /// Prints every fault, message and event.
  bool trace = false;
};

/// Runs one seed up to its first violation, and adds to `tally`. The same seed and plant give the
/// same run. If the product stops the process, the seed is printed first. One thread at a time.
std::optional<Violation> Simulate(std::uint64_t seed, const Settings& settings, Tally& tally);

}  // namespace weft::sim
