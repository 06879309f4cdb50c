#include <set>

#include "namenode/namespace/inotify/events.h"
#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/reopen.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/snapshots/lineage.h"
#include "namenode/namespace/tree.h"
#include "namenode/store/keys.h"

namespace weft::namenode::ops {
namespace {

Result<void> RequireUnreserved(const std::string& text) {
  if (!text.starts_with(fmt::format("/{}/", kReservedName))) return {};
  return Fail(Code::kIo, "Concat operation doesn't support .reserved relative path : {}", text);
}

Result<void> CheckConcatSource(const Edit& edit, const Path& source, const Path& target) {
  RETURN_IF_ERROR(RequireAccess(edit, source, kRead));
  RETURN_IF_ERROR(RequireMayRemove(edit, source));
  const proto::Inode::File& from = source.last().row.file();
  const proto::Inode::File& to = target.last().row.file();
  if (source.parent().id() != target.parent().id()) {
    return Fail(Code::kInvalidArgument,
                "Source file {} is not in the same directory with the target {}", source.Text(),
                target.Text());
  }
  ASSIGN_OR_RETURN(const bool in_snapshot, IsInSnapshot(edit, source.last().id()));
  if (in_snapshot) {
    return Fail(Code::kSnapshot, "Concat: the source file {} is in snapshot", source.Text());
  }
  if (source.last().id() == target.last().id()) {
    return Fail(Code::kInvalidArgument,
                "concat: the src file {} is the same with the target file {}", source.Text(),
                target.Text());
  }
  if (source.last().is_open() || from.blocks() == 0) {
    return Fail(Code::kInvalidArgument,
                "concat: source file {} is invalid or empty or underConstruction", source.Text());
  }
  if (from.block_bytes() > to.block_bytes()) {
    return Fail(Code::kInvalidArgument,
                "concat: source file {} has preferred block size {} which is greater than the "
                "target file's preferred block size {}",
                source.Text(), from.block_bytes(), to.block_bytes());
  }
  if (from.ec_policy_id() != to.ec_policy_id()) {
    return Fail(Code::kInvalidArgument,
                "Source file {} and target file {} have different erasure coding policy",
                source.Text(), target.Text());
  }
  return {};
}

Result<std::vector<Inode>> ResolveConcatSources(const hadoop::ConcatRequest& request, Edit& edit,
                                                const Path& target) {
  std::vector<Inode> sources;
  std::set<InodeId> seen;
  std::uint64_t blocks = 0;
  for (const std::string& src : request.srcs()) {
    ASSIGN_OR_RETURN(Path source, ResolveFile(edit, src));
    RETURN_IF_ERROR(CheckConcatSource(edit, source, target));
    if (!seen.insert(source.last().id()).second) {
      return Fail(Code::kInvalidArgument, "concat: at least two of the source files are the same");
    }
    blocks += source.last().row.file().blocks();
    RETURN_IF_ERROR(CheckBlocksPerEdit("concat", request.trg(), blocks));
    sources.push_back(std::move(source.last()));
  }
  return sources;
}

Result<void> MoveBlocks(Edit& edit, Inode& source, Inode& target) {
  for (std::uint64_t index = 0; index < source.row.file().blocks(); ++index) {
    ASSIGN_OR_RETURN(PlacedBlock block, BlockAt(edit.rows(), source, index));
    edit.Remove(FileBlockKey(source.id(), index));
    if (block.row.length == 0) {
      RemoveBlock(edit, block.row.id);  // Readers expect none in mid-file.
      continue;
    }
    block.row.layout.replication = static_cast<int>(target.row.file().replication());
    AttachBlock(edit, target, block.row);
  }
  source.row.mutable_file()->set_blocks(0);
  return {};
}

}  // namespace

Result<hadoop::Empty> Concat(const hadoop::ConcatRequest& request, Edit& edit) {
  if (request.srcs().empty()) return Fail(Code::kInvalidArgument, "No sources given");
  RETURN_IF_ERROR(RequireUnreserved(request.trg()));
  for (const std::string& src : request.srcs()) RETURN_IF_ERROR(RequireUnreserved(src));
  ASSIGN_OR_RETURN(Path path, ResolveFile(edit, request.trg()));
  RETURN_IF_ERROR(RequireAccess(edit, path, kWrite));
  if (path.last().is_open()) {
    return Fail(Code::kInvalidArgument, "concat: target file {} is under construction",
                request.trg());
  }
  ASSIGN_OR_RETURN(std::vector<Inode> sources, ResolveConcatSources(request, edit, path));
  TellConcatenated(edit, path, sources);

  Inode target = std::move(path.last());
  path.inodes.pop_back();
  RETURN_IF_ERROR(LastBlockWithBytes(edit, target));
  // All are in one directory, so each source in turn takes the target's place on the path.
  for (Inode& source : sources) {
    RETURN_IF_ERROR(MoveBlocks(edit, source, target));
    path.names.back() = source.name;
    path.inodes.push_back(std::move(source));
    RETURN_IF_ERROR(Unlink(edit, path));
  }
  target.row.set_modified(edit.now());
  edit.Put(target);
  return hadoop::Empty();
}

}  // namespace weft::namenode::ops
