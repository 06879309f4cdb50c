#include "datanode/server/deleter.h"

#include <future>

#include "datanode/server/reporter.h"
#include "support/eventually.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::datanode {
namespace {

// A disk on which a deletion has begun, and does not end until the test lets it.
class StalledDeletion : public testing::Test {
 protected:
  StalledDeletion() {
    store_->SetListener([this](const ReplicaChange&) { released_.wait(); });
    test::Must(Submit(1));
  }
  void TearDown() override { Release(); }

  Result<void> Submit(std::size_t count) {
    const ReplicaName name{"BP-1", BlockId(1), GenerationStamp(1)};
    return deleter_.Submit(disk_id_, Epoch(1), std::vector(count, name));
  }

  void Release() { release_ = {}; }

  static std::unique_ptr<ReplicaStore> OpenIn(const test::TempDir& directory) {
    Config config;
    test::Must(config.Set("dfs.datanode.data.dir", directory.path()));
    return test::Must(ReplicaStore::Open(config, LocalDisk()));
  }

  std::promise<void> release_;
  const std::shared_future<void> released_ = release_.get_future();
  const test::TempDir directory_;
  const std::unique_ptr<ReplicaStore> store_ = OpenIn(directory_);
  const std::string disk_id_ = store_->Usage().front().disk_id;
  Deleter deleter_{*store_};
};

TEST_F(StalledDeletion, BoundsTheBacklog) {
  EXPECT_OK(Submit(Deleter::kMaxWaitingReplicas - 1));
  EXPECT_FAILS(Submit(1), Code::kRetryLater, "already waiting");
  EXPECT_FAILS(deleter_.Submit("DS-other", Epoch(1), {}), Code::kNotFound, "DS-other");
}

TEST_F(StalledDeletion, ThreatensOnlyItsBlockAndOnlyUntilItIsOver) {
  EXPECT_TRUE(deleter_.Threatens("BP-1", BlockId(1)));
  EXPECT_FALSE(deleter_.Threatens("BP-1", BlockId(2)));
  EXPECT_FALSE(deleter_.Threatens("BP-2", BlockId(1)));
  Release();
  EXPECT_TRUE(test::Eventually([this] { return !deleter_.Threatens("BP-1", BlockId(1)); }));
}

TEST_F(StalledDeletion, HoldsBackTheDisksReportButNotHeartbeats) {
  Outbox outbox;
  DiskThreads listers("report", 2);
  const SessionContext context{.store = *store_,
                               .deleter = deleter_,
                               .listers = listers,
                               .clock = SystemClock(),
                               .heartbeat_interval = std::chrono::milliseconds(1),
                               .active_transfers = [] { return 0; }};
  constexpr int kHeartbeatsWhileStalled = 10;
  int heartbeats = 0;
  outbox.Open("BP-1", Epoch(1));
  ReportUntilClosed(context, "BP-1", outbox, [&](const proto::FromDataNode& message) {
    if (message.has_heartbeat() && ++heartbeats == kHeartbeatsWhileStalled) Release();
    return !message.has_report_slice();
  });
  EXPECT_GE(heartbeats, kHeartbeatsWhileStalled);
  EXPECT_EQ(deleter_.Finished(disk_id_), 1);
}

}  // namespace
}  // namespace weft::datanode
