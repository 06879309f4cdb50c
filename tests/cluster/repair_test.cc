#include <algorithm>
#include <csignal>
#include <set>

#include "cluster/mini_cluster.h"
#include "cluster/rot.h"
#include "support/eventually.h"
#include "support/pattern.h"

namespace weft::test {
namespace {

class BlockRepair : public testing::Test {
 protected:
  using Names = MiniCluster::Names;
  static constexpr const char* kRs32 = "RS-3-2-1024k";
  static constexpr const char* kRs63 = "RS-6-3-1024k";

  struct File {
    std::string contents;
    /// How many pieces each of its blocks has when it is whole.
    std::vector<std::size_t> pieces;
  };

  void Start(const cli::MiniClusterShape& shape) {
    cluster_.emplace(shape);
    Must(cluster_->fs().admin().EnableEcPolicy(kRs32));
  }

  static MiniCluster::Settings QuickToGiveUp() {
    return {{"dfs.namenode.heartbeat.recheck-interval", "0"}, {"dfs.heartbeat.interval", "300ms"}};
  }

  void Write(const std::string& path, std::size_t bytes, const std::string& policy = {}) {
    File& file = files_[path];
    file.contents = Pattern(bytes, files_.size());
    cluster_->WriteFile(path, file.contents, {.block_bytes = 2 * kMiB, .ec_policy = policy});
    for (const BlockLocation& block : Blocks(path)) file.pieces.push_back(block.replicas.size());
  }

  void WriteEveryShape() {
    for (const std::size_t bytes : {std::size_t{1}, 70 * kKiB, kMiB + 1, (7 * kMiB) + 3}) {
      Write(fmt::format("/plain{}", bytes), bytes);
      Write(fmt::format("/striped{}", bytes), bytes, kRs32);
    }
  }

  std::vector<BlockLocation> Blocks(const std::string& path) const {
    return Must(cluster_->fs().Locate(path));
  }

  /// Of the file's first group.
  std::string HolderOf(const std::string& path, int index) const {
    const BlockLocation group = Blocks(path).at(0);
    const auto found = std::ranges::find(group.replicas, index, &ReplicaLocation::index);
    return cluster_->DataNodeAt(group.replicas.at(found - group.replicas.begin()).address);
  }

  /// Whether the nodes but those `left_out` hold each piece once, and nothing else.
  bool IsWhole(const Names& left_out = {}) const {
    const auto counts = [&](const std::string& address) {
      return std::ranges::count(left_out, cluster_->DataNodeAt(address)) == 0;
    };
    std::size_t pieces = 0;
    for (const auto& [path, file] : files_) {
      std::vector<std::size_t> found;
      for (BlockLocation& block : Blocks(path)) {
        std::erase_if(block.replicas, [&](const auto& each) { return !counts(each.address); });
        std::set<int> indices;
        for (const ReplicaLocation& replica : block.replicas) indices.insert(replica.index);
        if (block.block_id < 0 && indices.size() < block.replicas.size()) return false;
        found.push_back(block.replicas.size());
        pieces += block.replicas.size();
      }
      if (found != file.pieces) return false;
    }
    const Admin admin = cluster_->fs().admin();
    std::size_t stored = 0;
    for (const auto& node : Must(admin.ListDataNodes(DataNodeFilter::kLive))) {
      if (counts(node.address)) stored += node.blocks;
    }
    return stored == pieces && Must(admin.GetBlockGroupStats()).corrupt == 0 &&
           Must(admin.GetReplicatedBlockStats()).corrupt == 0;
  }

  bool Heals(const Names& left_out = {}) const {
    return Eventually([&] { return IsWhole(left_out); });
  }

  void Replace(const Names& names) const {
    cluster_->Wipe(names);
    cluster_->Start(names);
  }

  void Rot(const std::string& node, const std::string& path, std::size_t offset) const {
    ASSERT_GT(RotUnder(cluster_->HomeOf(node), files_.at(path).contents.substr(offset, 32)), 0);
  }

  bool Logs(std::string_view text) const {
    const std::string folder = cluster_->HomeOf("nn0") + "/logs/";
    return Eventually([&] {
      const std::string log = folder + Must(LocalDisk().List(folder)).at(0);
      return Must(ReadWholeFile(LocalDisk(), log)).find(text) != std::string::npos;
    });
  }

  void ExpectEveryByte() const {
    for (const auto& [path, file] : files_) {
      EXPECT_TRUE(Must(cluster_->ReadFile(path)) == file.contents) << path;
    }
  }

