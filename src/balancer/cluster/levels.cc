#include "balancer/cluster/levels.h"

#include <algorithm>
#include <functional>

namespace weft::balancer {

Levels::Levels(std::span<const Store> stores, double threshold_percent, std::size_t most_overfull) {
  for (const Store& store : stores) {
    if (store.capacity_bytes == 0) continue;
    Tier& tier = tiers_[store.type];
    tier.capacity_bytes += static_cast<double>(store.capacity_bytes);
    tier.used_bytes += static_cast<double>(store.used_bytes);
  }
  std::vector<std::pair<double, std::size_t>> by_fullness;
  for (const Store& store : stores) {
    Gauge& gauge = gauges_.emplace_back(Gauge{.type = store.type});
    if (store.capacity_bytes == 0) continue;
    const Tier& tier = tiers_.at(store.type);
    const auto capacity = static_cast<double>(store.capacity_bytes);
    gauge.above_mean_bytes =
        static_cast<double>(store.used_bytes) - (capacity * tier.used_bytes / tier.capacity_bytes);
    gauge.allowed_bytes = capacity * threshold_percent / 100;
    by_fullness.emplace_back(gauge.above_mean_bytes / capacity, gauges_.size() - 1);
  }
  std::ranges::sort(by_fullness, std::greater());
  for (const auto& [share, position] : by_fullness)
    Enter(position, stores[position], most_overfull);
  for (auto& [type, tier] : tiers_) {
    std::ranges::reverse(tier.targets);
    has_pairs_ = has_pairs_ ||
                 (tier.can_give && tier.can_take && tier.excess_bytes + tier.lacking_bytes > 0);
  }
}

void Levels::Enter(std::size_t position, const Store& store, std::size_t& overfull_places) {
  const Gauge& gauge = gauges_[position];
  Tier& tier = tiers_.at(store.type);
  if (gauge.above_mean_bytes > 0 && store.may_give) {
    tier.excess_bytes += ExcessOf(gauge);
    if (IsOverfull(position)) {
      if (overfull_places == 0) return;
      --overfull_places;
    }
    tier.can_give = true;
    if (store.available) sources_.push_back(position);
  } else if (gauge.above_mean_bytes < 0 && store.may_take) {
    tier.lacking_bytes += LackOf(gauge);
    tier.can_take = true;
    if (!store.available) return;
    tier.targets.push_back(position);
    if (IsUnderfull(position)) ++tier.underfull_targets;
  }
}

std::int64_t Levels::ExcessOf(const Gauge& gauge) {
  return static_cast<std::int64_t>(std::max(gauge.above_mean_bytes - gauge.allowed_bytes, 0.0));
}

std::int64_t Levels::LackOf(const Gauge& gauge) {
  return static_cast<std::int64_t>(std::max(-gauge.above_mean_bytes - gauge.allowed_bytes, 0.0));
}

std::uint64_t Levels::LeftBytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [type, tier] : tiers_) bytes += std::max(tier.excess_bytes, tier.lacking_bytes);
  return bytes;
}

std::span<const std::size_t> Levels::TargetsFor(std::size_t source) const {
  const Gauge& gauge = gauges_[source];
  if (gauge.above_mean_bytes <= 0) return {};
  const Tier& tier = tiers_.at(gauge.type);
  return {tier.targets.data(), IsOverfull(source) ? tier.targets.size() : tier.underfull_targets};
}

bool Levels::LackPrevails(std::size_t store) const {
  const Tier& tier = tiers_.at(gauges_[store].type);
  return tier.lacking_bytes > tier.excess_bytes;
}

bool Levels::Allows(std::size_t source, std::size_t target, std::uint64_t bytes) const {
  const Gauge& from = gauges_[source];
  const Gauge& to = gauges_[target];
  const auto amount = static_cast<double>(bytes);
  return from.type == to.type && from.above_mean_bytes > 0 && to.above_mean_bytes < 0 &&
         (IsOverfull(source) || IsUnderfull(target)) &&
         from.above_mean_bytes - amount >= -from.allowed_bytes &&
         to.above_mean_bytes + amount <= to.allowed_bytes;
}

void Levels::Move(std::size_t source, std::size_t target, std::uint64_t bytes) {
  Shift(source, -static_cast<double>(bytes));
  Shift(target, static_cast<double>(bytes));
}

void Levels::Shift(std::size_t store, double bytes) {
  Gauge& gauge = gauges_[store];
  const Gauge before = gauge;
  gauge.above_mean_bytes += bytes;
  Tier& tier = tiers_.at(gauge.type);
  tier.excess_bytes += ExcessOf(gauge) - ExcessOf(before);
  tier.lacking_bytes += LackOf(gauge) - LackOf(before);
}

}  // namespace weft::balancer
