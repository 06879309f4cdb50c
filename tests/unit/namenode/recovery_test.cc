#include <filesystem>

#include "namenode/format.h"
#include "namenode/namenode.h"
#include "namenode/namespace/operations.h"
#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class Recovery : public NamespaceFixture {
 protected:
  int RowsIn(Table table) {
    int count = 0;
    const std::string prefix = TableKey(table);
    names_->Read(
        Caller::NameNode(),
        [&](View& view) {
          Must(view.rows().Scan(prefix, prefix, [&](auto, auto) -> Result<bool> {
            ++count;
            return true;
          }));
        },
        [](const Error& error) { ADD_FAILURE() << error.message(); });
    return count;
  }

  Result<void> TryToOpen() {
    RETURN_IF_ERROR(Namespace::Open(config_, disk_, clock_, participation_));
    return {};
  }
};

TEST_F(Recovery, ACrashLosesNothingAcknowledgedAndReusesNoId) {
  Put("/flushed", {10});
  Restart();
  Put("/d/f", {10, 20});
  ASSERT_OK(Rename2("/flushed", "/d/moved"));
  OpenFile open = Must(Create("/open"));
  ASSERT_OK(AddBlock(open));
  const std::string before = Must(Page("/d")).SerializeAsString();

  Crash();
  Crash();
  EXPECT_EQ(Must(Page("/d")).SerializeAsString(), before);
  EXPECT_EQ(Must(Locate("/d/f")).blocks(1).locs_size(), 3);
  Fill(open, 5);
  EXPECT_TRUE(Must(Complete(open)));

  OpenFile later = Must(Create("/later"));
  ASSERT_OK(AddBlock(later));
  EXPECT_GT(later.id, open.id);
  EXPECT_GT(later.last->b().block_id(), open.last->b().block_id());
  EXPECT_GT(later.last->b().generation_stamp(), open.last->b().generation_stamp());
}

TEST_F(Recovery, RowsAreFlushedOnceThePeriodHasPassed) {
  RestartWith("weft.namenode.flush.period", "60");
  const auto tables = [&] {
    const Names files = Must(disk_.List(store_path()));
    return std::ranges::count_if(files, [](const auto& file) { return file.ends_with(".sst"); });
  };
  const auto before = tables();
  ASSERT_OK(Mkdirs("/d"));
  Pass(61s);
  EXPECT_TRUE(Eventually([&] { return tables() > before; }));
}

TEST_F(Recovery, ACallAtStartUpWaitsForTheReplay) {
  ASSERT_OK(Mkdirs("/d"));
  Stop();
  Open();
  EXPECT_TRUE(Exists("/d"));
}

TEST_F(Recovery, AChangeWaitsOutAShortStartUpButNotALongOne) {
  Put("/f", {10});
  Stop();
  Open();
  ASSERT_TRUE(Must(SafeMode(hadoop::SAFEMODE_GET)));
  PendingCall waiting = Begin("mkdirs", MkdirsOf("/waited"));
  for (FakeDataNode& node : nodes_) node.Join(names_->blocks());
  EXPECT_OK(Finish(std::move(waiting)));

  Stop();
  Open();
  ASSERT_TRUE(Must(SafeMode(hadoop::SAFEMODE_GET)));
  waiting = Begin("mkdirs", MkdirsOf("/refused"));
  clock_.Advance(6s);
  EXPECT_FAILS(Finish(std::move(waiting)), Code::kSafeMode, "0 of 1 blocks");
}

