#include "namenode/store/store.h"

#include <atomic>
#include <set>
#include <thread>

#include "common/bytes.h"
#include "namenode/store/digest.h"
#include "namenode/store/hot_rows.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

class Storing : public testing::Test {
 protected:
  using Changes = std::vector<std::pair<std::string, std::optional<std::string>>>;

  std::unique_ptr<Store> Open(const std::string& name) {
    return Must(Store::Open(dir_ / name, 16 * kMiB));
  }
  std::unique_ptr<Store> Create(const std::string& name) {
    Must(Store::Create(dir_ / name, {}));
    return Open(name);
  }

  static void Apply(Store& store, const Changes& changes, const std::string& dropped = {}) {
    NumberedEdit numbered{.position = {Epoch(7), store.applied().txid.Next()}};
    for (const auto& [key, row] : changes) {
      auto& change = *numbered.edit.add_changes();
      change.set_key(key);
      if (row) change.set_row(*row);
    }
    if (!dropped.empty()) numbered.edit.add_dropped_prefixes(dropped);
    Must(store.Apply(std::array<const NumberedEdit*, 1>{&numbered}));
  }

  static std::string Hot(const Rows& rows, std::string_view key) {
    return Must(rows.Get(key, Heat::kHot)).value_or("absent");
  }

  weft::test::TempDir dir_;
  std::unique_ptr<Store> store_ = Create("store");
};

TEST_F(Storing, AHotRowIsSeenAsEachSnapshotHadIt) {
  const auto before = store_->Snapshot();
  EXPECT_EQ(Hot(*before, "k"), "absent");
  Apply(*store_, {{"k", "one"}, {"unread", "one"}});
  const auto between = store_->Snapshot();
  Apply(*store_, {{"k", std::nullopt}, {"unread", "two"}});
  for (const char* key : {"k", "unread"}) {
    EXPECT_EQ(Hot(*between, key), "one");
    EXPECT_EQ(Hot(*before, key), "absent");
  }
  EXPECT_EQ(Hot(store_->latest(), "k"), "absent");
  EXPECT_EQ(Hot(store_->latest(), "unread"), "two");
}

TEST_F(Storing, HotRowsStayConsistentWhileTheyChange) {
  Apply(*store_, {{"a", "1"}, {"b", "1"}});
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto rows = store_->Snapshot();
      const std::string txid = std::to_string(rows->applied().txid.value());
      ASSERT_EQ(Hot(*rows, "a"), txid);
      ASSERT_EQ(Hot(*rows, "b"), txid);
    }
  });
  for (int txid = 2; txid < 5000; ++txid) {
    const std::string row = std::to_string(txid);
    // A dropped prefix empties the cache, so that readers fill it again in mid-change.
    Apply(*store_, {{"a", row}, {"b", row}}, txid % 50 == 0 ? "z" : "");
  }
}

TEST_F(Storing, ADroppedPrefixTakesOnlyItsOwnRows) {
  Apply(*store_, {{"R1", "x"}, {"R1\xff", "x"}, {"R2", "x"}});
  EXPECT_EQ(Hot(store_->latest(), "R1"), "x");
  Apply(*store_, {}, "R1");
  EXPECT_EQ(Hot(store_->latest(), "R1"), "absent");
  EXPECT_EQ(Hot(store_->latest(), "R1\xff"), "absent");
  EXPECT_EQ(Hot(store_->latest(), "R2"), "x");
}

TEST_F(Storing, ARowOnDiskIsResidentOnlyOnceItHasBeenRead) {
  // Opening reads the first block.
  Apply(*store_, {{"filler", std::string(64 * kKiB, 0)}, {"k", "row"}});
  store_.reset();
  store_ = Open("store");
  const auto rows = store_->Snapshot();
  EXPECT_FAILS(rows->GetResident("k", Heat::kOrdinary), Code::kTimeout, "not in memory");
  EXPECT_EQ(Must(rows->Get("k", Heat::kOrdinary)), "row");
  EXPECT_EQ(Must(rows->GetResident("k", Heat::kOrdinary)), "row");
}

// HDDS-9342.
TEST_F(Storing, ACheckpointsPositionIsThatOfItsRows) {
  Apply(*store_, {{"k", "1"}});
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int txid = 2; !stop.stop_requested(); ++txid)
      Apply(*store_, {{"k", std::to_string(txid)}});
  });
  for (int i = 0; i < 10; ++i) {
    const Position before = store_->applied();
    ASSERT_OK(store_->SaveCheckpoint(dir_ / std::to_string(i)));
    const auto copy = Open(std::to_string(i));
    EXPECT_GE(copy->applied(), before);
    EXPECT_EQ(Hot(copy->latest(), "k"), std::to_string(copy->applied().txid.value()));
  }
}

TEST_F(Storing, DigestsAtOnePositionDifferWithAnyKeyOrRow) {
  const std::vector<Changes> variants = {{{"a", "1"}, {"z", "2"}},
                                         {{"a", "0"}, {"z", "2"}},
                                         {{"a", "1"}, {"z", "0"}},
                                         {{"a", "1"}, {"y", "2"}},
                                         {{"a", "1"}}};
  std::set<std::string> digests;
  for (const Changes& changes : variants) {
    const auto store = Create(std::to_string(&changes - variants.data()));
    Apply(*store, changes);
    digests.insert(Must(Digest(*store->Snapshot())));
  }
  EXPECT_EQ(digests.size(), variants.size());
  Apply(*store_, variants.front());
  EXPECT_TRUE(digests.contains(Must(Digest(*store_->Snapshot()))));
}

TEST_F(Storing, ACheckpointReplacesTheRowsForGood) {
  Apply(*store_, {{"k", "old"}});
  EXPECT_EQ(Hot(store_->latest(), "k"), "old");
  const auto peer = Create("peer");
  Apply(*peer, {{"k", "newer"}});
  Apply(*peer, {{"k", "newest"}});
  ASSERT_OK(peer->SaveCheckpoint(dir_ / "copy"));
  EXPECT_NE(Must(Digest(store_->latest())), Must(Digest(peer->latest())));

  EXPECT_FALSE(store_->Replace(dir_ / "missing"));
  EXPECT_EQ(Hot(store_->latest(), "k"), "old");
  ASSERT_OK(store_->Replace(dir_ / "copy"));
  EXPECT_EQ(Hot(store_->latest(), "k"), "newest");
  store_.reset();
  store_ = Open("store");
  EXPECT_EQ(store_->applied(), (Position{Epoch(7), TxId(2)}));
  EXPECT_EQ(Must(Digest(store_->latest())), Must(Digest(peer->latest())));
}

TEST(HotRowCache, StaysWithinItsBytes) {
  HotRows hot(64 * kKiB);
  for (int i = 0; i < 1000; ++i) hot.Offer(std::to_string(i), 0, std::string(kKiB, 'x'));
  int held = 0;
  HotRows::Row row;
  for (int i = 0; i < 1000; ++i) held += hot.Find(std::to_string(i), 0, row) ? 1 : 0;
  EXPECT_GT(held, 0);
  EXPECT_LE(held, 64);
}

}  // namespace
}  // namespace weft::namenode::test
