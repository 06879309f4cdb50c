#include "namenode/namespace/writers.h"

#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// Far above any real block, and far enough below 2^63 that sums of lengths cannot overflow.
constexpr std::uint64_t kMaxBlockLength = std::uint64_t{1} << 52U;

std::string LeaseKeyOf(const proto::Inode& file) {
  return LeaseKey({.file = InodeId(file.id()), .holder = file.file().writer().holder()});
}

}  // namespace

Result<void> CheckClientName(const std::string& name) {
  if (name == kRecoveryHolder) {
    return Fail(Code::kInvalidArgument, "The client name {} is reserved", name);
  }
  return CheckNameLength("client", name);
}

Result<void> CheckReplication(const Settings& settings, const std::string& src,
                              std::uint32_t replication) {
  if (replication > settings.max_replication && replication <= INT32_MAX) {
    return Fail(Code::kIo,
                "Requested replication factor of {} exceeds maximum of {} for {} "
                "(dfs.replication.max)",
                replication, settings.max_replication, src);
  }
  // Java's numbers are signed.
  if (std::cmp_less(static_cast<std::int32_t>(replication), settings.min_replication)) {
    return Fail(Code::kIo,
                "Requested replication factor of {} is less than the required minimum of {} for {} "
                "(dfs.namenode.replication.min)",
                static_cast<std::int32_t>(replication), settings.min_replication, src);
  }
  return {};
}

void GrantLease(Edit& edit, proto::Inode& file, const std::string& holder) {
  proto::Inode::Writer& writer = *file.mutable_file()->mutable_writer();
  writer.set_holder(holder);
  writer.set_ip(edit.caller().ip);
  edit.Put(LeaseKeyOf(file), hadoop::Empty());
}

void ReleaseLease(Edit& edit, proto::Inode& file) {
  edit.Remove(LeaseKeyOf(file));
  file.mutable_file()->clear_writer();
}

Result<Path> ResolveWritersFile(View& view, const std::string& src, std::uint64_t file_id) {
  if (file_id == 0) return ResolveExisting(view, src);
  ASSIGN_OR_RETURN(std::optional<Path> path, ResolveId(view, InodeId(file_id)));
  if (!path) return Fail(Code::kNotFound, "File does not exist: {} (inode {})", src, file_id);
  return *std::move(path);
}

Result<void> RequireLease(const Inode& file, const std::string& src, const std::string& holder) {
  if (!file.is_open()) {
    return Fail(Code::kLeaseExpired, "File is not open for writing: {} (inode {})", src, file.id());
  }
  if (file.row.file().writer().holder() == holder && !IsUnderRecovery(file)) return {};
  return Fail(Code::kLeaseExpired, "Client (={}) is not the lease owner: {} (inode {})", holder,
              src, file.id());
}

Result<Path> ResolveLeasedFile(View& view, const std::string& src, std::uint64_t file_id,
                               const std::string& holder) {
  ASSIGN_OR_RETURN(Path path, ResolveWritersFile(view, src, file_id));
  RETURN_IF_ERROR(RequireLease(path.last(), src, holder));
  return path;
}

Result<void> RequireLatestStream(const Inode& file, const BlockRow& open,
                                 const hadoop::ExtendedBlock& named) {
  if (!file.row.file().has_reopened_bytes() || named.generation_stamp() >= open.stamp.value()) {
    return {};
  }
  return Fail(Code::kLeaseExpired, "{} has been recovered, and has another writer",
              BlockText(&named));
}

Result<BlockId> IdOf(const View& view, const hadoop::ExtendedBlock& block) {
  if (block.pool_id() != view.pool_id()) {
    return Fail(Code::kIo, "Unexpected BlockPoolId {} - expected {}", block.pool_id(),
                view.pool_id());
  }
  return BlockId(static_cast<std::int64_t>(block.block_id()));
}

bool IsSameBlock(const View& view, const hadoop::ExtendedBlock* named,
                 const std::optional<PlacedBlock>& block) {
  if (named == nullptr || !block) return named == nullptr && !block;
  const Result<BlockId> id = IdOf(view, *named);
  return id && *id == block->row.id && named->generation_stamp() == block->row.stamp.value();
}

std::string BlockText(const hadoop::ExtendedBlock* named) {
  if (named == nullptr) return "none";
  return fmt::format("{}:blk_{}_{}", named->pool_id(), static_cast<std::int64_t>(named->block_id()),
                     named->generation_stamp());
}

std::string BlockText(const std::optional<PlacedBlock>& block) {
  return block ? fmt::format("blk_{}_{}", block->row.id, block->row.stamp) : "none";
}

Result<PlacementRequest> PlacementFor(const View& view, const proto::Inode::File& file,
                                      const DataNodeInfos& excluded) {
  PlacementRequest placement{.block_bytes = file.block_bytes(), .client_host = file.writer().ip()};
  ASSIGN_OR_RETURN(placement.layout, LayoutOf(view.rows(), file));
  for (const hadoop::DatanodeInfo& node : excluded) {
    placement.excluded_uuids.push_back(node.id().datanode_uuid());
  }
  return placement;
}

Result<void> GrowBlock(BlockRow& block, std::uint64_t length) {
  if (length < block.length || length > kMaxBlockLength) {
    return Fail(Code::kIo, "blk_{} holds {} bytes, so its length cannot become {}", block.id,
                block.length, length);
  }
  block.length = length;
  return {};
}

void MarkComplete(Edit& edit, Inode& file, BlockRow block, BlockCrcs reported) {
  // A reopened block that gained nothing still has its bytes, whatever its replicas now say.
  if (block.length != file.row.file().reopened_bytes() || block.crcs.empty()) {
    block.crcs = std::move(reported);
  }
  block.state = BlockState::kComplete;
  block.targets.clear();
  UpdateLastBlock(edit, file, block);
}

Result<bool> CompleteLastBlock(Edit& edit, Inode& file, BlockRow block, std::uint64_t length) {
  if (block.state == BlockState::kComplete) {
    if (length == block.length) return true;
    return Fail(Code::kIo, "blk_{} is complete with {} bytes, not {}", block.id, block.length,
                length);
  }
  RETURN_IF_ERROR(GrowBlock(block, length));
  ASSIGN_OR_RETURN(BlockReports reports, edit.blocks().Reports(block));
  if (!reports.settled) RETURN_IF_ERROR(edit.AwaitReports(block));
  if (reports.sufficient) MarkComplete(edit, file, std::move(block), std::move(reports.crcs));
  return reports.sufficient;
}

void CloseFile(Edit& edit, Inode& file) {
  ReleaseLease(edit, file.row);
  file.row.set_modified(edit.now());
  edit.Put(file);
}

}  // namespace weft::namenode
