#include "datanode/mover/disk_balancer.h"

#include "several_disks.h"

namespace weft::datanode::store_test {
namespace {

using balancer::PairWork;
using balancer::PlanState;
using test::Eventually;
using testing::ElementsAre;
using testing::HasSubstr;

/// Tells the time that passes, unless a test takes it over.
class HeldClock final : public Clock {
 public:
  Instant Now() const override { return held ? manual.Now() : SystemClock().Now(); }
  std::int64_t UnixMillis() const override { return SystemClock().UnixMillis(); }

  std::atomic<bool> held = false;
  ManualClock manual;
};

class BalancingDisks : public SeveralDisks {
 public:
  ~BalancingDisks() override { SetHealth('b', kHealthy); }

 protected:
  static constexpr std::uint64_t kAll = kGiB;
  static constexpr std::uint64_t kStoredLarge = kLarge + (CeilDiv(kLarge, 512) * 4);

  struct Step {
    char from;
    char to;
    std::uint64_t bytes;
  };

  BalancingDisks() {
    Must(config.Set("dfs.disk.balancer.max.disk.throughputInMBperSec", "100000"));
    Must(Restart());
  }

  Result<void> Restart(std::string_view names = "abcd") {
    mover.reset();
    RETURN_IF_ERROR(Open(names));
    checker.emplace(*store, [this](const DamagedReplica& replica) { damaged = replica.name.id; });
    const auto may_arrive = [this](const std::string& disk_id) {
      const std::scoped_lock lock(mutex);
      asked.insert(disk_id);
      return arrivals-- > 0;
    };
    return mover.emplace(MoverContext{*store, *checker, clock, may_arrive}, disk).Start(config);
  }

  void Reconfigure(std::string_view key, std::string_view value) {
    Must(config.Set(key, value));
    Must(mover->Configure(config));
  }

  void AllowBatches(int count) {
    const std::scoped_lock lock(mutex);
    arrivals = count;
  }

  bool CopiesWaitFor(std::size_t disks) {
    return Eventually([&] { return std::scoped_lock(mutex), asked.size() == disks; });
  }

  void Fill(char name, int count, std::size_t length) {
    for (; count > 0; --count) {
      const auto id = static_cast<std::int64_t>(lengths.size() + 1);
      PutOn(name, Named(id), Pattern(length, id));
      lengths.push_back(length);
    }
  }

  void ExpectAllIntact() const {
    for (std::int64_t id = 1; id <= std::ssize(lengths); ++id) {
      EXPECT_TRUE(Holds(*store, Named(id), Pattern(lengths[id - 1], id))) << id;
    }
    std::size_t replicas = 0;
    for (const char name : Names()) replicas += CountOn(name);
    EXPECT_EQ(replicas, lengths.size());
  }

  Result<void> Submit(const std::vector<Step>& steps) {
    balancer::DiskPlan plan{.node_uuid = store->uuid(), .made_unix_ms = ++plans};
    for (const auto& [from, to, bytes] : steps) {
      plan.steps.push_back({.source = {IdOf(from)}, .destination = {IdOf(to)}, .bytes = bytes});
    }
    const std::string json = balancer::PlanJson(plan);
    return mover->Submit({.id = balancer::PlanIdOf(json), .json = json, .forced = true});
  }

  std::vector<PairWork> Outcome() {
    EXPECT_TRUE(Eventually([&] { return mover->status().state == PlanState::kDone; }));
    return mover->status().pairs;
  }

