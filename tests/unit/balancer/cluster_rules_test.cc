#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include "balancer/cluster/host_set.h"
#include "balancer/cluster/levels.h"
#include "balancer/cluster/rack_rule.h"
#include "balancer/cluster/run_lease.h"

namespace weft::balancer {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<Store> StoresOfAThousand(std::initializer_list<std::uint64_t> used) {
  std::vector<Store> stores;
  for (const std::uint64_t bytes : used) {
    stores.push_back({.capacity_bytes = 1000, .used_bytes = bytes});
  }
  return stores;
}

std::vector<std::size_t> Listed(std::span<const std::size_t> stores) {
  return {stores.begin(), stores.end()};
}

TEST(Levels, WhatIsLeftIsTheLargerOfExcessAndLack) {
  EXPECT_EQ(Levels(StoresOfAThousand({600, 500, 400}), 10).LeftBytes(), 0);
  EXPECT_EQ(Levels(StoresOfAThousand({600, 600, 600, 200}), 10).LeftBytes(), 200);
  EXPECT_EQ(Levels(StoresOfAThousand({800, 400, 400, 400}), 5).LeftBytes(), 250);
  EXPECT_EQ(Levels({}, 10).LeftBytes(), 0);
}

TEST(Levels, StoresAreComparedByShareAndWithinTheirType) {
  const std::vector<Store> stores = {{.capacity_bytes = 4000, .used_bytes = 2000},
                                     {.capacity_bytes = 1000, .used_bytes = 500},
                                     {.type = 1, .capacity_bytes = 1000, .used_bytes = 400},
                                     {.type = 1, .capacity_bytes = 1000, .used_bytes = 0},
                                     {.type = 2}};
  const Levels levels(stores, 10);
  EXPECT_EQ(levels.LeftBytes(), 100);
  EXPECT_THAT(Listed(levels.sources()), ElementsAre(2));
  EXPECT_THAT(Listed(levels.TargetsFor(2)), ElementsAre(3));
}

TEST(Levels, OneOfEachPairIsOutOfBounds) {
  const Levels levels(StoresOfAThousand({550, 800, 450, 200}), 10);
  EXPECT_THAT(Listed(levels.sources()), ElementsAre(1, 0));
  EXPECT_THAT(Listed(levels.TargetsFor(1)), ElementsAre(3, 2));
  EXPECT_THAT(Listed(levels.TargetsFor(0)), ElementsAre(3));
  EXPECT_FALSE(levels.Allows(0, 2, 1));
  EXPECT_FALSE(levels.Allows(1, 0, 1));
  EXPECT_FALSE(levels.Allows(2, 3, 1));
}

TEST(Levels, NoMoveTakesAStorePastTheOtherBound) {
  Levels levels(StoresOfAThousand({550, 800, 450, 200}), 10);
  EXPECT_TRUE(levels.Allows(1, 2, 150));
  EXPECT_FALSE(levels.Allows(1, 2, 151));
  EXPECT_TRUE(levels.Allows(0, 3, 150));
  EXPECT_FALSE(levels.Allows(0, 3, 151));
  levels.Move(1, 3, 200);
  EXPECT_EQ(levels.LeftBytes(), 0);
  EXPECT_FALSE(levels.Allows(1, 3, 1));
}

TEST(Levels, WhatTheOperatorRulesOutIsNotLeftToDo) {
  std::vector<Store> stores = StoresOfAThousand({900, 500, 450, 150});
  stores[0].may_give = false;
  const Levels without_source(stores, 10);
  EXPECT_EQ(without_source.LeftBytes(), 250);
  EXPECT_FALSE(without_source.HasPairs());
  stores[3].may_take = false;
  EXPECT_EQ(Levels(stores, 10).LeftBytes(), 0);
}

TEST(Levels, StoreThatIsAwayStillCounts) {
  std::vector<Store> stores = StoresOfAThousand({800, 200});
  stores[1].available = false;
  const Levels levels(stores, 10);
  EXPECT_EQ(levels.LeftBytes(), 200);
  EXPECT_TRUE(levels.HasPairs());
  EXPECT_THAT(Listed(levels.TargetsFor(0)), IsEmpty());
}

TEST(Levels, OnlyTheFullestOfTheOverfullGiveUnderALimit) {
  const auto stores = StoresOfAThousand({700, 900, 550, 800, 25, 25});
  EXPECT_THAT(Listed(Levels(stores, 10, 2).sources()), ElementsAre(1, 3, 2));
  EXPECT_THAT(Listed(Levels(stores, 10, 0).sources()), ElementsAre(2));
}

using RackCounts = std::array<int, 4>;

// The pieces that are left when the 1, 2, 3 and 4 fullest racks are lost.
RackCounts Survivors(RackCounts counts) {
  std::ranges::sort(counts, std::greater());
  RackCounts left{};
  for (int lost = 1; lost < std::ssize(counts); ++lost) {
    for (int rack = lost; rack < std::ssize(counts); ++rack) left[lost - 1] += counts[rack];
  }
  return left;
}

void ExpectRuleMatchesLosses(const RackCounts& others, int from, int to) {
  constexpr std::array<std::string_view, 4> kRacks = {"/a", "/b", "/c", "/d"};
  std::vector<Spot> spots;
  for (int rack = 0; rack < 4; ++rack) spots.insert(spots.end(), others[rack], {"n", kRacks[rack]});
  RackCounts before = others;
  RackCounts after = others;
  ++before[from];
  ++after[to];
  const auto keeps = [&](bool striped) {
    return KeepsTolerance(striped, spots, {"from", kRacks[from]}, {"to", kRacks[to]});
  };
  EXPECT_EQ(keeps(true),
            std::ranges::equal(Survivors(after), Survivors(before), std::greater_equal()));
  EXPECT_EQ(keeps(false), std::ranges::count(after, 0) <= std::ranges::count(before, 0));
}

TEST(RackRule, AllowsJustTheMovesAfterWhichEveryLossOfRacksLeavesAsMuch) {
  for (int layout = 0; layout < 256; ++layout) {
    const RackCounts others = {layout & 3, (layout >> 2) & 3, (layout >> 4) & 3, layout >> 6};
    ExpectRuleMatchesLosses(others, 0, 0);
    ExpectRuleMatchesLosses(others, 0, 1);
  }
}

TEST(RackRule, NoNodeGetsASecondPiece) {
  const std::vector<Spot> others = {{"b", "/1"}};
  for (const bool striped : {false, true}) {
    EXPECT_TRUE(KeepsTolerance(striped, others, {"a", "/1"}, {"c", "/1"}));
    EXPECT_FALSE(KeepsTolerance(striped, others, {"a", "/1"}, {"b", "/1"}));
    EXPECT_FALSE(KeepsTolerance(striped, others, {"a", "/1"}, {"a", "/1"}));
  }
}

TEST(RunLease, BarsOthersUntilItIsReleasedOrLapses) {
  using enum RunLease::Verdict;
  constexpr std::chrono::seconds kAlmost = RunLease::kTerm - std::chrono::seconds(1);
  RunLease lease;
  Instant now;
  EXPECT_EQ(lease.Claim(1, false, now), kGranted);
  EXPECT_EQ(lease.Claim(1, true, now += kAlmost), kRenewed);
  EXPECT_EQ(lease.Claim(2, false, now += kAlmost), kBarred);
  EXPECT_EQ(lease.Claim(2, false, now += kAlmost), kGranted);
  EXPECT_EQ(lease.Claim(1, true, now), kBarred);
  lease.Release();
  EXPECT_EQ(lease.Claim(3, false, now), kGranted);
}

TEST(RunLease, NewActiveKeepsItForTheRunThatHadIt) {
  using enum RunLease::Verdict;
  const Instant now;
  RunLease lease = RunLease::Inherited(now);
  EXPECT_EQ(lease.Claim(2, false, now), kBarred);
  EXPECT_EQ(lease.Claim(1, true, now), kGranted);
  lease.Release();
  EXPECT_EQ(lease.Claim(2, false, now), kGranted);
  EXPECT_EQ(RunLease::Inherited(now).Claim(2, false, now + RunLease::kTerm), kGranted);
}

TEST(HostSet, MatchesByAddressOrNameAndByPortIfOneIsGiven) {
  HostSet set;
  set.Add({.host = "worker1"});
  set.Add({.host = "10.0.0.2", .port = 9866});
  EXPECT_TRUE(set.Has("10.0.0.1", "Worker1", 1));
  EXPECT_TRUE(set.Has("10.0.0.2", "worker2", 9866));
  EXPECT_FALSE(set.Has("10.0.0.2", "worker2", 9867));
  EXPECT_FALSE(set.Has("10.0.0.3", "worker10", 9866));
}

}  // namespace
}  // namespace weft::balancer
