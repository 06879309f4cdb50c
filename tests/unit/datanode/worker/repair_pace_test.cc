#include <atomic>

#include "datanode/datanode.h"
#include "unit/datanode/worker/worker_fixture.h"

namespace weft::datanode {
namespace {

// Time stands still, just before repair's turn.
class PausingClock final : public Clock {
 public:
  Instant Now() const override { return now_; }
  std::int64_t UnixMillis() const override {
    ++pauses;
    return 399;
  }

  /// With its scanner off, a DataNode asks for the time of day only to work out a pause.
  mutable std::atomic<int> pauses = 0;

 private:
  const Instant now_ = SystemClock().Now();
};

class RepairPace : public WorkerFixture {
 protected:
  void StartUnder(const Clock& clock) {
    Configure("dfs.permissions.enabled", "false");
    Configure("dfs.datanode.scan.period.hours", "-1");
    daemon_ = test::Must(StartOn(ConfigOf(0), LocalDisk(), clock, [this] { return ConfigOf(0); }));
    ASSERT_TRUE(test::Eventually([this] { return Heard(0).full_reports > 0; }));
  }

  proto::Task CopyOf(std::int64_t id) const {
    return RestoreOf(FactsOf(id, data_), {PlaceAt(source_.info(), 0)}, {PlaceOn(0)});
  }

  const std::string data_ = test::Pattern(8 * kMiB);
  client::FakeDataNode source_{data_};
  PausingClock clock_;
  std::unique_ptr<Daemon> daemon_;
};

TEST_F(RepairPace, FollowsALimitThatIsChangedDuringARestore) {
  constexpr std::string_view kKey = "dfs.datanode.data.transfer.bandwidthPerSec";
  Configure(kKey, "1");
  StartUnder(SystemClock());
  const std::uint64_t id = Give(0, CopyOf(1));
  ASSERT_TRUE(test::Eventually([this] { return source_.requests() > 0; }));
  EXPECT_FALSE(Heard(0).results.contains(id));
  Configure(kKey, "0");
  hadoop::Empty nothing;
  ASSERT_OK(CallIpc(0, "startReconfiguration", hadoop::Empty(), nothing));
  EXPECT_EQ(Await(0, id).failure(), "");
}

TEST_F(RepairPace, YieldsToClientsButNotToOtherRepair) {
  StartUnder(clock_);
  for (const int id : {1, 2}) EXPECT_EQ(Perform(0, CopyOf(id)).failure(), "");
  EXPECT_EQ(clock_.pauses, 0);
  const auto port = static_cast<std::uint16_t>(Heard(0).hello.transfer_port());
  EXPECT_TRUE(ReadStart(NodeAtPort(port), TestBlock(1), data_.size()) == data_);
  EXPECT_EQ(Perform(0, CopyOf(3)).failure(), "");
  EXPECT_GT(clock_.pauses, 0);
}

}  // namespace
}  // namespace weft::datanode
