#include "datanode/server/reporter.h"

#include <future>

#include "datanode/store/disk_status.h"
#include "support/results.h"

namespace weft::datanode {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::Return;

class MockStore : public ReplicaStore {
 public:
  MOCK_METHOD(const std::string&, uuid, (), (const, override));
  MOCK_METHOD(std::string, cluster_id, (), (const, override));
  MOCK_METHOD(Result<void>, Join, (const std::string&), (override));
  MOCK_METHOD(Result<void>, AcceptEpoch, (const std::string&, Epoch), (override));
  MOCK_METHOD(void, SetListener, (ChangeListener), (override));
  MOCK_METHOD(void, SetDiskListener, (DiskListener), (override));
  MOCK_METHOD(Result<void>, SetDirectories, (const std::string&), (override));
  MOCK_METHOD(Result<std::unique_ptr<ReplicaWriter>>, Create, (NewReplica), (override));
  MOCK_METHOD(Result<std::unique_ptr<ReplicaWriter>>, Reopen, (Reopening), (override));
  MOCK_METHOD(Result<ReplicaInfo>, RecoverClose, (Reopening), (override));
  MOCK_METHOD(Result<std::optional<FencedReplica>>, Fence, (const ReplicaName&, GenerationStamp),
              (override));
  MOCK_METHOD(Result<ReplicaInfo>, Settle, (const ReplicaName&, std::uint64_t, OnDamage),
              (override));
  MOCK_METHOD(Result<std::unique_ptr<ReplicaReader>>, Read, (const ReplicaName&), (override));
  MOCK_METHOD(Result<std::string>, DiskOf, (const ReplicaName&), (override));
  MOCK_METHOD(Result<void>, Delete, (const std::string&, const std::vector<ReplicaName>&),
              (override));
  MOCK_METHOD(Result<std::vector<ReplicaInfo>>, List,
              (const std::string&, const std::string&, std::optional<BlockId>, std::size_t),
              (override));

  Result<std::optional<BlockId>> HighestId(const std::string& /*disk_id*/,
                                           const std::string& /*pool*/,
                                           BlockId /*at_most*/) override {
    return std::nullopt;
  }
  Result<std::shared_ptr<MoveBatch>> BeginMove(const std::string& /*from_disk_id*/,
                                               const std::string& /*to_disk_id*/) override {
    return nullptr;
  }
  std::vector<DiskUsage> Usage() override { return disks; }
  std::vector<DiskStatus> Statuses() const override { return {}; }

  std::vector<DiskUsage> disks = {{.disk_id = "DS-1"}};
};

ReplicaInfo Listed(std::int64_t id, ReplicaState state = ReplicaState::kFinalized) {
  return {.id = BlockId(id), .stamp = GenerationStamp(1), .state = state};
}

class Reports : public testing::Test {
 protected:
  // Until `hear` returns false.
  void Run(const SendToNameNode& hear, Duration heartbeat_interval = std::chrono::milliseconds(1)) {
    const SessionContext context{.store = store_,
                                 .deleter = deleter_,
                                 .listers = listers_,
                                 .clock = SystemClock(),
                                 .heartbeat_interval = heartbeat_interval,
                                 .active_transfers = [] { return 0; }};
    outbox_.Open("BP-1", Epoch(1));
    ReportUntilClosed(context, "BP-1", outbox_, [&](const proto::FromDataNode& message) {
      if (message.has_report_slice()) outbox_.AllowNextSlice();
      return hear(message);
    });
  }

  // A listing that hangs until Release.
  auto Hang(const std::vector<ReplicaInfo>& listing) {
    return testing::InvokeWithoutArgs([this, listing] {
      hanging_ = true;
      released_.wait();
      return listing;
    });
  }
  void Release() { release_ = {}; }
  void TearDown() override { Release(); }

