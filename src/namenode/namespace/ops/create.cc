#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/reserved.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/status.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/namespace/takeover.h"
#include "namenode/namespace/tree.h"
#include "namenode/namespace/writers.h"

namespace weft::namenode::ops {
namespace {

// The most that Hadoop's own inodes can hold.
constexpr std::uint64_t kMaxBlockBytes = (std::uint64_t{1} << 48U) - 1;

bool HasFlag(const hadoop::CreateRequest& request, hadoop::CreateFlag flag) {
  return (request.create_flag() & static_cast<std::uint32_t>(flag)) != 0;
}

Result<void> CheckCreateOptions(const hadoop::CreateRequest& request, const Settings& settings) {
  RETURN_IF_ERROR(CheckClientName(request.client_name()));
  if (request.block_size() < settings.min_block_bytes) {
    return Fail(Code::kIo,
                "Specified block size {} is less than configured minimum value "
                "dfs.namenode.fs-limits.min-block-size={}",
                request.block_size(), settings.min_block_bytes);
  }
  if (request.block_size() == 0 || request.block_size() > kMaxBlockBytes) {
    return Fail(Code::kIo, "Specified block size {} is not between 1 and {}", request.block_size(),
                kMaxBlockBytes);
  }
  return {};
}

Result<void> CheckCreateTarget(const hadoop::CreateRequest& request, const View& view,
                               const Path& path) {
  if (IsReserved(path.names))
    return Fail(Code::kInvalidPath, "Invalid path name {}", request.src());
  RETURN_IF_ERROR(RequireMayAdd(view, path));
  if (!path.exists()) {
    if (!request.create_parent()) RETURN_IF_ERROR(RequireParent(path));
    if (HasFlag(request, hadoop::CREATE)) return {};
    return Fail(Code::kNotFound, "Can't overwrite non-existent {}", request.src());
  }
  if (path.last().is_directory()) {
    return Fail(Code::kAlreadyExists, "{} already exists as a directory", path.Text());
  }
  if (!HasFlag(request, hadoop::OVERWRITE)) return {};
  return RequireAccess(view, path, kWrite);
}

Result<void> CheckStriped(const hadoop::CreateRequest& request, const View& view,
                          const EcPolicy& policy) {
  if (request.block_size() < policy.cell_bytes) {
    return Fail(
        Code::kIo,
        "Specified block size ({}) is less than the cell size ({}) of the erasure coding policy "
        "({}).",
        request.block_size(), policy.cell_bytes, policy.name);
  }
  // Said now, it spares the file that this one would replace.
  const int live = view.blocks().Topology().data_nodes;
  if (live < policy.data_units) {
    return Fail(Code::kIo,
                "Cannot create {}: the erasure coding policy {} needs at least {} DataNodes, and "
                "{} for full protection, but {} are live",
                request.src(), policy.name, policy.data_units, policy.width(), live);
  }
  return {};
}

Result<std::uint32_t> ChoosePolicyId(const hadoop::CreateRequest& request, const View& view,
                                     Path path) {
  if (HasFlag(request, hadoop::SHOULD_REPLICATE)) return 0;
  if (!request.ec_policy_name().empty()) return EnabledPolicyId(view, request.ec_policy_name());
  if (path.exists()) path.inodes.pop_back();
  return PolicyIdOf(path);
}

Result<proto::Inode> NewFileRow(const hadoop::CreateRequest& request, const View& view,
                                const Path& path) {
  ASSIGN_OR_RETURN(const std::uint32_t policy_id, ChoosePolicyId(request, view, path));
  ASSIGN_OR_RETURN(const auto policy, PolicyById(view.rows(), policy_id));
  RETURN_IF_ERROR(policy ? CheckStriped(request, view, *policy)
                         : CheckReplication(view.settings(), request.src(), request.replication()));
  proto::Inode row;
  row.set_accessed(view.now());
  proto::Inode::File& file = *row.mutable_file();
  // Writers take the block size from the reply, and can end a group only between stripes.
  const std::uint64_t part_of_cell = policy ? request.block_size() % policy->cell_bytes : 0;
  file.set_block_bytes(request.block_size() - part_of_cell);
  file.set_replication(policy ? 1 : request.replication());
  if (policy) file.set_ec_policy_id(policy_id);
  return row;
}

}  // namespace

Result<hadoop::FileStatusResponse> Create(const hadoop::CreateRequest& request, Edit& edit) {
  // A call with several faults is refused for the same one as in Hadoop.
  if (HasFlag(request, hadoop::SHOULD_REPLICATE) && !request.ec_policy_name().empty()) {
    return Fail(Code::kInvalidArgument, "SHOULD_REPLICATE and ecPolicyName exclude each other");
  }
  ASSIGN_OR_RETURN(Path path, ResolveNew(edit, request.src()));
  RETURN_IF_ERROR(CheckCreateTarget(request, edit, path));
  RETURN_IF_ERROR(CheckCreateOptions(request, edit.settings()));
  ASSIGN_OR_RETURN(proto::Inode row, NewFileRow(request, edit, path));
  if (path.exists() && !HasFlag(request, hadoop::OVERWRITE)) {
    RETURN_IF_ERROR(
        RequireNoWriter(edit, {"CREATE_FILE", request.src(), request.client_name()}, path.last()));
    edit.KeepChanges();
    return Fail(Code::kAlreadyExists, "{} for client {} already exists", request.src(),
                edit.caller().ip);
  }
  RETURN_IF_ERROR(ChooseOwnStoragePolicy(path, request.storage_policy(),
                                         HasFlag(request, hadoop::LAZY_PERSIST), row));
  if (path.exists()) RETURN_IF_ERROR(Unlink(edit, path));
  RETURN_IF_ERROR(AddAncestors(edit, path, {.masked = path.last().row.mode()}));
  RETURN_IF_ERROR(AddInode(edit, path, std::move(row), NewMode::Of(request)));
  Inode& file = path.last();
  GrantLease(edit, file.row, request.client_name());
  edit.Put(file);
  TellCreated(edit, path, HasFlag(request, hadoop::OVERWRITE));

  hadoop::FileStatusResponse response;
  RETURN_IF_ERROR(Describe(edit, file, Policies::Of(path), false, *response.mutable_fs()));
  // Told of this policy, Java's writer sends a lone replica without checksums, as if to memory.
  if (response.fs().storage_policy() == kLazyPersistPolicyId) {
    response.mutable_fs()->clear_storage_policy();
  }
  return response;
}

}  // namespace weft::namenode::ops
