#include "power/replica_ledger.h"

#include "unit/datanode/store/store_fixture.h"

namespace weft::test::power {
namespace {

using datanode::store_test::kStorePool;

std::string Describe(const Version& version) {
  if (version.stamp == 0) return "nothing";
  return fmt::format(
      "{} bytes ({}) under stamp {}", version.bytes.size(),
      version.is_finalized ? "finalized" : fmt::format("{} synced", version.synced.value_or(0)),
      version.stamp);
}

Result<std::set<std::int64_t>> ReportedIds(datanode::ReplicaStore& store) {
  std::set<std::int64_t> ids;
  for (const datanode::DiskUsage& disk : store.Usage()) {
    ASSIGN_OR_RETURN(const auto replicas, store.List(disk.disk_id, kStorePool, {}, SIZE_MAX));
    for (const datanode::ReplicaInfo& replica : replicas) ids.insert(replica.id.value());
  }
  return ids;
}

}  // namespace

bool Version::Explains(const Version& found) const {
  if (found.stamp == 0) return !is_finalized && !synced;
  if (found.stamp != stamp || found.is_finalized != is_finalized) return false;
  return bytes.starts_with(found.bytes) &&
         found.bytes.size() >= (is_finalized ? bytes.size() : synced.value_or(0));
}

Result<Version> ReadVersion(datanode::ReplicaStore& store, std::int64_t id) {
  const auto reader = store.Read(datanode::store_test::Named(id));
  if (!reader && reader.error().code() == Code::kReplicaNotFound) return Version{};
  RETURN_IF_ERROR(reader);
  const datanode::ReplicaInfo& info = (*reader)->info();
  Version version{.stamp = info.stamp.value(),
                  .is_finalized = info.state == datanode::ReplicaState::kFinalized};
  ASSIGN_OR_RETURN(version.bytes, datanode::store_test::ReadVerified(**reader));
  if (version.is_finalized && info.crc32c != ec::Crc32c(AsBytes(version.bytes))) {
    return Fail(Code::kChecksum, "the CRC32C of the content is wrong");
  }
  return version;
}

Result<std::unique_ptr<datanode::ReplicaStore>> ReplicaLedger::OpenStore(
    const std::string& root) const {
  std::string directories;
  for (std::size_t i = 0; i < disks; ++i) directories += fmt::format("{}/disk{},", root, i);
  Config config;
  RETURN_IF_ERROR(config.Set("dfs.datanode.data.dir", directories));
  RETURN_IF_ERROR(config.Set("dfs.datanode.failed.volumes.tolerated", "0"));
  return datanode::ReplicaStore::Open(config, LocalDisk());
}

Result<void> ReplicaLedger::Check(const std::string& root) const {
  ASSIGN_OR_RETURN(const auto store, OpenStore(root));
  return CheckStore(*store);
}

Result<void> ReplicaLedger::CheckStore(datanode::ReplicaStore& store) const {
  if ((!uuid.empty() && store.uuid() != uuid) ||
      (!cluster_id.empty() && store.cluster_id() != cluster_id)) {
    return Fail(Code::kIo, "the DataNode has forgotten who it is");
  }
  if (epoch > 0 && store.AcceptEpoch(kStorePool, Epoch(epoch - 1))) {
    return Fail(Code::kIo, "the DataNode has forgotten epoch {}", epoch);
  }
  ASSIGN_OR_RETURN(const auto reported, ReportedIds(store));
  std::set<std::int64_t> readable;
  for (const auto& [id, versions] : possible) {
    const Result<Version> found = ReadVersion(store, id);
    if (!found) return found.error().While(fmt::format("blk_{}", id));
    if (found->stamp != 0) readable.insert(id);
    if (std::ranges::any_of(versions, [&](const Version& one) { return one.Explains(*found); })) {
      continue;
    }
    return Fail(Code::kIo, "blk_{} is {}, having been acknowledged as {}", id, Describe(*found),
                Describe(versions.front()));
  }
  if (reported == readable) return {};
  return Fail(Code::kIo, "it reports blocks {}, and holds {}", fmt::join(reported, " "),
              fmt::join(readable, " "));
}

}  // namespace weft::test::power
