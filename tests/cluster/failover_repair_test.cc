// How NameNodes and JournalNodes come back, and what they do while they cannot work.

#include <filesystem>
#include <future>
#include <set>

#include "cluster/ha_calls.h"
#include "common/disk.h"
#include "common/text.h"
#include "support/eventually.h"
#include "support/results.h"

namespace weft::test {
namespace {

/// The numbers of the segments that a JournalNode holds.
std::set<int> SegmentsOn(const MiniCluster& cluster, const std::string& journalnode) {
  std::set<int> numbers;
  for (const std::string& file :
       Must(LocalDisk().List(cluster.HomeOf(journalnode) + "/edits/minicluster"))) {
    if (!file.starts_with("segment-")) continue;
    if (const auto number = ParseInteger<int>(file.substr(file.find('-') + 1))) {
      numbers.insert(*number);
    }
  }
  return numbers;
}

class Repair : public testing::Test {
 protected:
  /// Edits until a JournalNode has purged every segment that it held before.
  void OutgrowTheJournalOf(const std::string& journalnode) const {
    const int last = *SegmentsOn(cluster_, journalnode).rbegin();
    std::string deep = "/large";
    for (int depth = 0; depth < 30; ++depth) deep += "/" + std::string(250, 'x');
    const auto limit = SystemClock().Now() + std::chrono::minutes(2);
    while (*SegmentsOn(cluster_, journalnode).begin() <= last) {
      ASSERT_LT(SystemClock().Now(), limit) << "the journal is not purged";
      ASSERT_OK(cluster_.fs().Mkdirs(deep));
      ASSERT_OK(cluster_.fs().Delete("/large", true));
    }
  }

  void AwaitVote(const std::string& journalnode) const {
    Must(cluster_.fs().Mkdirs(fmt::format("/awaiting/{}", journalnode)));
    Must(cluster_.fs().Delete("/awaiting", true));
    const std::uint64_t txid = Must(cluster_.StateOf(cluster_.Active())).applied_txid();
    ASSERT_TRUE(Eventually([&] {
      return VotesAndHolds(cluster_, cluster_.Active(), journalnode, txid);
    })) << journalnode;
  }

  /// With only these daemons left, the namespace has `/kept` and takes changes.
  void ExpectWholeWithOnly(const MiniCluster::Names& left) const {
    MiniCluster::Names lost = cluster_.daemons();
    std::erase_if(lost,
                  [&](const std::string& name) { return std::ranges::count(left, name) > 0; });
    cluster_.Kill(lost);
    EXPECT_OK(cluster_.fs().Rename("/kept", "/still-kept"));
  }

  void SetUp() override { Must(cluster_.fs().Mkdirs("/kept")); }

