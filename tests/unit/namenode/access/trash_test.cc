#include "access_fixture.h"
#include "common/trash_names.h"
#include "namenode/namespace/trash_emptier.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class TrashExpiry : public AccessFixture {
 protected:
  std::string CheckpointOf(std::chrono::minutes ago, int attempt = 0) const {
    return TrashCheckpointName(FileTime(std::chrono::milliseconds(clock_.UnixMillis())) - ago,
                               attempt);
  }

  // Rounds go through homes in order, so this one's checkpoint ends a round.
  void AwaitRound(Duration after) {
    Must(Mkdirs("/user/zed/.Trash/Current"));
    names_->blocks().CatchUp();
    clock_.Advance(after);
    ASSERT_TRUE(Eventually([&] { return !Exists("/user/zed/.Trash/Current"); }));
  }
};

TEST_F(TrashExpiry, OldCheckpointsGoCurrentBecomesOneAndNothingElseIsTouched) {
  Must(config_.Set("fs.trash.checkpoint.interval", "1"));
  RestartWith("fs.trash.interval", "10");
  const std::string old = CheckpointOf(10min);
  const std::string taken = CheckpointOf(-1min);
  const std::string trash = "/user/ann/.Trash/";
  const Names kept = {trash + CheckpointOf(9min),
                      trash + taken,
                      trash + "notes",
                      trash + "991399",
                      "/user/ann/" + old,
                      "/user/ann/x/.Trash/" + old,
                      "/other/.Trash/" + old,
                      "/user/held/.Trash/" + old};
  const Names gone = {trash + old, trash + CheckpointOf(10min, 1), trash + old.substr(0, 10),
                      "/user/ivy/.Trash/" + old};
  for (const Names& all : {kept, gone}) {
    for (const std::string& path : all) Put(path + "/f");
  }
  Put(trash + "Current/deleted");
  Put("/user/a-file");
  Put("/user/bob/.Trash");
  TakeSnapshot("/user/held/.Trash/" + old, "s");

  AwaitRound(1min);
  for (const std::string& path : kept) EXPECT_TRUE(Exists(path + "/f")) << path;
  for (const std::string& path : gone) EXPECT_FALSE(Exists(path)) << path;
  EXPECT_EQ(List(trash + taken + "-1"), Names{"deleted"});

  AwaitRound(1min);
  EXPECT_FALSE(Exists(kept.front()));
  EXPECT_TRUE(Exists(trash + taken + "-1/deleted"));
}

TEST_F(TrashExpiry, ThoseOfSnapshottableDirectoriesCountOnlyIfTheyAreInUse) {
  RestartWith("fs.trash.interval", "1");
  const std::string old = "/data/.Trash/ann/" + CheckpointOf(10min);
  Put(old + "/f");
  Put("/data/.Trash/ann/Current/f");
  TakeSnapshot("/data", "s");
  AwaitRound(1min);
  AwaitRound(1min);
  EXPECT_TRUE(Exists(old));

  RestartWith("dfs.namenode.snapshot.trashroot.enabled", "true");
  clock_.Advance(1min);
  EXPECT_TRUE(Eventually([&] { return List("/data/.Trash/ann") == Names{CheckpointOf(0min)}; }));
  EXPECT_TRUE(Exists("/data/.snapshot/s/.Trash/ann/Current/f"));
}

TEST_F(TrashExpiry, ARoundIsDueOncePerPeriodAndOnlyWhereChangesMayBeMade) {
  Put("/user/ann/.Trash/Current/f");
  bool active = true;
  int commits = 0;
  const auto rounds_in = [&](const char* interval, const char* period, int minutes) {
    Must(config_.Set("fs.trash.interval", interval));
    Must(config_.Set("fs.trash.checkpoint.interval", period));
    const Settings settings = Must(Settings::Load(config_));
    const Services& real = names_->services();
    ManualClock clock;
    const Services services{settings,    clock,       real.pool_id,
                            real.blocks, real.leases, real.recoveries};
    TrashEmptier emptier(
        names_->store().latest(), services, [&] { return active; },
        [&](auto&&...) { return ++commits > 0; });
    for (int seconds = 0; seconds < minutes * 60; seconds += 10) {
      clock.Advance(10s);
      emptier.EmptyIfDue();
    }
    return std::exchange(commits, 0);
  };
  EXPECT_EQ(rounds_in("10", "2", 20), 10);
  EXPECT_EQ(rounds_in("10", "0.5", 20), 40);
  EXPECT_EQ(rounds_in("10", "0", 20), 2);
  EXPECT_EQ(rounds_in("10", "15", 20), 2);
  EXPECT_EQ(rounds_in("0", "2", 20), 0);
  active = false;
  EXPECT_EQ(rounds_in("10", "2", 20), 0);
}

}  // namespace
}  // namespace weft::namenode::test
