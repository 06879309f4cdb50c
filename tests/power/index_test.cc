#include "datanode/store/index.h"

#include <cerrno>

#include "power/power_test.h"
#include "support/eventually.h"
#include "support/power/file_layer.h"
#include "unit/datanode/store/store_fixture.h"

namespace weft::test::power {
namespace {

using datanode::ReplicaIndex;

// A commit spans several sectors, and a few of them fill the smallest write buffer.
constexpr std::uint64_t kRowsPerCommit = 150;
constexpr std::uint64_t kRowsToCompact = 24 * kRowsPerCommit;

Result<std::unique_ptr<ReplicaIndex>> OpenIndex(const std::string& root, bool is_new = false) {
  return ReplicaIndex::Open(root, is_new, 256 * kKiB,
                            std::make_shared<datanode::DiskHealth>(root, std::chrono::minutes(1)));
}

struct IndexLedger {
  Result<void> Check(const std::string& root) const {
    ASSIGN_OR_RETURN(const auto index, OpenIndex(root));
    ASSIGN_OR_RETURN(const auto found, index->List("pool", std::nullopt, SIZE_MAX));
    const auto is_acknowledged = [&](const auto& row) {
      return std::cmp_less(row.first.value(), rows);
    };
    const auto kept = std::ranges::count_if(found, is_acknowledged);
    if (std::cmp_equal(kept, rows) && index->totals().replicas == found.size()) return {};
    return Fail(Code::kIo, "{} of {} acknowledged rows are left, and {} of {} are counted", kept,
                rows, index->totals().replicas, found.size());
  }

  /// Their ids count from 0.
  std::uint64_t rows = 0;
};

/// The index changes its log, flushes and compacts, with unsynced commits among the synced.
class GrowingAnIndex final : public StoryWith<IndexLedger> {
  Result<void> Prepare(const std::string& root, Stage& /*stage*/) override {
    RETURN_IF_ERROR(OpenIndex(root, /*is_new=*/true));
    return {};
  }

  Result<void> Play(const std::string& root, Stage& stage) override {
    using enum ReplicaIndex::Durability;
    ASSIGN_OR_RETURN(const auto index, OpenIndex(root));
    for (std::uint64_t first = ledger().rows; first < kRowsToCompact; first += kRowsPerCommit) {
      std::vector<ReplicaIndex::Change> changes;
      for (std::uint64_t id = first; id < first + kRowsPerCommit; ++id) {
        changes.push_back({{"pool", BlockId(static_cast<std::int64_t>(id))},
                           datanode::ReplicaRow{.stamp = GenerationStamp(1), .finalized = true}});
      }
      const bool synced = first / kRowsPerCommit % 2 == 1;
      RETURN_IF_ERROR(stage.Try([&]() -> Result<void> {
        RETURN_IF_ERROR(index->Commit(changes, synced ? kSynced : kUnsynced));
        if (synced) Note([&](IndexLedger& ledger) { ledger.rows = first + kRowsPerCommit; });
        return {};
      }));
    }
    return {};
  }
};

INSTANTIATE_TEST_SUITE_P(DataNodeIndex, Power,
                         testing::Values(Tell<GrowingAnIndex>("Growing", {"\\.log$", "\\.sst$",
                                                                          "/MANIFEST-[0-9]+$"})),
                         testing::PrintToStringParamName());

// Else it would get its turn of new replicas, and fail each, until a restart.
TEST(AnIndexThatStaysFull, TakesItsDiskOutThoughThatHasRoom) {
  const TempDir root;
  std::optional<FileLayer> layer;
  const auto store = Must(datanode::store_test::OpenStore(LocalDisk(), root / "a," + root / "b"));
  layer.emplace(root / "a/index", FileLayer::Options{.fault = {.error = ENOSPC, .lasts = true}});
  const datanode::NewReplica replica{.name = datanode::store_test::Named(1),
                                     .disk_id = store->Usage().front().disk_id};
  EXPECT_FAILS(Must(store->Create(replica))->Finalize(), Code::kNoSpace, "a/index");
  EXPECT_TRUE(Eventually([&] { return store->Usage().size() == 1; }));
}

}  // namespace
}  // namespace weft::test::power
