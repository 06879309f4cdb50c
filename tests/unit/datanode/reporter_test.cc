#include "datanode/server/reporter.h"

#include "support/results.h"

namespace weft::datanode {
namespace {

using testing::Return;

class MockStore : public ReplicaStore {
 public:
  MOCK_METHOD(const std::string&, uuid, (), (const, override));
  MOCK_METHOD(std::string, cluster_id, (), (const, override));
  MOCK_METHOD(Result<void>, Join, (const std::string&), (override));
  MOCK_METHOD(Result<void>, AcceptEpoch, (const std::string&, Epoch), (override));
  MOCK_METHOD(void, SetListener, (ChangeListener), (override));
  MOCK_METHOD(Result<std::unique_ptr<ReplicaWriter>>, Create, (NewReplica), (override));
  MOCK_METHOD(Result<std::unique_ptr<ReplicaWriter>>, Reopen, (Reopening), (override));
  MOCK_METHOD(Result<ReplicaInfo>, RecoverClose, (Reopening), (override));
  MOCK_METHOD(Result<std::unique_ptr<ReplicaReader>>, Read, (const ReplicaName&), (override));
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
  std::vector<DiskUsage> Usage() override { return {{.disk_id = "DS-1", .storage_type = "DISK"}}; }
};

TEST(ReporterTest, ADiskThatCouldNotBeReadIsReportedOnceItCanBe) {
  MockStore store;
  EXPECT_CALL(store, List)
      .WillOnce(Return(Error(Code::kIo, "too many open files")))
      .WillRepeatedly(Return(std::vector<ReplicaInfo>()));
  Deleter deleter(store);
  Gate gate;
  const SessionContext context{.store = store,
                               .deleter = deleter,
                               .gate = gate,
                               .clock = SystemClock(),
                               .heartbeat_interval = std::chrono::milliseconds(1),
                               .active_transfers = [] { return 0; }};
  constexpr int kMostMessages = 10;
  int messages = 0;
  bool reported = false;
  Outbox outbox;
  outbox.Open("BP-1", Epoch(1));
  ReportUntilClosed(context, "BP-1", outbox, [&](const proto::FromDataNode& message) {
    reported = message.report_slice().last();
    return !reported && ++messages < kMostMessages;
  });
  EXPECT_TRUE(reported);
}

}  // namespace
}  // namespace weft::datanode
