#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/ids.h"
#include "common/result.h"

// The terms of a NameNode's run. Free of protobuf.
namespace weft::quorum {

/// Why a run has ended.
enum class Ending : std::uint8_t {
  /// It resigned or was outbid. An entry not reported as committed may or may not be in the
  /// journal; the next run delivers it if it is.
  kDeposed,
  /// The entries after the applied position are gone, so only a checkpoint can lead on.
  kPurged,
  /// The journal ends before the applied position or has another entry there, or OnEntries failed.
  kFailed,
};

/// What a NameNode does while it is not the writer.
enum class Stance : std::uint8_t {
  /// Follows in few, large steps, a fraction of a second behind.
  kFollower,
  /// The same, and stands for election when no lease is in force.
  kCandidate,
  /// Follows as closely as it can, at a cost to the writer and the JournalNodes.
  kObserver,
};

/// A JournalNode, as the writer sees it.
struct Member {
  std::string address;
  /// False while it is being brought up to date, or waits to be repaired.
  bool votes = false;
  TxId synced;
  /// Why it is not taking part, if that is known.
  std::optional<Error> fault;
};

}  // namespace weft::quorum
