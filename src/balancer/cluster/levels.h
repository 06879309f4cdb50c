#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace weft::balancer {

/// All the disks of one storage type on one DataNode.
struct Store {
  int type = 0;
  std::uint64_t capacity_bytes = 0;
  std::uint64_t used_bytes = 0;
  /// What the operator allows.
  bool may_give = true;
  bool may_take = true;
  /// If not, it still counts, but is neither a source nor a target for now.
  bool available = true;
};

/// How far stores are from the mean use of their type, and which moves bring them closer. A store
/// is overfull or underfull if it is off by more than the threshold, a share of its capacity.
/// Stores are named by their positions.
class Levels {
 public:
  /// Of the overfull stores, only the `most_overfull` fullest are sources.
  Levels(std::span<const Store> stores, double threshold_percent,
         std::size_t most_overfull = SIZE_MAX);

  /// The least that must move before all are level that the operator allows to change.
  std::uint64_t LeftBytes() const;
  /// Whether that could go anywhere, were all stores available.
  bool HasPairs() const { return has_pairs_; }

  /// Stores above the mean, the fullest first.
  std::span<const std::size_t> sources() const { return sources_; }
  /// Stores below it, the emptiest first. One of each pair was not level at the start.
  std::span<const std::size_t> TargetsFor(std::size_t source) const;

  bool IsOverfull(std::size_t store) const { return ExcessOf(gauges_[store]) > 0; }
  bool IsUnderfull(std::size_t store) const { return LackOf(gauges_[store]) > 0; }
  /// Whether the underfull stores of this one's type lack more than the overfull ones must give.
  bool LackPrevails(std::size_t store) const;

  /// Whether the move helps an overfull source or an underfull target, goes from above the mean to
  /// below it, and takes neither store past the threshold on the other side.
  bool Allows(std::size_t source, std::size_t target, std::uint64_t bytes) const;
  void Move(std::size_t source, std::size_t target, std::uint64_t bytes);

 private:
  struct Gauge {
    int type = 0;
    double above_mean_bytes = 0;
    double allowed_bytes = 0;
  };
  struct Tier {
    double capacity_bytes = 0;
    double used_bytes = 0;
    std::int64_t excess_bytes = 0;
    std::int64_t lacking_bytes = 0;
    bool can_give = false;
    bool can_take = false;
    std::vector<std::size_t> targets;
    std::size_t underfull_targets = 0;
  };

  static std::int64_t ExcessOf(const Gauge& gauge);
  static std::int64_t LackOf(const Gauge& gauge);
  void Enter(std::size_t position, const Store& store, std::size_t& overfull_places);
  void Shift(std::size_t store, double bytes);

  std::vector<Gauge> gauges_;
  std::map<int, Tier> tiers_;  // By type.
  std::vector<std::size_t> sources_;
  bool has_pairs_ = false;
};

}  // namespace weft::balancer
