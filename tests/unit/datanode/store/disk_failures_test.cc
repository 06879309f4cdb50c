#include <fcntl.h>

#include <future>

#include "common/fd.h"
#include "several_disks.h"

namespace weft::datanode::store_test {
namespace {

using FailingDisks = SeveralDisks;
using test::Eventually;

constexpr const char* kTolerated = "dfs.datanode.failed.volumes.tolerated";
constexpr const char* kCheckTimeout = "dfs.datanode.disk.check.timeout";

TEST_F(FailingDisks, OneThatGivesErrorsTakesOnlyItselfOutUntilItIsMended) {
  ASSERT_OK(Open("ab"));
  const std::string id = IdOf('a');
  PutOn('a', Named(1), "on a");
  PutOn('b', Named(2), "on b");
  std::atomic<int> interrupts = 0;
  auto writer = BeginOn('a', {.name = Named(3), .interrupt = [&] { ++interrupts; }}, "open");
  SetHealth('a', EIO);
  ASSERT_TRUE(Eventually([&] { return !DiskChanges().empty(); }));
  EXPECT_EQ(DiskChanges().at(0).kind, DiskChange::Kind::kFailed);
  EXPECT_EQ(DiskChanges().at(0).disk_id, id);
  EXPECT_FALSE(DiskChanges().at(0).too_many_failed);
  EXPECT_EQ(Names(), "b");
  EXPECT_EQ(interrupts, 1);
  EXPECT_FAILS(store->SetDirectories(Directories("ab")), Code::kRetryLater, "still held");
  SetHealth('a', kHealthy);
  EXPECT_FAILS(writer->Finalize(), Code::kIo, "Input/output error");
  EXPECT_FAILS(store->Read(Named(1)), Code::kReplicaNotFound, "blk_1");
  EXPECT_TRUE(Holds(*store, Named(2), "on b"));
  EXPECT_OK(store->AcceptEpoch(kStorePool, Epoch(2)));

  writer.reset();
  ASSERT_OK(store->SetDirectories(Directories("ab")));
  EXPECT_EQ(IdOf('a'), id);
  EXPECT_TRUE(Holds(*store, Named(1), "on a"));
}

TEST_F(FailingDisks, NoneLeavesForBeingFullForOneBadFileOrForAShortageOfDescriptors) {
  ASSERT_OK(Open("abcde"));
  PutOn('c', Named(1), Pattern(kLarge));
  std::filesystem::remove_all(PathOf('c') + "/blocks/" + kStorePool);
  EXPECT_FALSE(store->Read(Named(1)));
  SetHealth('a', ENOSPC);
  SetHealth('b', EMFILE);
  // One after the other, so that the first three have had twice the time that failing takes.
  SetHealth('d', EROFS);
  ASSERT_TRUE(Eventually([&] { return DiskChanges().size() == 1; }));
  std::filesystem::rename(PathOf('e'), temp / "unmounted");
  std::filesystem::create_directory(PathOf('e'));
  ASSERT_TRUE(Eventually([&] { return DiskChanges().size() == 2; }));
  EXPECT_EQ(Names(), "abc");
}

/// Has RocksDB's writes or syncs of its log fail.
void ReplaceIndexLog(const std::string& directory, const char* device, int flags) {
  const Fd stand_in(open(device, flags | O_CLOEXEC));
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    const std::string path = std::filesystem::read_symlink(entry, closed);
    if (!path.starts_with(directory + "/index/") || !path.ends_with(".log")) continue;
    ASSERT_GE(dup2(stand_in.get(), std::stoi(entry.path().filename())), 0);
  }
}

TEST_F(FailingDisks, OneWhoseIndexTakesNoMoreWritesLeaves) {
  ASSERT_OK(Open("abc"));
  ReplaceIndexLog(PathOf('a'), "/dev/null", O_RDONLY);
  ReplaceIndexLog(PathOf('b'), "/dev/null", O_WRONLY);
  for (const char name : {'a', 'b'}) {
    EXPECT_FAILS(BeginOn(name, {.name = Named(name)}, "bytes")->Finalize(), Code::kIo, "/index");
  }
  EXPECT_TRUE(Eventually([&] { return Names() == "c"; }));
  EXPECT_OK(store->SetDirectories(Directories("abc")));
}

TEST_F(FailingDisks, OneThatStallsIsAvoidedAndHoldsUpNothingElse) {
  ASSERT_OK(Open("ab"));
  const std::string id = IdOf('a');
  PutOn('a', Named(1), "on a");
  const auto writer = BeginOn('a', {.name = Named(2)}, "open");
  SetHealth('a', kHung);
  auto stuck = std::async(std::launch::async, [&] { return writer->Sync(); });
  EXPECT_TRUE(Hangs("/a/blocks"));
  EXPECT_EQ(Names(), "ab");

  EXPECT_FAILS(store->List(id, kStorePool, std::nullopt, 1), Code::kRetryLater, "not answering");
  EXPECT_FAILS(store->Fence(Named(2), GenerationStamp(2)), Code::kRetryLater, "not answering");
  EXPECT_OK(store->AcceptEpoch(kStorePool, Epoch(2)));
  for (int block = 3; block < 7; ++block) PutOn('a', Named(block), "elsewhere");
  EXPECT_EQ(CountOn('b'), 4);
  EXPECT_TRUE(Holds(*store, Named(3), "elsewhere"));

  SetHealth('a', kHealthy);
  EXPECT_OK(stuck.get());
  EXPECT_TRUE(Holds(*store, Named(1), "on a"));
  EXPECT_THAT(DiskChanges(), testing::IsEmpty());
}

TEST_F(FailingDisks, OneThatHangsLeavesAndFreesItsBlocksAndTheShutdown) {
  ASSERT_OK(Open("ab", {{kCheckTimeout, "5s"}}));
  const auto writer = BeginOn('a', {.name = Named(1)}, Pattern(kLarge));
  SetHealth('a', kHung);
  auto stuck = std::async(std::launch::async, [&] { return writer->Finalize(); });
  EXPECT_TRUE(Hangs("blk_1"));
  EXPECT_TRUE(Eventually([&] { return Names() == "b"; }));

  EXPECT_OK(BeginOn('b', {.name = Named(1), .temporary = true}, Pattern(kLarge))->Finalize());
  EXPECT_TRUE(Holds(*store, Named(1), Pattern(kLarge)));
  store.reset();
  SetHealth('a', kHealthy);
  EXPECT_FAILS(stuck.get(), Code::kIo, kCheckTimeout);
}

TEST_F(FailingDisks, OneThatHangsAtStartUpIsSoonLeftOutAndBarsNoOtherChange) {
  ASSERT_OK(Open("ab"));
  PutOn('a', Named(1), "on a");
  PutOn('b', Named(2), "on b");
  store.reset();
  // Late in the opening, by when the directory is locked.
  HangOn(PathOf('a') + "/slots");
  ASSERT_OK(Open("ab", {{kCheckTimeout, "80s"}}));
  EXPECT_EQ(Names(), "b");
  EXPECT_TRUE(Holds(*store, Named(2), "on b"));
  EXPECT_FAILS(store->SetDirectories(Directories("abc")), Code::kRetryLater, "still held");
  EXPECT_EQ(Names(), "bc");

  SetHealth('a', kHealthy);
  ASSERT_TRUE(Eventually([&] { return store->SetDirectories(Directories("abc")).ok(); }));
  EXPECT_TRUE(Holds(*store, Named(1), "on a"));
}

TEST_F(FailingDisks, OneThatHangsAtStartUpIsAwaitedLongerIfItIsNeeded) {
  SetHealth('a', kHung);
  EXPECT_FAILS(Open("ab", {{kCheckTimeout, "6s"}, {kTolerated, "0"}}), Code::kIo,
               "hung for 6000 ms");
}

TEST_F(FailingDisks, TooManyAreAnnounced) {
  ASSERT_OK(Open("abcd", {{kTolerated, "1"}}));
  SetHealth('a', EIO);
  ASSERT_TRUE(Eventually([&] { return DiskChanges().size() == 1; }));
  ASSERT_OK(store->SetDirectories(Directories("bcd")));
  SetHealth('b', EIO);
  SetHealth('c', EIO);
  ASSERT_TRUE(Eventually([&] { return DiskChanges().size() == 3; }));
  EXPECT_FALSE(DiskChanges().at(1).too_many_failed);
  EXPECT_THAT(DiskChanges().at(2).too_many_failed.value().message(),
              testing::HasSubstr("2 of 3 disks failed"));
}

TEST_F(FailingDisks, AtStartUpCountAgainstTheTolerance) {
  ASSERT_OK(Open("abc"));
  const std::string uuid = store->uuid();
  store.reset();
  SetHealth('a', EIO);
  std::filesystem::remove_all(PathOf('b') + "/index");
  EXPECT_FAILS(Open("ac", {{kTolerated, "0"}}), Code::kIo, "1 of 2 disks failed");
  EXPECT_FAILS(Open("abc", {{kTolerated, "1"}}), Code::kIo, "b/index");
  EXPECT_FAILS(Open("ab"), Code::kIo, "no disk is left");
  EXPECT_FAILS(Open("abc", {{kTolerated, "3"}}), Code::kInvalidArgument, kTolerated);
  EXPECT_FAILS(Open("abc", {{kTolerated, "-2"}}), Code::kInvalidArgument, kTolerated);
  EXPECT_FAILS(Open("abc", {{kCheckTimeout, "10"}}), Code::kInvalidArgument, kCheckTimeout);
  EXPECT_OK(Open("abc", {{kTolerated, "2"}}));
  ASSERT_OK(Open("abc"));
  EXPECT_EQ(Names(), "c");
  EXPECT_EQ(store->uuid(), uuid);

  SetHealth('c', EIO);
  ASSERT_TRUE(Eventually([&] { return !DiskChanges().empty(); }));
  EXPECT_TRUE(DiskChanges().at(0).too_many_failed);
}

}  // namespace
}  // namespace weft::datanode::store_test
