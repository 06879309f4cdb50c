#pragma once

#include <vector>

#include "quorum/protocol.h"

namespace weft::quorum {

/// The epoch of every entry in a log, without the entries. An epoch has one writer, so two outlines
/// are enough to tell where two logs part.
class Outline {
 public:
  /// An empty log whose first entry will follow `base`.
  explicit Outline(Position base = {}) : marks_{base} {}

  static Result<Outline> From(const Response::State& state);
  void CopyTo(Response::State& state) const;

  /// The position before the first entry.
  Position base() const { return marks_.front(); }
  Position last() const { return marks_.back(); }

  /// `txid` must lie from the base to the last.
  Position At(TxId txid) const;
  /// Whether `position` is an entry's or the base.
  bool Holds(Position position) const;
  /// The last txid known to be the same entry in both logs, or 0.
  TxId LastInCommon(const Outline& other) const;
  /// The last txid that the log is known to hold committed, given that `committed` is.
  TxId CommittedThrough(Position committed) const;

  /// Adds one entry.
  void Extend(Epoch epoch);
  /// Replaces all after `batch.previous`, or the whole log if it does not hold that.
  void Overwrite(const Batch& batch);
  /// Moves the base forward to `txid`, if it is not there yet.
  void DropThrough(TxId txid);

 private:
  // The base, then the last entry of each epoch.
  std::vector<Position> marks_;
};

}  // namespace weft::quorum
