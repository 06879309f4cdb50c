#pragma once

#include "../rewriting/rewriting_fixture.h"
#include "hadoop/quota.pb.h"
#include "hadoop/snapshots.pb.h"
#include "namenode/store/keys.h"

namespace weft::namenode::test {

/// Adds the calls for snapshots and quotas. /d is snapshottable.
class SnapshotFixture : public RewritingFixture {
 protected:
  static constexpr std::int64_t kLeave = INT64_MAX;

  void SetUp() override;

  Result<hadoop::Empty> Allow(const std::string& path) { return Call("allowSnapshot", At(path)); }
  /// Returns its path.
  Result<std::string> Snap(const std::string& name, const std::string& root = "/d");
  Result<hadoop::Empty> Drop(const std::string& name, const std::string& root = "/d");
  Result<hadoop::Empty> RenameSnapshot(const std::string& from, const std::string& to);

  /// Lines such as `M dir` and `R from to`, where `.` is the directory itself.
  Result<Names> Diff(const std::string& from, const std::string& to,
                     const std::string& scope = "/d");
  /// The same, sorted, as a client makes them of pages.
  Names PagedDiff(const std::string& from, const std::string& to, const std::string& scope = "/d");

  Result<hadoop::Empty> SetQuota(const std::string& path, std::int64_t names, std::int64_t space,
                                 std::optional<hadoop::StorageType> type = {});
  hadoop::QuotaUsage UsageOf(const std::string& path);
  static std::uint64_t ConsumedOn(const hadoop::TypeQuotas& types, hadoop::StorageType type);
  Result<hadoop::Empty> SetStoragePolicy(const std::string& path, const std::string& name);
  Result<hadoop::Empty> Tag(const std::string& path, const std::string& value);
  std::string TagOf(const std::string& path);

  Result<void> Sync(const OpenFile& file, std::int64_t length);
  /// Appends to the last block, or in a new one if that is full, and closes the file.
  Result<void> Extend(const std::string& path, std::uint64_t bytes);

  Names KeysIn(Table table);
  /// Until nothing is left to reclaim, and no block of a deleted file to recover.
  void AwaitCalm();
  /// Checks that nothing is kept for snapshots.
  void ExpectNoHistory();
};

}  // namespace weft::namenode::test