  Config config;
  HeldClock clock;
  std::vector<std::size_t> lengths;
  std::int64_t plans = 0;
  std::atomic<BlockId> damaged;
  std::mutex mutex;  // Guards the two below.
  std::set<std::string> asked;
  int arrivals = INT32_MAX;
  std::optional<ReplicaChecker> checker;
  std::optional<DiskBalancer> mover;
};

// From the failure catalogue: Apache's mover crashed.
TEST_F(BalancingDisks, APlanMayEmptyItsSource) {
  Fill('a', 20, kLarge);
  Fill('a', 30, 1000);
  Fill('a', 1, 0);
  const std::uint64_t used = store->Usage().front().used_bytes;
  for (const std::uint64_t moved : {used, std::uint64_t{0}}) {
    ASSERT_OK(Submit({{'a', 'b', kAll}}));
    const PairWork work = Outcome().at(0);
    EXPECT_EQ(work.moved_bytes, moved);
    EXPECT_EQ(work.errors, 0);
    EXPECT_THAT(work.trouble, HasSubstr("no replica that fits"));
  }
  EXPECT_EQ(CountOn('a'), 0);
  ExpectAllIntact();
  PutOn('a', Named(100), "still in service");
}

TEST_F(BalancingDisks, AllPairsRunAtOnceAndEachMovesWhatWasPlanned) {
  Fill('a', 12, kLarge);
  AllowBatches(0);
  ASSERT_OK(Submit({{'a', 'b', kStoredLarge},
                    {'a', 'c', (2 * kStoredLarge) + 1000},
                    {'a', 'd', (3 * kStoredLarge) - 1000}}));
  ASSERT_TRUE(CopiesWaitFor(3));
  EXPECT_EQ(CountOn('a'), 12);
  EXPECT_FAILS(Submit({}), Code::kAlreadyExists, "is still running");
  AllowBatches(INT32_MAX);
  for (const PairWork& work : Outcome()) EXPECT_EQ(work.trouble, "");
  EXPECT_THAT((std::array{CountOn('b'), CountOn('c'), CountOn('d')}), ElementsAre(1, 2, 3));
  EXPECT_EQ(mover->Progress().pairs.at(2).moved_bytes, 3 * kStoredLarge);
  ExpectAllIntact();
}

TEST_F(BalancingDisks, PairsThatShareADiskShareItsLimit) {
  Fill('a', 40, 10'000);
  Reconfigure("dfs.disk.balancer.max.disk.throughputInMBperSec", "1");
  clock.held = true;
  ASSERT_OK(Submit({{'a', 'b', kAll}, {'a', 'c', kAll}, {'a', 'd', kAll}}));
  Duration passed{};
  ASSERT_TRUE(Eventually([&] {
    passed += std::chrono::milliseconds(5);
    clock.manual.Advance(std::chrono::milliseconds(5));
    return CountOn('a') == 0;
  }));
  EXPECT_GE(std::chrono::duration<double>(passed).count() * kMiB, 40 * 10'000);
}

TEST_F(BalancingDisks, ARestartTakesAPlanUpWhereItWas) {
  Fill('a', 44, kLarge);
  AllowBatches(1);
  ASSERT_OK(Submit({{'a', 'b', 40 * kStoredLarge}}));
  ASSERT_TRUE(Eventually([&] { return CountOn('b') > 0; }));
  const std::string plan_id = mover->status().plan_id;
  ASSERT_OK(Restart());
  EXPECT_EQ(mover->status().state, PlanState::kRunning);
  AllowBatches(INT32_MAX);
  EXPECT_EQ(Outcome().at(0).moved_replicas, 40);
  EXPECT_EQ(CountOn('b'), 40);

  ASSERT_OK(Restart());
  EXPECT_EQ(mover->status().state, PlanState::kDone);
  EXPECT_EQ(mover->status().plan_id, plan_id);
  ExpectAllIntact();
}

TEST_F(BalancingDisks, ACancelledPlanStaysCancelledAndLeavesNothingBehind) {
  Fill('a', 2, kLarge);
  EXPECT_FAILS(mover->Cancel(""), Code::kNotFound, "has had none");
  AllowBatches(0);
  ASSERT_OK(Submit({{'a', 'b', kAll}}));
  ASSERT_TRUE(CopiesWaitFor(1));
  EXPECT_FAILS(mover->Cancel("other"), Code::kNotFound, mover->status().plan_id);
  ASSERT_OK(mover->Cancel(mover->status().plan_id));
  EXPECT_TRUE(Eventually([&] { return BytesUnder(PathOf('b') + "/blocks") == 0; }));
  ASSERT_OK(Restart());
  EXPECT_EQ(mover->status().state, PlanState::kCancelled);

  ASSERT_OK(Submit({{'a', 'b', kAll}}));
  Reconfigure("dfs.disk.balancer.enabled", "false");
  EXPECT_EQ(mover->status().state, PlanState::kCancelled);
  EXPECT_FAILS(Submit({}), Code::kIo, "dfs.disk.balancer.enabled");
  EXPECT_EQ(CountOn('a'), 2);
}

TEST_F(BalancingDisks, RotIsReportedAndTheRestMovesOn) {
  Reconfigure("dfs.disk.balancer.max.disk.errors", "0");
  Fill('a', 4, kLarge);
  Overwrite(fmt::format("{}/blocks/{}/0/0/blk_1", PathOf('a'), kStorePool), 5, "rot");
  ASSERT_OK(Submit({{'a', 'b', kAll}}));
  const PairWork work = Outcome().at(0);
  EXPECT_EQ(work.errors, 1);
  EXPECT_THAT(work.trouble, HasSubstr("blk_1"));
  EXPECT_EQ(damaged.load(), BlockId(1));
  EXPECT_EQ(Must(store->DiskOf(Named(1))), IdOf('a'));
  EXPECT_EQ(CountOn('b'), 3);
}

TEST_F(BalancingDisks, APairWhoseDiskFailsGivesUpAlone) {
  Fill('a', 10, kLarge);
  Fill('c', 2, kLarge);
  const std::vector<Step> steps = {{'a', 'b', kAll}, {'c', 'd', kAll}};
  AllowBatches(0);
  ASSERT_OK(Submit(steps));
  ASSERT_TRUE(CopiesWaitFor(2));
  SetHealth('b', EIO);
  AllowBatches(INT32_MAX);
  const std::vector<PairWork> pairs = Outcome();
  EXPECT_GT(pairs.at(0).errors, 0);
  EXPECT_EQ(pairs.at(1).moved_replicas, 2);

  // Its end was stored on another disk, which outranks the one that failed.
  SetHealth('b', kHealthy);
  ASSERT_OK(Restart());
  EXPECT_EQ(mover->status().state, PlanState::kDone);
  EXPECT_EQ(CountOn('a'), 10);
  ExpectAllIntact();
}

TEST_F(BalancingDisks, CopiesThatWaitLetGoOfADiskThatIsRemoved) {
  Fill('a', 2, kLarge);
  AllowBatches(0);
  ASSERT_OK(Submit({{'a', 'b', kAll}}));
  ASSERT_TRUE(CopiesWaitFor(1));
  ASSERT_OK(store->SetDirectories(Directories("acd")));
  EXPECT_THAT(Outcome().at(0).trouble, HasSubstr("given up"));
  EXPECT_TRUE(Eventually([&] { return LockDirectory(LocalDisk(), PathOf('b')).ok(); }));
  EXPECT_EQ(damaged.load(), BlockId());
  ExpectAllIntact();
}

TEST_F(BalancingDisks, AnAutomaticPlanEndsOnceItWouldDoHarmOrItsSettingIsOff) {
  ASSERT_OK(Restart("ab"));
  const auto comes_to_drain = [&](char name) {
    return Eventually([&] {
      const balancer::PlanStatus status = mover->status();
      return status.state == PlanState::kRunning && status.pairs.at(0).source_id == IdOf(name) &&
             status.pairs.at(0).planned_bytes >= kStoredLarge;
    });
  };
  Fill('a', 4, kLarge);
  AllowBatches(0);
  Reconfigure("dfs.disk.balancer.plan.threshold.percent", "0");
  Reconfigure("weft.disk.balancer.auto.interval", "1ms");
  Reconfigure("weft.disk.balancer.auto.enabled", "true");
  ASSERT_TRUE(comes_to_drain('a'));
  Fill('b', 8, kLarge);
  ASSERT_TRUE(comes_to_drain('b'));
  Reconfigure("weft.disk.balancer.auto.enabled", "false");
  EXPECT_TRUE(Eventually([&] { return mover->status().state == PlanState::kCancelled; }));
  ExpectAllIntact();
}

TEST_F(BalancingDisks, ADamagedRecordIsPassedOverAndANewerOneIsRefusedAndKept) {
  const std::string path = PathOf('a') + "/disk-balancer-plan";
  ASSERT_OK(ReplaceFile(LocalDisk(), path, "{\"vers"));
  ASSERT_OK(Restart());
  EXPECT_EQ(mover->status().state, PlanState::kNone);

  const std::string newer = R"({"version":2,"result":"unheard of"})";
  ASSERT_OK(ReplaceFile(LocalDisk(), path, newer));
  EXPECT_FAILS(Restart(), Code::kUnsupported, "version 2");
  EXPECT_EQ(Must(ReadWholeFile(LocalDisk(), path)), newer);
}

}  // namespace
}  // namespace weft::datanode::store_test
