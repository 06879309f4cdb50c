#include <atomic>
#include <filesystem>
#include <list>
#include <thread>

#include "cluster/mini_cluster.h"
#include "common/bytes.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"

namespace weft::test {
namespace {

/// What a directory holds once all of its steps have been acknowledged.
struct Story {
  std::string directory;
  std::size_t length = 0;
  std::uint64_t seed = 0;
  int acknowledged_steps = 0;
};

enum Step { kMade = 1, kStriped, kWritten, kRenamed, kRestricted, kDoomedWritten, kDoomedDeleted };

std::string_view PolicyOf(const Story& story) {
  return story.seed % 2 == 0 ? "RS-3-2-1024k" : "replication";
}

/// Performs one story after another, and stops at the first call that is not acknowledged.
class Load {
 public:
  Load(FileSystem fs, std::string root, std::uint64_t seed)
      : fs_(std::move(fs)), root_(std::move(root)), seed_(seed), thread_([this] { Run(); }) {}

  int finished() const { return finished_; }

  const std::vector<Story>& AwaitEnd() {
    thread_.join();
    return stories_;
  }

 private:
  void Run() {
    // Empty, packed, in files of its own, and of several blocks or groups.
    constexpr std::array<std::size_t, 5> kLengths = {0, 700, 70'000, 1'500'000, 7'000'001};
    constexpr std::size_t kMaxStories = 2000;
    for (std::size_t i = 0; i < kMaxStories; ++i) {
      Story& story = stories_.emplace_back(Story{.directory = fmt::format("{}/{}", root_, i),
                                                 .length = kLengths[(seed_ + i) % kLengths.size()],
                                                 .seed = (seed_ * kMaxStories) + i});
      if (!Perform(story)) return;
      ++finished_;
    }
  }

  Result<void> Put(const std::string& path, const Story& story) const {
    ASSIGN_OR_RETURN(const auto file, fs_.Create(path, {.block_bytes = kMiB}));
    RETURN_IF_ERROR(file->Write(Pattern(story.length, story.seed)));
    return file->Close();
  }

  Result<void> Perform(Story& story) const {
    const std::string& at = story.directory;
    RETURN_IF_ERROR(fs_.Mkdirs(at));
    story.acknowledged_steps = kMade;
    RETURN_IF_ERROR(fs_.admin().SetEcPolicy(at, PolicyOf(story)));
    story.acknowledged_steps = kStriped;
    RETURN_IF_ERROR(Put(at + "/draft", story));
    story.acknowledged_steps = kWritten;
    RETURN_IF_ERROR(fs_.Rename(at + "/draft", at + "/final"));
    story.acknowledged_steps = kRenamed;
    RETURN_IF_ERROR(fs_.SetPermission(at + "/final", 0400));
    story.acknowledged_steps = kRestricted;
    RETURN_IF_ERROR(Put(at + "/doomed", story));
    story.acknowledged_steps = kDoomedWritten;
    RETURN_IF_ERROR(fs_.Delete(at + "/doomed"));
    story.acknowledged_steps = kDoomedDeleted;
    return {};
  }

  const FileSystem fs_;
  const std::string root_;
  const std::uint64_t seed_;
  std::vector<Story> stories_;
  std::atomic<int> finished_ = 0;
  std::jthread thread_;
};

/// The step after the last acknowledged one may or may not have happened.
void ExpectSurvived(const MiniCluster& cluster, const Story& story) {
  SCOPED_TRACE(fmt::format("{} after step {}", story.directory, story.acknowledged_steps));
  const FileSystem& fs = cluster.fs();
  const int steps = story.acknowledged_steps;
  if (steps < kMade) return;
  ASSERT_OK_AND_ASSIGN(const FileStatus directory, fs.Stat(story.directory));
  if (steps < kStriped) return;
  EXPECT_EQ(directory.ec_policy ? directory.ec_policy->name : "replication", PolicyOf(story));
  if (steps < kWritten) return;

  const bool renamed = !fs.Stat(story.directory + "/draft");
  EXPECT_TRUE(renamed || steps == kWritten);
  const std::string path = story.directory + (renamed ? "/final" : "/draft");
  ASSERT_OK_AND_ASSIGN(const std::string contents, cluster.ReadFile(path));
  EXPECT_TRUE(contents == Pattern(story.length, story.seed));
  if (steps < kRestricted) return;
  EXPECT_EQ(Must(fs.Stat(path)).mode, 0400);
  if (steps < kDoomedDeleted) return;
  EXPECT_FAILS(fs.Stat(story.directory + "/doomed"), Code::kNotFound, "");
}

std::uint64_t ReplicasHeld(const MiniCluster& cluster) {
  std::uint64_t count = 0;
  for (const auto& node : Must(cluster.fs().admin().ListDataNodes(DataNodeFilter::kLive))) {
    count += node.blocks;
  }
  return count;
}

std::uint64_t BytesOnDisks(const MiniCluster& cluster) {
  std::uint64_t bytes = 0;
  for (const std::string& name : cluster.daemons()) {
    if (!name.starts_with("dn")) continue;
    std::error_code vanished;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(cluster.HomeOf(name))) {
      const auto size = entry.file_size(vanished);
      if (!vanished && entry.path().filename() != "ballast") bytes += size;
    }
  }
  return bytes;
}

class KillEveryDaemon : public testing::TestWithParam<int> {};

TEST_P(KillEveryDaemon, LosesNothingAcknowledgedAndLeaksNothing) {
  const MiniCluster cluster({.datanodes = 5, .journalnodes = GetParam(), .disks = 2});
  ASSERT_OK(cluster.fs().admin().EnableEcPolicy("RS-3-2-1024k"));
  std::vector<Story> stories;
  for (int round = 0; round < 3; ++round) {
    std::list<Load> loads;
    for (int i = 0; i < 4; ++i) {
      loads.emplace_back(cluster.Connect({{"weft.client.namenode.retry-window", "0"}}),
                         fmt::format("/load/{}-{}", round, i), (round * 4) + i);
    }
    EXPECT_TRUE(Eventually([&] {
      return std::ranges::all_of(loads,
                                 [&](const Load& load) { return load.finished() > 4 + round; });
    }));
    cluster.Kill(cluster.daemons());
    for (Load& load : loads) std::ranges::copy(load.AwaitEnd(), std::back_inserter(stories));

    cluster.Start(cluster.daemons());
    for (const Story& story : stories) ExpectSurvived(cluster, story);
  }

  // Reclaiming resumes after a crash too, and takes the half-written replicas with it.
  ASSERT_GT(BytesOnDisks(cluster), 100 * kMiB);
  ASSERT_OK(cluster.fs().Delete("/load", /*recursive=*/true));
  cluster.Kill(cluster.daemons());
  cluster.Start(cluster.daemons());
  EXPECT_TRUE(Eventually([&] { return ReplicasHeld(cluster) == 0; }));
  EXPECT_TRUE(Eventually([&] { return BytesOnDisks(cluster) < 4 * kMiB; }))
      << BytesOnDisks(cluster);
}

INSTANTIATE_TEST_SUITE_P(JournalNodes, KillEveryDaemon, testing::Values(0, 1, 3, 5),
                         testing::PrintToStringParamName());

TEST(Quorum, EditsSurviveTheLossOfAnyMinority) {
  const MiniCluster cluster({.datanodes = 0, .journalnodes = 5});
  cluster.Kill({"jn0", "jn1"});
  ASSERT_OK(cluster.fs().Mkdirs("/held-by-2-3-4"));
  cluster.Kill({"nn0", "jn3", "jn4"});
  cluster.Start({"jn0", "jn1", "nn0"});
  EXPECT_OK(cluster.fs().Stat("/held-by-2-3-4"));
  EXPECT_OK(cluster.fs().Mkdirs("/held-by-0-1-2"));
}

}  // namespace
}  // namespace weft::test
