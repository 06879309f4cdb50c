#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/api.h"
#include "weft/ec_policy.h"
#include "weft/result.h"
#include "weft/types.h"

namespace weft {

namespace client {
class NameNode;
class Session;
}  // namespace client

struct FsStats {
  std::uint64_t capacity_bytes = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t remaining_bytes = 0;
};

/// Counts of replicated blocks, or of block groups; UINT64_MAX where a NameNode has yet to count.
struct BlockStats {
  std::uint64_t low_redundancy = 0;
  std::uint64_t corrupt = 0;
  std::uint64_t missing = 0;
  std::uint64_t missing_with_replication_one = 0;  ///< Always 0 for groups.
  std::uint64_t bytes_in_future = 0;               ///< In blocks that are newer than the namespace.
  std::uint64_t pending_deletion = 0;
  std::optional<std::uint64_t> badly_distributed;
  std::optional<std::uint64_t> highest_priority_low_redundancy;
};

/// The values of this and the next two enumerations are those on the wire.
enum class DataNodeFilter : std::uint8_t {
  kAll = 1,
  kLive = 2,
  kDead = 3,
  kDecommissioning = 4,
  kEnteringMaintenance = 5,
  kInMaintenance = 6,
};

enum class AdminState : std::uint8_t {
  kNormal = 0,
  kDecommissioning = 1,
  kDecommissioned = 2,
  kEnteringMaintenance = 3,
  kInMaintenance = 4,
};

enum class SafeModeAction : std::uint8_t { kLeave = 1, kEnter = 2, kGet = 3, kForceExit = 4 };

struct DataNodeReport {
  std::string address;  ///< `ip:port` for data transfer.
  std::string ipc_address;
  std::string host_name;
  std::string uuid;
  std::string rack;
  std::string upgrade_domain;  ///< Empty if it has none.
  AdminState state = AdminState::kNormal;
  std::uint64_t capacity_bytes = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t non_dfs_used_bytes = 0;
  std::uint64_t remaining_bytes = 0;
  std::uint64_t cache_capacity_bytes = 0;
  std::uint64_t cache_used_bytes = 0;
  std::uint32_t transfers = 0;  ///< Hadoop's "Xceivers".
  std::uint64_t blocks = 0;
  FileTime last_contact;
  std::optional<FileTime> last_block_report;
};

/// What became of one policy given to AddEcPolicies.
struct AddedEcPolicy {
  EcPolicy policy;  ///< On success, with the name and id that it has in the cluster.
  std::optional<std::string> refusal;
};

/// Whether the cluster has the DataNodes and racks that some policies need.
struct EcTopologyVerdict {
  bool supported = false;
  std::string message;
};

/// How far a saved image lags behind the namespace.
struct ImageAge {
  std::chrono::seconds time{};
  std::uint64_t edits = 0;
};

struct ActiveNameNode {
  std::string address;  ///< `host:port` for IPC.
  /// These are empty for Apache HDFS, which does not tell them.
  std::string http_address{};
  std::string pool_id{};
};

/// The calls behind `hdfs ec` and `hdfs dfsadmin`; see FileSystem::admin. Thread-safe.
class WEFT_API Admin {
 public:
  Result<std::vector<EcPolicyInfo>> ListEcPolicies() const;
  /// Each codec's name, and its coders' names joined by commas.
  Result<std::map<std::string, std::string>> ListEcCodecs() const;
  /// The NameNode assigns names and ids. New policies start disabled.
  Result<std::vector<AddedEcPolicy>> AddEcPolicies(std::span<const EcPolicy> policies) const;
  Result<void> RemoveEcPolicy(std::string_view name) const;
  Result<void> EnableEcPolicy(std::string_view name) const;
  Result<void> DisableEcPolicy(std::string_view name) const;
  /// With no names, judges the enabled policies.
  Result<EcTopologyVerdict> VerifyEcTopology(std::span<const std::string> names) const;

  /// Applies to files created under the directory from now on. The empty name stands for the
  /// cluster's default policy, and `replication` for none.
  Result<void> SetEcPolicy(std::string_view directory, std::string_view name) const;
  Result<void> UnsetEcPolicy(std::string_view directory) const;
  /// The path's own or inherited policy; nothing if it is replicated.
  Result<std::optional<EcPolicy>> GetEcPolicy(std::string_view path) const;

  Result<FsStats> GetFsStats() const;
  Result<BlockStats> GetReplicatedBlockStats() const;
  Result<BlockStats> GetBlockGroupStats() const;
  Result<std::vector<DataNodeReport>> ListDataNodes(DataNodeFilter filter) const;
  /// Whether the NameNode is in safe mode afterwards.
  Result<bool> SafeMode(SafeModeAction action) const;
  /// Has the NameNode write an image into its name directory. False if it did not, because it has
  /// one within `allowed`; by default it always does.
  Result<bool> SaveNamespace(ImageAge allowed = {}) const;
  /// Has the NameNode read its hosts files again. See FileSystem::AdminOfEachNameNode.
  Result<void> RefreshNodes() const;
  /// The txid of the next edit.
  Result<std::uint64_t> RollEdits() const;

  Result<ActiveNameNode> FindActive() const;
  /// Reads every internal block of a striped file's group, and fails unless all are there and the
  /// parity is that of the data.
  Result<void> VerifyBlockGroup(std::string_view path, const BlockLocation& group) const;

 private:
  friend class FileSystem;
  Admin(std::shared_ptr<client::Session> session, std::shared_ptr<client::NameNode> namenode)
      : session_(std::move(session)), namenode_(std::move(namenode)) {}

  std::shared_ptr<client::Session> session_;
  std::shared_ptr<client::NameNode> namenode_;
};

struct NameNodeAdmin {
  std::string address;  ///< `host:port`.
  Admin admin;
};

}  // namespace weft