  MiniCluster cluster_{
      {.namenodes = 2, .datanodes = 0, .journalnodes = 3, .settings = FrequentPurges()}};
  const std::string active_ = cluster_.Active();
  const std::string standby_ = cluster_.NameNodesBut(active_).front();
};

TEST_F(Repair, WithoutAQuorumTheNameNodesWaitAndResume) {
  cluster_.Kill({"jn0", "jn1"});
  auto change = std::async(std::launch::async, [&] { return cluster_.fs().Create("/waited"); });
  ASSERT_TRUE(Eventually([&] {
    const proto::HaState state = Must(cluster_.StateOf(active_));
    return state.role() != proto::HaState::ACTIVE &&
           state.fault().find(cluster_.AddressOf("jn0")) != std::string::npos;
  }));
  // One that starts meanwhile waits too.
  cluster_.Kill({standby_});
  cluster_.Launch({standby_});
  EXPECT_NE(Must(cluster_.StateOf(standby_)).role(), proto::HaState::ACTIVE);
  EXPECT_EQ(change.wait_for(Duration::zero()), std::future_status::timeout);
  cluster_.Launch({"jn1"});
  EXPECT_OK(change.get());
  EXPECT_TRUE(cluster_.Runs("nn0") && cluster_.Runs("nn1"));
  EXPECT_OK(AwaitEqualDigests(cluster_));
}

TEST_F(Repair, AllJournalNodesMayRestartTogether) {
  const MiniCluster::Names journal = cluster_.DaemonsOf("jn");
  for (int round = 0; round < 4; ++round) {
    round % 2 == 0 ? cluster_.Kill(journal) : cluster_.Stop(journal);
    cluster_.Launch(journal);
    EXPECT_OK(cluster_.fs().Mkdirs(fmt::format("/kept/{}", round)));
  }
  EXPECT_EQ(Must(cluster_.fs().List("/kept")).size(), 4);
  EXPECT_TRUE(cluster_.Runs("nn0") && cluster_.Runs("nn1"));
}

TEST_F(Repair, AnEmptyNameNodeCopiesItsPeer) {
  OutgrowTheJournalOf("jn0");
  cluster_.Wipe({active_});
  cluster_.Start({active_});
  EXPECT_OK(AwaitEqualDigests(cluster_));
  ExpectWholeWithOnly({active_, "jn0", "jn1"});
}

TEST_F(Repair, TheJournalIsPurgedPastAnAbsentNameNodeWhichThenCopiesItsPeer) {
  cluster_.Kill({standby_});
  for (int round = 0; round < 2; ++round) OutgrowTheJournalOf("jn0");
  for (const std::string& journalnode : cluster_.DaemonsOf("jn")) {
    EXPECT_TRUE(Eventually([&] { return SegmentsOn(cluster_, journalnode).size() <= 2; }));
  }
  cluster_.Start({standby_});
  EXPECT_OK(AwaitEqualDigests(cluster_));
  ExpectWholeWithOnly({standby_, "jn1", "jn2"});
}

TEST_F(Repair, AFailoverMayRestOnAJournalNodeThatLags) {
  cluster_.Kill({"jn0", standby_});
  Must(cluster_.fs().Mkdirs("/kept/missed"));
  cluster_.Kill({active_, "jn1"});
  cluster_.Start({"jn0", standby_});
  EXPECT_OK(cluster_.fs().Stat("/kept/missed"));
}

TEST_F(Repair, AJournalNodeThatMissedPurgedEditsRejoins) {
  cluster_.Kill({"jn0"});
  OutgrowTheJournalOf("jn1");
  cluster_.Launch({"jn0"});
  AwaitVote("jn0");
  ExpectWholeWithOnly({standby_, "jn0", "jn1"});
}

TEST_F(Repair, EveryJournalNodeMayBeWipedInTurn) {
  for (const std::string& journalnode : cluster_.DaemonsOf("jn")) {
    cluster_.Wipe({journalnode});
    cluster_.Launch({journalnode});
    AwaitVote(journalnode);
  }
  ExpectWholeWithOnly({standby_, "jn0", "jn2"});
}

TEST_F(Repair, ADamagedJournalNodeIsRepaired) {
  AwaitVote("jn0");
  cluster_.Kill({"jn0"});
  for (const auto& file :
       std::filesystem::directory_iterator(cluster_.HomeOf("jn0") + "/edits/minicluster")) {
    if (!file.path().filename().string().starts_with("segment-")) continue;
    // In the first batch, which others follow.
    Must(Must(LocalDisk().Open(file.path(), OpenMode::kReadWrite))->WriteAt(530, AsBytes("rot")));
  }
  cluster_.Launch({"jn0"});
  AwaitVote("jn0");
  ExpectWholeWithOnly({standby_, "jn0", "jn1"});
}

TEST_F(Repair, JournalNodesAreReplacedLive) {
  for (const std::string old : {"jn0", "jn1"}) {
    const std::string fresh = cluster_.AddJournalNode();
    ASSERT_OK(ChangeJournal("addJournalNode", cluster_, fresh));
    AwaitVote(fresh);
    ASSERT_OK(ChangeJournal("removeJournalNode", cluster_, old));
    cluster_.Wipe({old});
  }
  // The site files still name the first three, of which one is left to ask the way.
  cluster_.Kill({active_, standby_});
  cluster_.Start({standby_});
  ExpectWholeWithOnly({standby_, "jn3", "jn4"});
}

class Foreigners : public Repair {
 protected:
  /// Gives a daemon of this cluster the data of its namesake in another.
  void Transplant(const std::string& name, const std::string& folder) const {
    const MiniCluster other({.namenodes = 2, .datanodes = 0, .journalnodes = 3});
    Must(other.fs().Mkdirs("/foreign"));
    other.Stop(other.daemons());
    cluster_.Wipe({name});
    std::filesystem::rename(other.HomeOf(name) + folder, cluster_.HomeOf(name) + folder);
  }
};

TEST_F(Foreigners, AnotherClustersNameNodeIsNeverActive) {
  Transplant(standby_, "/name");
  cluster_.Launch({standby_});
  cluster_.Kill({active_});
  EXPECT_TRUE(Eventually([&] {
    return Must(cluster_.StateOf(standby_)).fault().find("cluster") != std::string::npos;
  }));
  EXPECT_FAILS(TransitionTo("Active", cluster_, standby_), Code::kIo, "cluster");
  cluster_.Launch({active_});
  EXPECT_OK(cluster_.fs().Stat("/kept"));
  EXPECT_EQ(cluster_.Active(), active_);
}

TEST_F(Foreigners, AnotherClustersJournalNodeIsRefusedAndLeftAlone) {
  Transplant("jn0", "/edits");
  const std::string record = cluster_.HomeOf("jn0") + "/edits/minicluster/voter";
  const std::string before = Must(ReadWholeFile(LocalDisk(), record));
  cluster_.Launch({"jn0"});
  EXPECT_TRUE(Eventually([&] {
    const auto list = Must(JournalMembers(cluster_, cluster_.Active()));
    return std::ranges::any_of(list.members(), [](const auto& member) {
      return member.fault().find("cluster") != std::string::npos;
    });
  }));
  ExpectWholeWithOnly({standby_, "jn0", "jn1", "jn2"});
  EXPECT_EQ(Must(ReadWholeFile(LocalDisk(), record)), before);
}

}  // namespace
}  // namespace weft::test
