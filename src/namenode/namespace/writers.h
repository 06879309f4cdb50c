#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hadoop/hdfs.pb.h"
#include "namenode/namespace/file_blocks.h"

// What the operations on an open file share.
namespace weft::namenode {

using DataNodeInfos = google::protobuf::RepeatedPtrField<hadoop::DatanodeInfo>;

/// Refuses a name under which no lease may be granted.
Result<void> CheckClientName(const std::string& name);
Result<void> CheckReplication(const Settings& settings, const std::string& src,
                              std::uint32_t replication);

inline bool IsUnderRecovery(const Inode& file) {
  return file.row.file().writer().holder() == kRecoveryHolder;
}

/// These two leave storing the inode to their caller.
void GrantLease(Edit& edit, proto::Inode& file, const std::string& holder);
void ReleaseLease(Edit& edit, proto::Inode& file);

/// The file that a writer names: by id, so that it may be renamed meanwhile, or by path if the id
/// is 0.
Result<Path> ResolveWritersFile(View& view, const std::string& src, std::uint64_t file_id);
/// Fails unless `holder` has the file open. Anyone can name a file by id, so the error gives away
/// neither its real path nor its writer's name, which is all that it takes to write to it.
Result<void> RequireLease(const Inode& file, const std::string& src, const std::string& holder);
/// Both of the above.
Result<Path> ResolveLeasedFile(View& view, const std::string& src, std::uint64_t file_id,
                               const std::string& holder);

/// A client's streams share its name, so one from before a recovery holds the lease again once that
/// client appends. Only the stamp by which it names the open block gives it away.
Result<void> RequireLatestStream(const Inode& file, const BlockRow& open,
                                 const hadoop::ExtendedBlock& named);

/// The id of a block that a client names. Fails if it is of another block pool.
Result<BlockId> IdOf(const View& view, const hadoop::ExtendedBlock& block);
/// Whether both are absent, or have the same pool, id and stamp.
bool IsSameBlock(const View& view, const hadoop::ExtendedBlock* named,
                 const std::optional<PlacedBlock>& block);
/// Such as blk_1073741825_1001, or "none".
std::string BlockText(const hadoop::ExtendedBlock* named);
std::string BlockText(const std::optional<PlacedBlock>& block);

/// For a block of a file that is being written.
Result<PlacementRequest> PlacementFor(const View& view, const proto::Inode::File& file,
                                      const DataNodeInfos& excluded);

/// Takes the length that a writer gives for a block under construction, which never shrinks.
Result<void> GrowBlock(BlockRow& block, std::uint64_t length);

/// Stores the last block as complete, with the CRCs that its DataNodes report. Leaves storing the
/// inode to the caller.
void MarkComplete(Edit& edit, Inode& file, BlockRow block, BlockCrcs reported);

/// Completes the last block at its writer's length, waiting once for the DataNodes' reports. False,
/// with nothing changed, if too few have come. Leaves storing the inode to the caller.
Result<bool> CompleteLastBlock(Edit& edit, Inode& file, BlockRow block, std::uint64_t length);

/// All its blocks must be complete.
void CloseFile(Edit& edit, Inode& file);

}  // namespace weft::namenode