TEST_F(Recovery, ReclaimingResumesAfterACrashAndLeavesNoRow) {
  Put("/kept", {1});
  Put("/d/big", std::vector<std::uint64_t>(300, 1));
  ASSERT_OK(Create("/d/deep/er/open"));
  std::vector<PendingCall> calls;
  calls.reserve(700);
  for (int i = 0; i < 700; ++i) {
    calls.push_back(Begin("mkdirs", MkdirsOf(fmt::format("/d/{}/{}", i % 2, i))));
  }
  for (PendingCall& call : calls) ASSERT_OK(Finish(std::move(call)));

  // Safe mode keeps the background work from going past the one slice made here.
  ASSERT_OK(SafeMode(hadoop::SAFEMODE_ENTER));
  std::promise<Result<std::string>> committed;
  names_->Write({.operation = "delete",
                 .caller = Caller::NameNode(),
                 .plan = [](Edit& edit) -> Result<void> {
                   hadoop::DeleteRequest request;
                   request.set_src("/d");
                   request.set_recursive(true);
                   RETURN_IF_ERROR(ops::Delete(request, edit));
                   RETURN_IF_ERROR(ops::ReclaimSlice(256, edit));
                   return {};
                 },
                 .done = [&](const Result<void>& /*outcome*/) { committed.set_value(""); },
                 .allowed_in_safe_mode = true});
  ASSERT_OK(Finish(committed.get_future()));
  ASSERT_FALSE(Exists("/d"));
  ASSERT_GT(RowsIn(Table::kGarbage), 0);
  ASSERT_GT(RowsIn(Table::kEntries), 300);

  Crash();
  ASSERT_TRUE(Eventually([&] { return RowsIn(Table::kGarbage) == 0; }));
  EXPECT_EQ(RowsIn(Table::kEntries), 2);
  EXPECT_EQ(RowsIn(Table::kLinks), 1);
  EXPECT_EQ(RowsIn(Table::kFileBlocks), 1);
  EXPECT_EQ(RowsIn(Table::kBlocks), 1);
  EXPECT_EQ(RowsIn(Table::kLeases), 0);
  EXPECT_TRUE(Eventually([&] { return ReplicasLeft() == 3; }));
}

TEST_F(Recovery, AFullJournalDiskIsNamedAndThenOutlived) {
  Put("/f", {10});
  disk_.SetFull(true);
  EXPECT_FAILS(Delete("/f"), Code::kNoSpace, "may yet take effect");
  EXPECT_FAILS(Mkdirs("/refused"), Code::kNoSpace, "takes no changes");
  EXPECT_OK(Locate("/f"));
  EXPECT_EQ(ReplicasLeft(), 3);

  disk_.SetFull(false);
  EXPECT_TRUE(Eventually([&] {
    Pass(100ms);
    return Mkdirs("/later").ok();
  }));
  Crash();
  EXPECT_EQ(List("/"), Names{"later"});
}