  std::atomic<bool> hanging_ = false;
  std::promise<void> release_;
  const std::shared_future<void> released_ = release_.get_future();
  MockStore store_;
  Deleter deleter_{store_};
  Outbox outbox_;
  DiskThreads listers_{"report", 4};
};

TEST_F(Reports, ADiskThatCouldNotBeReadIsReportedOnceItCanBe) {
  EXPECT_CALL(store_, List)
      .WillOnce(Return(Error(Code::kIo, "too many open files")))
      .WillOnce(Return(std::vector{Listed(7)}));
  Run([](const proto::FromDataNode& message) { return message.report_slice().replicas().empty(); });
}

TEST_F(Reports, AHungDiskStallsNeitherHeartbeatsNorChangesNorOtherDisks) {
  store_.disks.push_back({.disk_id = "DS-2"});
  EXPECT_CALL(store_, List("DS-1", _, _, _)).WillOnce(Hang({}));
  EXPECT_CALL(store_, List("DS-2", _, _, _)).WillOnce(Return(std::vector{Listed(7)}));
  int heartbeats = 0;
  bool heard_change = false;
  std::vector<std::string> reported;
  Run([&](const proto::FromDataNode& message) {
    if (message.has_report_slice()) reported.push_back(message.report_slice().disk_id());
    if (message.has_heartbeat() && hanging_ && ++heartbeats == 5) {
      outbox_.Add({"BP-1", "DS-2", Listed(8)});
    }
    heard_change |= message.has_changes();
    return !heard_change || reported.empty();
  });
  EXPECT_THAT(reported, ElementsAre("DS-2"));
}

TEST_F(Reports, ASliceThatLacksAMovedReplicaFollowsTheNewsOfItsArrival) {
  store_.disks.push_back({.disk_id = "DS-2"});
  std::promise<void> listed;
  EXPECT_CALL(store_, List("DS-1", _, _, _)).WillOnce(Hang({}));
  EXPECT_CALL(store_, List("DS-2", _, _, _)).WillOnce(Return(std::vector<ReplicaInfo>()));
  bool other_disk_reported = false;
  bool moved = false;
  bool arrived = false;
  Run([&](const proto::FromDataNode& message) {
    // While a heartbeat is being sent, the replica moves and then the listing ends.
    if (message.has_heartbeat() && other_disk_reported && hanging_ && !std::exchange(moved, true)) {
      outbox_.Add({"BP-1", "DS-2", Listed(7)});
      Release();
      EXPECT_TRUE(listers_.TrySubmit("DS-1", [&] { listed.set_value(); }));
      listed.get_future().wait();
    }
    arrived |= message.has_changes();
    other_disk_reported |= message.report_slice().disk_id() == "DS-2";
    return message.report_slice().disk_id() != "DS-1";
  });
  EXPECT_TRUE(arrived);
}

TEST_F(Reports, ASliceThatWasLongInComingDoesNotUndoLaterChanges) {
  EXPECT_CALL(store_, List).WillOnce(Hang({Listed(1), Listed(2)}));
  std::vector<std::int64_t> ids;
  Run([&](const proto::FromDataNode& message) {
    if (hanging_.exchange(false)) {
      outbox_.Add({"BP-1", "DS-1", Listed(1, ReplicaState::kDeleted)});
      outbox_.Add({"BP-1", "DS-1", Listed(3)});
    }
    if (message.has_changes()) Release();
    for (const auto& replica : message.report_slice().replicas()) ids.push_back(replica.block_id());
    return !message.has_report_slice();
  });
  EXPECT_THAT(ids, ElementsAre(2, 3));
}

TEST_F(Reports, ADiskThatJoinsOrLeavesIsToldOfAtOnce) {
  EXPECT_CALL(store_, List).WillRepeatedly(Return(std::vector<ReplicaInfo>()));
  std::vector<std::string> heard;
  const auto hear = [&](const proto::FromDataNode& message) {
    heard.push_back(message.has_heartbeat() ? std::to_string(message.heartbeat().disks_size())
                                            : message.report_slice().disk_id());
    if (heard.back() == "DS-1") {
      store_.disks.push_back({.disk_id = "DS-2"});
      outbox_.NoteDisk("DS-2");
    } else if (heard.back() == "DS-2") {
      store_.disks.pop_back();
      outbox_.NoteDisk("DS-2");
    }
    return heard.size() < 5;
  };
  Run(hear, std::chrono::hours(1));
  EXPECT_THAT(heard, ElementsAre("1", "DS-1", "2", "DS-2", "1"));
}

}  // namespace
}  // namespace weft::datanode
