#include <future>

#include "store_fixture.h"
#include "support/eventually.h"
#include "watched_disk.h"

namespace weft::datanode::store_test {
namespace {

TEST(StoreCosts, APacketTakesTwoWritesAndStartUpListsOnlyScratchFiles) {
  const test::TempDir temp;
  std::mutex mutex;
  std::map<std::string, int> calls;
  WatchedDisk disk([&](std::string_view verb, const std::string& path) {
    std::unique_lock lock(mutex);
    if (path.find("/slots") == std::string::npos && !path.ends_with("/tails"))
      ++calls[std::string(verb)];
    return lock;
  });
  const auto take_calls = [&] {
    const std::scoped_lock lock(mutex);
    return std::exchange(calls, {});
  };
  using Calls = std::map<std::string, int>;
  auto store = Must(OpenStore(disk, temp.path()));
  auto writer = Must(store->Create({.name = Named(1)}));
  const std::string data = Pattern(80 * kJavaPacketBytes);
  ASSERT_OK(Send(*writer, data, 0, 10 * kJavaPacketBytes));
  take_calls();
  ASSERT_OK(Send(*writer, data, 10 * kJavaPacketBytes));
  EXPECT_EQ(take_calls(), (Calls{{"write", 140}, {"writeback", 2}}));
  ASSERT_OK(writer->Finalize());
  EXPECT_EQ(take_calls(), (Calls{{"sync", 3}}));
  writer.reset();
  store.reset();
  store = Must(OpenStore(disk, temp.path()));
  EXPECT_FALSE(take_calls().contains("list"));
}

std::uint64_t IndexBytes(const std::string& root) { return BytesUnder(root + "/index"); }

TEST(StoreCosts, AnHflushTakesTwoWritesAndAnHsyncOneMoreAndOneSync) {
  const test::TempDir temp;
  std::atomic<int> writes = 0;
  std::atomic<int> syncs = 0;
  WatchedDisk disk([&](std::string_view verb, const std::string& /*path*/) {
    if (verb == "write") ++writes;
    if (verb == "sync") ++syncs;
    return std::unique_lock<std::mutex>();
  });
  const auto store = Must(OpenStore(disk, temp.path()));
  const auto writer = Must(store->Create({.name = Named(1)}));
  const std::string data = Pattern(kSmall);
  const auto flush = [&](int times, bool sync) {
    writes = syncs = 0;
    for (int time = 0; time < times; ++time) {
      Must(Send(*writer, data, RoundDown(writer->length(), 512), writer->length() + 300));
      if (sync) Must(writer->Sync());
    }
    return std::pair(writes.load(), syncs.load());
  };
  EXPECT_EQ(flush(100, /*sync=*/false), std::pair(200, 0));
  flush(2, /*sync=*/true);
  const std::uint64_t index_bytes = IndexBytes(temp.path());
  EXPECT_EQ(flush(100, /*sync=*/true), std::pair(300, 100));
  ASSERT_OK(writer->Sync());
  EXPECT_EQ(syncs, 100);
  EXPECT_EQ(IndexBytes(temp.path()), index_bytes);
}

TEST(StoreCosts, SmallCopiesThatFinishTogetherShareSyncs) {
  constexpr int kCopies = 32;
  const test::TempDir temp;
  std::atomic<int> syncs = 0;
  WatchedDisk disk([&](std::string_view verb, const std::string& path) {
    if (verb == "sync" && path.ends_with(".pack") && syncs++ == 0) {
      EXPECT_TRUE(test::Eventually([&] { return BytesUnder(temp / "packs") > kCopies * kSmall; }));
    }
    return std::unique_lock<std::mutex>();
  });
  const auto store = Must(OpenStore(disk, temp.path()));
  std::vector<std::jthread> threads;
  threads.reserve(kCopies);
  for (int id = 0; id < kCopies; ++id) {
    threads.emplace_back([&, id] {
      const auto copy = Must(store->Create({.name = Named(id), .temporary = true}));
      EXPECT_OK(Send(*copy, Pattern(kSmall)));
      EXPECT_OK(copy->Finalize());
    });
  }
  threads.clear();
  EXPECT_LT(syncs, kCopies);
  EXPECT_EQ(store->Usage().front().replica_count, kCopies);
}

TEST(StoreCosts, AHungSyncHoldsUpOnlyItsOwnReplica) {
  const test::TempDir temp;
  std::promise<void> hanging;
  std::promise<void> released;
  WatchedDisk disk([&](std::string_view verb, const std::string& path) {
    if (verb == "sync" && path.ends_with("/blk_1")) {
      hanging.set_value();
      released.get_future().wait();
    }
    return std::unique_lock<std::mutex>();
  });
  const auto store = Must(OpenStore(disk, temp.path()));
  const auto put = [&](std::int64_t id, std::size_t length) {
    const auto writer = Must(store->Create({.name = Named(id)}));
    EXPECT_OK(Send(*writer, Pattern(length)));
    EXPECT_OK(writer->Finalize());
    EXPECT_TRUE(Holds(*store, Named(id), Pattern(length)));
  };
  const std::jthread stuck(put, 1, kLarge);
  hanging.get_future().wait();
  put(2, kLarge);
  put(3, kSmall);
  const std::string disk_id = store->Usage().front().disk_id;
  EXPECT_OK(store->Delete(disk_id, {Named(2)}));
  EXPECT_EQ(Must(store->List(disk_id, kStorePool, std::nullopt, 10)).size(), 2);
  released.set_value();
}

}  // namespace
}  // namespace weft::datanode::store_test