TEST_F(Recovery, AForcedExitFromSafeModeSkipsTheIdsOfNewerReplicas) {
  const BlockId newer(2'000'000'000);
  nodes_[0].Change(Finalized(newer, GenerationStamp(5000), 10));
  nodes_[0].ReportAll();
  EXPECT_FAILS(SafeMode(hadoop::SAFEMODE_LEAVE), Code::kSafeMode, "newer than the namespace");
  EXPECT_FALSE(Must(SafeMode(hadoop::SAFEMODE_FORCE_EXIT)));
  OpenFile file = Must(Create("/f"));
  ASSERT_OK(AddBlock(file));
  EXPECT_GT(file.last->b().block_id(), newer.value());
  EXPECT_GT(file.last->b().generation_stamp(), 5000);
}

TEST_F(Recovery, FormatRefusesARunningNameNodeAndOtherwiseStartsAfresh) {
  Put("/f", {1});
  const std::string pool = Must(Locate("/f")).blocks(0).b().pool_id();
  EXPECT_FALSE(Format(config_, {}, true));
  EXPECT_FALSE(TryToOpen());
  Crash();
  EXPECT_TRUE(Exists("/f"));

  Stop();
  EXPECT_FAILS(Format(config_), Code::kAlreadyExists, "-force");
  EXPECT_FAILS(Format(config_, "a b"), Code::kInvalidArgument, "cluster id");
  EXPECT_EQ(Must(Format(config_, "CID-mine", true)), "CID-mine");
  nodes_[0].replicas.clear();
  nodes_.erase(nodes_.begin() + 1, nodes_.end());
  Restart();
  Put("/f", {1});
  EXPECT_NE(Must(Locate("/f")).blocks(0).b().pool_id(), pool);
}

TEST_F(Recovery, ALostOrNewerOrUnformattedDirectoryIsNotServed) {
  Stop();
  std::filesystem::remove_all(store_path());
  EXPECT_FAILS(TryToOpen(), Code::kIo, "namespace");

  proto::NamespaceIdentity newer;
  newer.set_version(kNamespaceVersion + 1);
  ASSERT_OK(ReplaceFile(disk_, dir_ / "name/identity", newer.SerializeAsString()));
  EXPECT_FAILS(TryToOpen(), Code::kUnsupported, "format version 2");

  ASSERT_OK(config_.Set("dfs.namenode.name.dir", dir_ / "other"));
  EXPECT_FAILS(TryToOpen(), Code::kNotFound, "is not formatted");

  ASSERT_OK(config_.Set("dfs.namenode.name.dir", dir_ / "one," + dir_ / "two"));
  EXPECT_FAILS(Format(config_), Code::kUnsupported, "lists 2 directories");
}

TEST_F(Recovery, OfSeveralNameDirectoriesTheFirstServesIfAPeerHoldsACopy) {
  Config site;
  ASSERT_OK(site.Set("dfs.namenode.name.dir", "file:///one, /two"));
  ASSERT_OK(site.Set("dfs.nameservices", "ns"));
  ASSERT_OK(site.Set("dfs.namenode.rpc-address.ns.a", "127.0.0.1:1"));
  ASSERT_OK(site.Set("dfs.namenode.rpc-address.ns.b", "127.0.0.1:2"));
  ASSERT_OK(site.Set("dfs.ha.namenodes.ns", "a"));
  EXPECT_FAILS(NameDirectory::Find(site, disk_), Code::kUnsupported, "add a standby");
  ASSERT_OK(site.Set("dfs.ha.namenodes.ns", "a,b"));
  EXPECT_EQ(Must(NameDirectory::Find(site, disk_)).path(), "/one");
}

TEST_F(Recovery, TheNameDirectoryMayBeSetForTheNameservice) {
  ASSERT_OK(Mkdirs("/d"));
  ASSERT_OK(config_.Set("dfs.nameservices", "ns"));
  ASSERT_OK(config_.Set("dfs.namenode.name.dir.ns", dir_ / "name"));
  RestartWith("dfs.namenode.name.dir", dir_ / "other");
  EXPECT_TRUE(Exists("/d"));
}

TEST_F(Recovery, AnOpenFileDoesNotLookShortBeforeItsDataNodesAreKnown) {
  OpenFile file = Must(Create("/f"));
  ASSERT_OK(AddBlock(file));
  Fill(file, 10);
  ASSERT_OK(AddBlock(file));
  Stop();
  std::filesystem::remove_all(dir_ / "name/replicas");
  Open();
  EXPECT_FAILS(Locate("/f", 10), Code::kSafeMode, "Zero blocklocations");
}

TEST(Starting, SeveralNameNodesAreRefusedWithoutASharedJournal) {
  Config config;
  ASSERT_OK(config.Set("dfs.nameservices", "ns"));
  ASSERT_OK(config.Set("dfs.ha.namenodes.ns", "a,b"));
  ASSERT_OK(config.Set("dfs.namenode.rpc-address.ns.a", "127.0.0.1:0"));
  ASSERT_OK(config.Set("dfs.namenode.rpc-address.ns.b", "127.0.0.2:0"));
  EXPECT_FAILS(Start(config, {}), Code::kInvalidArgument, "must share a journal");
}

}  // namespace
}  // namespace weft::namenode::test
