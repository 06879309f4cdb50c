// Snapshots and quotas against a model, over random histories. WEFT_HISTORIES sets how many.
#include <ranges>

#include "common/text.h"
#include "random_history.h"

namespace weft::namenode::test {
namespace {

class SnapshotModel : public RandomHistory {
 protected:
  void CheckSnapshots() {
    for (const auto& [root, name, picture] : taken_) {
      ASSERT_EQ(PictureOf(fmt::format("{}/.snapshot/{}", root, name)), picture) << name;
    }
  }

  void CheckDiffs() {
    for (auto from = taken_.begin(); from != taken_.end(); ++from) {
      Names report = Must(Diff(from->name, "", from->root));
      std::ranges::sort(report);
      ASSERT_EQ(report, ChangesBetween(from->picture, Crop(live_, from->root))) << from->name;
      for (auto to = from + 1; to != taken_.end(); ++to) {
        if (to->root != from->root) continue;
        ASSERT_EQ(PagedDiff(from->name, to->name, from->root),
                  ChangesBetween(from->picture, to->picture))
            << from->name << " to " << to->name;
      }
    }
  }

  /// A group here has less than a cell, so its first internal block holds it all.
  bool IsOnADataNode(const Portrait::Block& block) const {
    return std::ranges::any_of(nodes_, [&](const FakeDataNode& node) {
      const auto replica = node.replicas.find(BlockId(block.id));
      return replica != node.replicas.end() && replica->second.length() >= block.length;
    });
  }

  /// The blocks are exactly those that some picture has, each with the replication that any asks.
  void CheckBlocks() {
    std::map<std::int64_t, std::uint32_t> wanted;
    ReplicasLeft();
    const auto add = [&](const Picture& picture) {
      for (const auto& [path, portrait] : picture) {
        for (const auto& block : portrait.blocks) {
          wanted[block.id] = std::max(wanted[block.id], portrait.replication);
          EXPECT_TRUE(IsOnADataNode(block)) << path << " " << block.id;
        }
      }
    };
    add(live_);
    for (const Taken& snapshot : taken_) add(snapshot.picture);
    const auto rows = Must(Catalog(names_->store().latest()).ScanBlocks({}, SIZE_MAX));
    ASSERT_EQ(rows.size(), wanted.size());
    for (const BlockRow& row : rows) {
      ASSERT_GE(row.layout.replication, wanted.at(row.id.value())) << row.id.value();
    }
  }

  /// A deleted inode counts where the newest snapshot with it has it.
  std::uint64_t NamesHeldFrom(std::uint64_t directory) const {
    std::set<std::uint64_t> seen;
    for (const auto& [path, portrait] : live_) seen.insert(portrait.id);
    std::uint64_t held = 0;
    for (const Taken& snapshot : std::views::reverse(taken_)) {
      const auto id_at = [&](const std::string& path) {
        const bool above = path.size() < snapshot.root.size();
        return above ? live_.at(path).id
                     : snapshot.picture.at(path.substr(snapshot.root.size())).id;
      };
      for (const auto& [below, portrait] : snapshot.picture) {
        if (!seen.insert(portrait.id).second) continue;
        for (std::string path = snapshot.root + below; !path.empty();) {
          path.resize(path.rfind('/'));
          held += id_at(path) == directory ? 1 : 0;
        }
      }
    }
    return held;
  }

  void CheckUsage() {
    for (const auto& [path, portrait] : live_) {
      if (!portrait.directory) continue;
      SCOPED_TRACE(path);
      const hadoop::QuotaUsage kept = UsageOf(path + "/");
      const hadoop::ContentSummary recount = Must(Summarize(path + "/"));
      ASSERT_EQ(kept.file_and_directory_count(),
                Crop(live_, path).size() + NamesHeldFrom(portrait.id));
      ASSERT_EQ(kept.file_and_directory_count(), recount.file_count() + recount.directory_count());
      ASSERT_EQ(kept.space_consumed(), recount.space_consumed());
      ASSERT_EQ(kept.type_quotas().SerializeAsString(), recount.type_quotas().SerializeAsString());
    }
  }

  void CheckAll() {
    CheckSnapshots();
    AwaitCalm();
    ASSERT_EQ(PictureOf(""), live_);
    CheckSnapshots();
    CheckDiffs();
    CheckBlocks();
    CheckUsage();
  }

  void DeleteEverything() {
    for (const Taken& snapshot : taken_) Must(Drop(snapshot.name, snapshot.root));
    for (const std::string& name : List("/")) Must(Delete("/" + name));
  }
};

TEST_P(SnapshotModel, AgreesWithARandomHistory) {
  constexpr int kSteps = 240;
  for (const char* path : {"/d/a/b", "/d/b", "/e/a", "/f"}) Must(Mkdirs(path));
  if (GetParam() % 2 == 0) Must(SetQuota("/", 100'000, kLeave));
  Must(SetStoragePolicy("/d/a", "ONE_SSD"));
  Must(SetStoragePolicy("/e", "HOT"));
  MakeStriped("/striped");
  Must(Delete("/striped"));
  const bool upgrades = GetParam() % 3 == 0;
  live_ = PictureOf("");
  for (int step = 1; step <= kSteps && !HasFailure(); ++step) {
    SCOPED_TRACE(fmt::format("step {}", step));
    Step();
    if (step == 60 && upgrades) Upgrade(hadoop::RollingUpgradeRequest::PREPARE);
    if (step == 120) Crash();
    if (step == 180 && upgrades) Upgrade(hadoop::RollingUpgradeRequest::FINALIZE);
    if (step == 200) Restart();
    if (step % 8 == 0) CheckAll();
  }

  DeleteEverything();
  ExpectNoHistory();
  using enum Table;
  for (const Table table : {kBlocks, kFileBlocks, kLinks, kLeases, kXattrs, kSnapshottables}) {
    EXPECT_THAT(KeysIn(table), testing::IsEmpty()) << static_cast<char>(table);
  }
  EXPECT_EQ(KeysIn(kEntries).size(), 1);
  EXPECT_EQ(KeysIn(kQuotaUsage).size(), GetParam() % 2 == 0 ? 1 : 0);
  EXPECT_EQ(UsageOf("/").space_consumed(), 0);
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 0; }));
}

int HistoriesToTry() {
  const char* given = std::getenv("WEFT_HISTORIES");
  return ParseInteger<int>(given == nullptr ? "" : given).value_or(10);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SnapshotModel, testing::Range(0, HistoriesToTry()));

}  // namespace
}  // namespace weft::namenode::test
