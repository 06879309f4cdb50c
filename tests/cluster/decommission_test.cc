#include "cluster/mini_cluster.h"
#include "common/bytes.h"
#include "common/disk.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"

namespace weft::test {
namespace {

constexpr const char* kLeaversPolicy = "RS-3-2-1024k";

class DecommissionTest : public testing::Test {
 protected:
  void Start(const cli::MiniClusterShape& shape) {
    cluster_.emplace(shape);
    Must(cluster_->fs().admin().EnableEcPolicy(kLeaversPolicy));
  }

  static MiniCluster::Settings All(const MiniCluster::Names& names, const std::string& state) {
    MiniCluster::Settings states;
    for (const std::string& name : names) states[name] = state;
    return states;
  }

  void Write(const std::string& path, std::size_t bytes, const CreateOptions& options) {
    files_[path] = Pattern(bytes, files_.size());
    cluster_->WriteFile(path, files_[path], options);
  }

  void WriteEveryLayout() {
    for (const std::size_t bytes : {std::size_t{1}, 70 * kKiB, kMiB + 1, (7 * kMiB) + 3}) {
      for (const int replication : {1, 3}) {
        Write(fmt::format("/{}x{}", replication, bytes), bytes,
              {.replication = replication, .block_bytes = kMiB});
      }
      Write(fmt::format("/rs{}", bytes), bytes, {.block_bytes = kMiB, .ec_policy = kLeaversPolicy});
    }
  }

  bool Reaches(const std::string& name, AdminState state) const {
    return Eventually([&] { return cluster_->AdminStateOf(name) == state; });
  }

  bool IsHeldByAWriter(const std::string& name) const {
    const std::string folder = cluster_->HomeOf("nn0") + "/logs/";
    const auto log = Must(ReadWholeFile(LocalDisk(), folder + Must(LocalDisk().List(folder))[0]));
    return testing::Value(
        log, testing::ContainsRegex(cluster_->AddressOf(name) + " cannot leave.*being written"));
  }

  void ExpectEveryByte() const {
    for (const auto& [path, contents] : files_) {
      EXPECT_TRUE(Must(cluster_->ReadFile(path)) == contents) << path;
    }
  }

  void ExpectNothingLacking() const {
    const Admin admin = cluster_->fs().admin();
    for (const BlockStats& stats :
         {Must(admin.GetReplicatedBlockStats()), Must(admin.GetBlockGroupStats())}) {
      EXPECT_EQ(stats.missing + stats.low_redundancy + stats.corrupt, 0);
    }
  }

  std::uint64_t Replicas() const {
    std::uint64_t count = 0;
    for (const auto& node : Must(cluster_->fs().admin().ListDataNodes(DataNodeFilter::kLive))) {
      count += node.blocks;
    }
    return count;
  }

