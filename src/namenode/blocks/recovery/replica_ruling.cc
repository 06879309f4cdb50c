#include <algorithm>

#include "namenode/blocks/recovery/ruling.h"

// Every replica holds a prefix of the same bytes, so any length is right that loses nothing which
// the writer was told is safe.
namespace weft::namenode {
namespace {

class ReplicaJudge {
 public:
  ReplicaJudge(const RecoveryOrder& order, std::span<const Testimony> testimonies)
      : order_(order), testimonies_(testimonies) {}

  std::optional<Ruling> Rule(Duration waited) const {
    if (const std::optional<std::uint64_t> length = ProvenLength()) return KeepAt(*length);

    std::uint64_t longest = 0;
    for (const Testimony& each : testimonies_) longest = std::max(longest, each.length);
    const bool whole = longest >= order_.reopened_bytes;
    const bool vouched = std::ranges::any_of(
        testimonies_, [&](const Testimony& each) { return HasAllThatWasSynced(each); });
    if (std::ranges::any_of(testimonies_, &Testimony::silent)) {
      const bool lost = longest < order_.row.length;
      if (!vouched || waited < (lost ? kPatienceAfterLoss : Duration(kPatienceInDoubt))) return {};
    }
    // A disk that hung, or was not mounted, may come back with the only bytes that were synced.
    if (!vouched && waited < kPatienceAfterLoss &&
        std::ranges::count(testimonies_, Testimony::Kind::kDiskLost, &Testimony::kind) > 0) {
      return {};
    }
    // Durable bytes are gone. Readers must be told so, and not be given a shorter file.
    if (!whole) return Ruling{.length = order_.reopened_bytes};
    if (!vouched && longest == 0) return Ruling{.length = order_.row.length};
    return KeepAt(longest);
  }

 private:
  // Go and Rust append under the old stamp, so a holder outside their pipeline looks current.
  bool FollowedWriter(const Testimony& testimony) const {
    return testimony.has_replica() && (testimony.from_target || testimony.stamp > order_.row.stamp);
  }

  bool HasAllThatWasSynced(const Testimony& testimony) const {
    if (testimony.length < order_.reopened_bytes) return false;
    return FollowedWriter(testimony) ||
           (testimony.from_target && testimony.kind == Testimony::Kind::kNoReplica);
  }

  // From the replicas that have all that was flushed. Among open ones the shortest decides, so that
  // the others can be kept too.
  std::optional<std::uint64_t> ProvenLength() const {
    std::uint64_t finalized = 0;
    std::uint64_t open = 0;
    bool proven = false;
    for (const Testimony& each : testimonies_) {
      if (!FollowedWriter(each) || each.kind == Testimony::Kind::kRestarted ||
          each.length < order_.row.length) {
        continue;
      }
      proven = true;
      if (each.kind == Testimony::Kind::kFinalized) {
        finalized = std::max(finalized, each.length);
      } else if (each.length > 0) {
        open = open == 0 ? each.length : std::min(open, each.length);
      }
    }
    if (!proven) return {};
    return std::max(finalized, open);
  }

  Ruling KeepAt(std::uint64_t length) const {
    Ruling ruling{.length = order_.truncating ? order_.row.length : length};
    if (ruling.length == 0) return ruling;
    // A holder outside the pipeline may have been left out for being corrupt.
    std::vector<std::size_t> outsiders;
    for (std::size_t i = 0; i < testimonies_.size(); ++i) {
      if (testimonies_[i].length < ruling.length) continue;
      (FollowedWriter(testimonies_[i]) ? ruling.keepers : outsiders).push_back(i);
    }
    if (ruling.keepers.empty()) ruling.keepers = std::move(outsiders);
    return ruling;
  }

  const RecoveryOrder& order_;
  std::span<const Testimony> testimonies_;
};

}  // namespace

std::optional<Ruling> RuleOnReplicas(const RecoveryOrder& order,
                                     std::span<const Testimony> testimonies, Duration waited) {
  return ReplicaJudge(order, testimonies).Rule(waited);
}

}  // namespace weft::namenode
