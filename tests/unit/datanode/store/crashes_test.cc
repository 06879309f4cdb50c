#include "store_fixture.h"
#include "support/eventually.h"
#include "watched_disk.h"

namespace weft::datanode::store_test {
namespace {

/// Copies a store's disk before each of its steps, with what had been acknowledged by then.
class CrashImages {
 public:
  struct Promise {
    std::uint64_t stamp = 1;
    std::size_t length = 0;
    bool finalized = false;
  };
  struct Image {
    std::string directory;
    std::map<std::int64_t, Promise> promises;
  };

  void Acknowledge(std::int64_t id, Promise promise) {
    const std::scoped_lock lock(mutex_);
    promises_[id] = promise;
  }
  void Withdraw(std::int64_t id) {
    const std::scoped_lock lock(mutex_);
    promises_.erase(id);
  }

  test::TempDir temp;
  const std::string root = temp / "live";
  std::vector<Image> images;
  WatchedDisk disk{[this](std::string_view verb, const std::string& path) {
    std::unique_lock lock(mutex_);
    // Nearly all of these are zeros, and a sync follows the others.
    const bool fills_tail_log = verb == "write" && path.starts_with(root + "/tails");
    if (!fills_tail_log && std::filesystem::exists(root)) {
      images.push_back({temp / std::to_string(images.size()), promises_});
      CopyDisk(root, images.back().directory);
    }
    return lock;
  }};

 private:
  std::mutex mutex_;  // Guards images and promises_.
  std::map<std::int64_t, Promise> promises_;
};

std::string CrashContent(std::int64_t id) { return Pattern(id == 3 ? 263'500 : 3000, id); }

void CutAppendAndReplace(ReplicaStore& store, CrashImages& crashes) {
  for (const std::int64_t id : {1, 3}) {
    const std::string data = CrashContent(id);
    std::size_t length = data.size() - 1000;
    crashes.Acknowledge(id, {.length = length, .finalized = true});
    Must(store.Fence(Named(id), GenerationStamp(2)));
    Must(store.Settle(Named(id, 2), length));

    crashes.Acknowledge(id, {.stamp = 2, .length = length});
    const auto appender = Must(store.Reopen({.name = Named(id, 2),
                                             .new_stamp = GenerationStamp(2),
                                             .min_length = length,
                                             .exact_length = true}));
    for (int hsync = 0; hsync < 3; ++hsync) {
      length += 300;
      Must(Send(*appender, data, RoundDown(appender->length(), 512), length));
      Must(appender->Sync());
      crashes.Acknowledge(id, {.stamp = 2, .length = length});
    }

    const auto copy = Must(store.Create({.name = Named(id, 3), .temporary = true}));
    Must(Send(*copy, data, 0, 1000));
    Must(Send(*copy, data, 512));
    Must(copy->Finalize());
    crashes.Acknowledge(id, {.stamp = 3, .length = data.size(), .finalized = true});
  }
}

void LiveALife(CrashImages& crashes) {
  const auto store = Must(OpenStore(crashes.disk, crashes.root));
  for (const std::int64_t id : {1, 2, 3}) {
    const std::string data = CrashContent(id);
    const auto writer = Must(store->Create({.name = Named(id)}));
    crashes.Acknowledge(id, {});
    for (const std::size_t length : {std::size_t{700}, data.size() - 1100, data.size()}) {
      Must(Send(*writer, data, RoundDown(writer->length(), 512), length));
      crashes.Acknowledge(id, {.length = length});
    }
    Must(writer->Finalize());
    crashes.Acknowledge(id, {.length = data.size(), .finalized = true});
  }
  crashes.Acknowledge(2, {.length = 3000});
  Must(store->Reopen(Restamp(2, 1, 2, 3000)));
  crashes.Acknowledge(2, {.stamp = 2, .length = 3000});
  CutAppendAndReplace(*store, crashes);
  crashes.Withdraw(3);
  Must(store->Delete(store->Usage().front().disk_id, {Named(3, 3)}));
  ASSERT_TRUE(
      test::Eventually([&] { return !std::filesystem::exists(crashes.root + "/packs/1.pack"); }));
}

void ExpectPromisesKept(ReplicaStore& store, const CrashImages::Image& image) {
  for (const auto& [id, promise] : image.promises) {
    ASSERT_OK_AND_ASSIGN(const auto reader, store.Read(Named(id, promise.stamp)));
    EXPECT_GE(reader->info().length, promise.length);
    EXPECT_TRUE(!promise.finalized || reader->info().state == ReplicaState::kFinalized);
    EXPECT_TRUE(Holds(store, Named(id), CrashContent(id).substr(0, reader->info().length)));
  }
}

TEST(StoreCrashes, AKillAtAnyStepLosesNothingAndLeaksNothing) {
  CrashImages crashes;
  LiveALife(crashes);
  ASSERT_GT(crashes.images.size(), 80);

  // Several at a time, so that their reclaimers' waits overlap.
  constexpr std::size_t kStoresAtOnce = 32;
  for (std::size_t first = 0; first < crashes.images.size(); first += kStoresAtOnce) {
    const auto batch = std::span(crashes.images)
                           .subspan(first, std::min(kStoresAtOnce, crashes.images.size() - first));
    test::FaultyDisk disk;
    std::vector<std::unique_ptr<ReplicaStore>> stores;
    for (const auto& image : batch) {
      SCOPED_TRACE(image.directory);
      ReplicaStore& store = *stores.emplace_back(Must(OpenStore(disk, image.directory)));
      ExpectPromisesKept(store, image);
      const std::string disk_id = store.Usage().front().disk_id;
      for (const ReplicaInfo& replica : Must(store.List(disk_id, kStorePool, std::nullopt, 10))) {
        ASSERT_OK(store.Delete(disk_id, {{kStorePool, replica.id, replica.stamp}}));
      }
      EXPECT_EQ(store.Usage().front().used_bytes, 0);
    }
    for (const auto& image : batch) {
      for (const char* folder : {"/blocks", "/packs", "/slots"}) {
        ASSERT_TRUE(test::Eventually([&] { return FilesUnder(image.directory + folder).empty(); }))
            << image.directory << folder;
      }
    }
  }
}

}  // namespace
}  // namespace weft::datanode::store_test