  std::optional<MiniCluster> cluster_;
  std::map<std::string, std::string> files_;
};

TEST_F(DecommissionTest, EveryByteOutlivesEveryNodeThatHeldIt) {
  Start({.datanodes = 10});
  const MiniCluster::Names newcomers = {"dn5", "dn6", "dn7", "dn8", "dn9"};
  const MiniCluster::Names leavers = {"dn0", "dn1", "dn2", "dn3", "dn4"};
  cluster_->SetAdminStates(All(newcomers, "IN_MAINTENANCE"));
  WriteEveryLayout();
  cluster_->SetAdminStates(All(leavers, "DECOMMISSIONED"));
  for (const std::string& name : leavers) {
    ASSERT_TRUE(Reaches(name, AdminState::kDecommissioned));
    cluster_->Wipe({name});
  }
  ExpectNothingLacking();
  ExpectEveryByte();
}

// HDFS-17658.
TEST_F(DecommissionTest, TheHoldersOfAnOpenBlockStayUntilItIsClosedAndCopied) {
  Start({.datanodes = 4});
  const MiniCluster::Names holders = {"dn0", "dn1"};
  cluster_->SetAdminStates(All({"dn2", "dn3"}, "IN_MAINTENANCE"));
  files_["/log"] = Pattern(100'000, 1);
  const auto file = Must(cluster_->fs().Create("/log", {.replication = 2}));
  Must(file->Write(files_["/log"]));
  Must(file->Flush());

  cluster_->SetAdminStates(All(holders, "DECOMMISSIONED"));
  for (const std::string& name : holders) {
    ASSERT_TRUE(Eventually([&] { return IsHeldByAWriter(name); }));
    EXPECT_EQ(cluster_->AdminStateOf(name), AdminState::kDecommissioning);
  }
  Must(file->Close());
  for (const std::string& name : holders) ASSERT_TRUE(Reaches(name, AdminState::kDecommissioned));
  cluster_->Wipe(holders);
  ExpectNothingLacking();
  ExpectEveryByte();
}

TEST_F(DecommissionTest, ItGoesOnAcrossAFailoverARestartAndTheLeaversDeath) {
  Start({.namenodes = 2, .datanodes = 6, .journalnodes = 1});
  cluster_->SetAdminStates({{"dn5", "IN_MAINTENANCE"}});
  Write("/replicated", (3 * kMiB) + 1, {.replication = 5, .block_bytes = kMiB});
  Write("/striped", (7 * kMiB) + 1, {.block_bytes = kMiB, .ec_policy = kLeaversPolicy});
  // With nowhere to copy to, it cannot end early.
  cluster_->Kill({"dn5"});
  cluster_->SetAdminStates({{"dn0", "DECOMMISSIONED"}});
  const std::string first = cluster_->Active();
  cluster_->Kill({first, "dn0"});
  EXPECT_EQ(cluster_->AdminStateOf("dn0"), AdminState::kDecommissioning);

  cluster_->Start({first, "dn5"});
  ASSERT_TRUE(Reaches("dn0", AdminState::kDecommissioned));
  ExpectNothingLacking();
  cluster_->Kill(cluster_->DaemonsOf("nn"));
  cluster_->Start(cluster_->DaemonsOf("nn"));
  ASSERT_TRUE(Reaches("dn0", AdminState::kDecommissioned));
  cluster_->Kill({"dn1", "dn2"});
  ExpectEveryByte();
}

TEST_F(DecommissionTest, ALeaversReplicasStayOnTwoRacks) {
  Start({.datanodes = 4});
  cluster_->SetRacks({{"dn0", "/a"}, {"dn1", "/a"}, {"dn2", "/b"}, {"dn3", "/b"}});
  Write("/file", 8 * kMiB, {.replication = 2, .block_bytes = kMiB});
  cluster_->SetAdminStates({{"dn0", "DECOMMISSIONED"}});
  ASSERT_TRUE(Reaches("dn0", AdminState::kDecommissioned));
  cluster_->Kill({"dn0", "dn2", "dn3"});
  ExpectEveryByte();
}

TEST_F(DecommissionTest, ARecommissionedNodeLeavesNoSurplus) {
  Start({.datanodes = 6, .settings = {{"dfs.heartbeat.interval", "100ms"}}});
  Write("/replicated", 6 * kMiB, {.replication = 5, .block_bytes = kMiB});
  Write("/striped", 18 * kMiB, {.block_bytes = kMiB, .ec_policy = kLeaversPolicy});
  constexpr std::uint64_t kWhole = 2 * 6 * 5;
  cluster_->SetAdminStates({{"dn0", "DECOMMISSIONED"}});
  ASSERT_TRUE(Reaches("dn0", AdminState::kDecommissioned));
  ASSERT_TRUE(Eventually([&] { return Replicas() > kWhole; }));
  cluster_->SetAdminStates({});
  EXPECT_TRUE(Eventually([&] { return Replicas() == kWhole; }));
  ExpectNothingLacking();
  ExpectEveryByte();
}

TEST_F(DecommissionTest, EveryByteIsReadableWhileNodesAreInMaintenance) {
  Start({.datanodes = 6});
  const MiniCluster::Names resting = {"dn0", "dn1", "dn2"};
  WriteEveryLayout();
  cluster_->SetAdminStates(All(resting, "IN_MAINTENANCE"));
  for (const std::string& name : resting) ASSERT_TRUE(Reaches(name, AdminState::kInMaintenance));
  cluster_->Kill(resting);
  ExpectEveryByte();
}

}  // namespace
}  // namespace weft::test
