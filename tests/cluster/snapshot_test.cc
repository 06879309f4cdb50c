// Snapshots of real bytes, on real daemons.

#include <filesystem>

#include "cluster/ha_calls.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"
#include "weft/quotas.h"
#include "weft/snapshots.h"

namespace weft::test {
namespace {

class SnapshotsAcrossFailover : public testing::Test {
 protected:
  static constexpr std::size_t kBlock = 1 << 20;

  const FileSystem& fs() const { return cluster_.fs(); }

  void FailOver() const {
    const std::string active = cluster_.Active();
    cluster_.Kill({active});
    cluster_.Active(cluster_.NameNodesBut(active));
    cluster_.Start({active});
  }

  void Write(const std::string& name, const std::string& bytes) {
    cluster_.WriteFile("/d/" + name, bytes);
    kept_[name] = bytes;
  }

  std::unique_ptr<OutputStream> WriteAndFlush(const std::string& name, const std::string& bytes) {
    auto stream = Must(fs().Create("/d/" + name));
    Must(stream->Write(bytes));
    Must(stream->Flush());
    kept_[name] = bytes;
    return stream;
  }

  void AppendTo(const std::string& path, const std::string& bytes) const {
    const auto stream = Must(fs().Append(path));
    Must(stream->Write(bytes));
    Must(stream->Close());
  }

  void ExpectSnapshotWhole() const {
    for (const auto& [name, bytes] : kept_) {
      EXPECT_TRUE(Must(cluster_.ReadFile("/d/.snapshot/s/" + name)) == bytes) << name;
    }
  }

  /// Those too large for a pack.
  int ReplicaFiles() const {
    int count = 0;
    for (const std::string& node : cluster_.DaemonsOf("dn")) {
      std::error_code error;
      for (std::filesystem::recursive_directory_iterator at(cluster_.HomeOf(node), error), end;
           !error && at != end; at.increment(error)) {
        count += at->path().extension() == ".meta" ? 1 : 0;
      }
      if (error) return -1;
    }
    return count;
  }

  const MiniCluster cluster_{{.namenodes = 2,
                              .datanodes = 3,
                              .journalnodes = 1,
                              .settings = {{"dfs.blocksize", "1m"}, {"dfs.replication", "3"}}}};
  const Snapshots snapshots_{cluster_.fs()};
  std::map<std::string, std::string> kept_;
};

TEST_F(SnapshotsAcrossFailover, KeepEveryByteAndThenFreeThem) {
  const std::string bytes = Pattern((2 * kBlock) + 300'001);
  Must(fs().Mkdirs("/d/ec"));
  Must(fs().admin().EnableEcPolicy("XOR-2-1-1024k"));
  Must(fs().admin().SetEcPolicy("/d/ec", "XOR-2-1-1024k"));
  Must(Quotas(fs()).LimitNames("/d", 100));
  Must(snapshots_.Allow("/d"));
  for (const char* name : {"appended", "cut", "moved", "replaced", "ec/deleted"})
    Write(name, bytes);
  Write("small", bytes.substr(7, 1001));
  const auto recovered = WriteAndFlush("recovered", bytes.substr(1, 400'000));
  const auto deleted = WriteAndFlush("deleted-open", bytes.substr(2, kBlock + 400'000));
  const auto checksum = Must(fs().Checksum("/d/appended"));
  Must(snapshots_.Create("/d", "s"));
  ExpectSnapshotWhole();

  AppendTo("/d/appended", "more");
  for (const auto& [path, length] : {std::pair("/d/cut", kBlock + 300'000), {"/d/small", 500}}) {
    ASSERT_TRUE(Must(fs().Truncate(path, length)));
    AppendTo(path, "other bytes");
  }
  Must(fs().Rename("/d/moved", "/moved"));
  Must(fs().Delete("/moved"));
  cluster_.WriteFile("/d/replaced", "new", {.overwrite = true});
  Must(fs().Delete("/d/ec", true));
  ASSERT_TRUE(Must(fs().RecoverLease("/d/recovered")));
  Must(fs().Delete("/d/deleted-open"));
  FailOver();

  ASSERT_TRUE(Eventually([&] { return Must(fs().IsFileClosed("/d/.snapshot/s/deleted-open")); }));
  ExpectSnapshotWhole();
  EXPECT_EQ(Must(fs().Checksum("/d/.snapshot/s/appended"))->bytes, checksum->bytes);
  EXPECT_TRUE(Must(cluster_.ReadFile("/d/cut")) ==
              bytes.substr(0, kBlock + 300'000) + "other bytes");
  EXPECT_EQ(Must(Quotas(fs()).Get("/d")).names, 11);

  for (const FileStatus& entry : Must(fs().List("/d"))) Must(fs().Delete(entry.path, true));
  // Only repair can bring back what this node had, and it is then the only one with replicas.
  cluster_.Wipe({"dn0"});
  cluster_.Start({"dn0"});
  kept_.erase("ec/deleted");
  for (const auto& [name, contents] : kept_) {
    ASSERT_TRUE(Eventually([&] {
      return std::ranges::all_of(Must(fs().Locate("/d/.snapshot/s/" + name)),
                                 [](const auto& block) { return block.replicas.size() == 3; });
    })) << name;
  }
  cluster_.Kill({"dn1", "dn2"});
  ExpectSnapshotWhole();
  cluster_.Start({"dn1", "dn2"});

  Must(snapshots_.Delete("/d", "s"));
  FailOver();
  EXPECT_TRUE(Eventually([&] { return ReplicaFiles() == 0; }));
  EXPECT_EQ(Must(Quotas(fs()).Get("/d")).stored_bytes, 0);
  EXPECT_OK(AwaitEqualDigests(cluster_));
}

}  // namespace
}  // namespace weft::test
