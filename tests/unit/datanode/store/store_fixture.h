#pragma once

#include <filesystem>
#include <mutex>

#include "datanode/store/replica_store.h"
#include "support/faulty_disk.h"
#include "support/pattern.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::datanode::store_test {

using test::Must;
using test::Pattern;

inline constexpr const char* kStorePool = "BP-1-127.0.0.1-2";
inline constexpr std::size_t kJavaPacketBytes = 65'024;
inline constexpr std::size_t kSmall = 100'000;
inline constexpr std::size_t kLarge = 700'000;

ReplicaName Named(std::int64_t id, std::uint64_t stamp = 1);
Reopening Restamp(std::int64_t id, std::uint64_t from, std::uint64_t to, std::uint64_t min_length);

Result<std::unique_ptr<ReplicaStore>> OpenStore(Disk& disk, const std::string& directories,
                                                std::uint64_t reserved_bytes = 0);

Result<std::unique_ptr<ReplicaStore>> OpenStore(Disk& disk, const std::string& directories,
                                                const std::map<std::string, std::string>& settings);

void Overwrite(const std::string& path, std::uint64_t offset, std::string_view bytes);

/// Sends `data[from, to)` in packets of Java's size.
Result<void> Send(ReplicaWriter& writer, std::string_view data, std::size_t from = 0,
                  std::size_t to = SIZE_MAX);

/// All that the reader offers, checked against its checksums and against its descriptor.
Result<std::string> ReadVerified(const ReplicaReader& reader);

/// Whether the replica is there, with exactly these bytes and checksums that match.
testing::AssertionResult Holds(ReplicaStore& store, const ReplicaName& name, std::string_view data);

/// The regular files in and below a directory, with their sizes.
std::map<std::string, std::uint64_t> FilesUnder(const std::string& directory);
std::uint64_t BytesUnder(const std::string& directory);

/// Copies a disk as kill -9 would leave it.
void CopyDisk(const std::string& from, const std::string& to);

/// A store on one disk.
class StoreFixture : public testing::Test {
 protected:
  StoreFixture() { Restart(); }

  void Restart();
  /// Carries on from what a kill -9 would have left, after `damage` has had its way with the files.
  void Crash(std::unique_ptr<ReplicaWriter> writer, const std::function<void()>& damage = [] {});

  std::unique_ptr<ReplicaWriter> Begin(std::int64_t id, std::string_view data = {},
                                       ec::ChecksumSpec checksum = {});
  ReplicaInfo Put(std::int64_t id, std::string_view data, ec::ChecksumSpec checksum = {});
  /// A temporary replica.
  std::unique_ptr<ReplicaWriter> Copy(const ReplicaName& name, std::string_view data);
  /// Fences the replica under `recovery`, and settles it.
  Result<ReplicaInfo> Recover(std::int64_t id, std::uint64_t recovery, std::uint64_t length);
  /// Whether the disk comes to hold little more than one replica of this size.
  bool ComesToHoldOnly(std::size_t bytes) const;
  Result<void> Delete(const std::vector<ReplicaName>& names);
  std::vector<ReplicaInfo> Listed();
  std::vector<ReplicaChange> TakeChanges();
  /// The data file of a block whose id is below 256.
  std::string DataFile(std::int64_t id) const;
  /// Slots are left out: they are never synced.
  std::vector<std::string> Unsynced() const;

  test::TempDir temp;
  const std::string root = temp / "disk";
  test::FaultyDisk disk;
  std::mutex changes_mutex;  // Guards changes.
  std::vector<ReplicaChange> changes;
  std::unique_ptr<ReplicaStore> store;
};

/// Runs each test with a replica that goes into a pack and with one that gets files of its own.
class StoreSizeFixture : public StoreFixture, public testing::WithParamInterface<std::size_t> {
 protected:
  const std::string data = Pattern(GetParam());
};

}  // namespace weft::datanode::store_test