  std::optional<MiniCluster> cluster_;
  std::map<std::string, File> files_;
};

TEST_F(BlockRepair, EveryByteOutlivesTheWipingOfEveryNode) {
  Start({.datanodes = 5});
  WriteEveryShape();
  for (const Names& wiped : {Names{"dn0", "dn1"}, Names{"dn2", "dn3"}, Names{"dn4"}}) {
    Replace(wiped);
    ASSERT_TRUE(Heals());
  }
  ExpectEveryByte();
  cluster_->Kill({"dn0", "dn3"});
  ExpectEveryByte();
}

// HDFS-16420.
TEST_F(BlockRepair, DeadNodesAreMadeUpForAndLeaveNoExcessOnTheirReturn) {
  Start({.datanodes = 7, .settings = QuickToGiveUp()});
  WriteEveryShape();
  const Names dead = {HolderOf("/striped1", 0), HolderOf("/striped1", 4)};
  cluster_->Kill(dead);
  ASSERT_TRUE(Heals(dead));
  cluster_->Start(dead);
  ASSERT_TRUE(Heals());
  cluster_->Kill(dead);
  ExpectEveryByte();
}

TEST_F(BlockRepair, PiecesThatTheWriterNeverWroteAreMadeAndThenTrusted) {
  Start({.datanodes = 5});
  cluster_->Stop({"dn3", "dn4"});
  ASSERT_TRUE(Eventually([&] {
    return Must(cluster_->fs().admin().ListDataNodes(DataNodeFilter::kLive)).size() == 3;
  }));
  Write("/striped", (4 * kMiB) + 5, kRs32);
  files_["/striped"].pieces = {5};
  cluster_->Start({"dn3", "dn4"});
  ASSERT_TRUE(Heals());
  Replace({"dn0", "dn1"});
  ASSERT_TRUE(Heals());
  cluster_->Kill({"dn3", "dn4"});
  ExpectEveryByte();
}

TEST_F(BlockRepair, DamageThatAReaderMeetsIsReplacedOnTheOnlyNodeThereIs) {
  Start({.datanodes = 5, .settings = {{"dfs.datanode.scan.period.hours", "-1"}}});
  Write("/striped", 3 * kMiB, kRs32);
  const Names others = {HolderOf("/striped", 1), HolderOf("/striped", 3)};
  Rot(HolderOf("/striped", 0), "/striped", 70'000);
  ExpectEveryByte();
  ASSERT_TRUE(Logs("corrupt on DataNode"));
  ASSERT_TRUE(Logs("damaged"));
  ASSERT_TRUE(Heals());
  cluster_->Kill(others);
  ExpectEveryByte();
}

TEST_F(BlockRepair, DamageThatNobodyReadsIsFoundAndReplaced) {
  Start({.datanodes = 3, .settings = {{"dfs.datanode.scan.period.hours", "1s"}}});
  Write("/small", 5000);
  Rot("dn0", "/small", 100);
  ASSERT_TRUE(Logs("damaged"));
  ASSERT_TRUE(Heals());
  cluster_->Kill({"dn1", "dn2"});
  ExpectEveryByte();
}

TEST_F(BlockRepair, ReplicationFollowsItsSetting) {
  Start({.datanodes = 4});
  Write("/plain", 3 * kMiB);
  for (const int replication : {1, 4, 2}) {
    ASSERT_OK(cluster_->fs().SetReplication("/plain", replication));
    std::ranges::fill(files_["/plain"].pieces, replication);
    ASSERT_TRUE(Heals());
    ExpectEveryByte();
  }
}

TEST_F(BlockRepair, AnotherNameNodeTakesTheWorkOver) {
  Start({.namenodes = 2, .datanodes = 5, .journalnodes = 1});
  WriteEveryShape();
  const std::string first = cluster_->Active();
  cluster_->Wipe({"dn2"});
  cluster_->Launch({"dn2"});
  cluster_->Kill({first});
  cluster_->Active(cluster_->NameNodesBut(first));
  ASSERT_TRUE(Eventually([&] {
    return Must(cluster_->fs().admin().ListDataNodes(DataNodeFilter::kLive)).size() == 5;
  }));
  ASSERT_TRUE(Heals());
  cluster_->Kill({"dn0", "dn1"});
  ExpectEveryByte();
}

// HDFS-14768, HDFS-15186 and HDFS-16566. A frozen holder is as busy as one can be.
TEST_F(BlockRepair, RightIndicesAreMadeWhileHoldersLeaveAndAnotherIsBusy) {
  Start({.datanodes = 11});
  Write("/wide", (11 * kMiB) + 9, kRs63);
  const std::string busy = HolderOf("/wide", 0);
  const std::string lost = HolderOf("/wide", 6);
  const Names leavers = {HolderOf("/wide", 3), HolderOf("/wide", 7)};
  const Names data_holders = {HolderOf("/wide", 1), HolderOf("/wide", 2), busy};
  // Its count of blocks comes in a heartbeat, which must get out first.
  ASSERT_TRUE(Heals());
  cluster_->Signal(busy, SIGSTOP);
  Replace({lost});
  cluster_->SetAdminStates({{leavers[0], "DECOMMISSIONED"}, {leavers[1], "DECOMMISSIONED"}});
  ASSERT_TRUE(Heals(leavers));
  // What is read now depends on every piece that was made.
  cluster_->Kill(leavers);
  cluster_->Kill(data_holders);
  ExpectEveryByte();
}

// HDFS-16874.
TEST_F(BlockRepair, LeavingNodeThatGivesNothingHoldsUpNoGroup) {
  Start({.datanodes = 6});
  for (int file = 0; file < 4; ++file) Write(fmt::format("/{}", file), 3 * kMiB, kRs32);
  const std::string leaver = HolderOf("/0", 0);
  cluster_->Signal(leaver, SIGSTOP);
  cluster_->SetAdminStates({{leaver, "DECOMMISSIONED"}});
  ASSERT_TRUE(Heals({leaver}));
  cluster_->Kill({leaver});
  cluster_->Kill({HolderOf("/0", 1), HolderOf("/0", 2)});
  ExpectEveryByte();
}

}  // namespace
}  // namespace weft::test
