#include "namenode/namespace/status.h"

#include "namenode/namespace/acl.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/store/keys.h"
#include "wire/convert.h"

namespace weft::namenode {
namespace {

// So many of the widest groups still fit the 128 MiB of one reply.
constexpr int kMaxLocatedBlocks = 30'000;

Result<hadoop::LocatedBlock> LocateAt(const View& view, const Inode& file, std::uint64_t index,
                                      const PlacedBlock& block) {
  ASSIGN_OR_RETURN(hadoop::LocatedBlock located,
                   view.blocks().LocateForReader(block.row, block.offset, view.caller().ip));
  if (!view.in_snapshot()) return located;
  // The block's row is the present one, which an append or a truncation may have changed.
  std::uint64_t end = file.length();
  if (index + 1 < file.row.file().blocks()) {
    ASSIGN_OR_RETURN(const auto next,
                     view.rows().Require<proto::FileBlock>(FileBlockKey(file.id(), index + 1)));
    end = next.offset();
  }
  located.mutable_b()->set_num_bytes(end - block.offset);
  return located;
}

Result<void> LocateRange(const View& view, const Inode& file, std::uint64_t offset,
                         std::uint64_t length, hadoop::LocatedBlocks& located) {
  // As in Hadoop, a first block of no known length lies under every range.
  if (file.length() > 0 && offset >= file.length()) return {};
  ASSIGN_OR_RETURN(std::uint64_t index, BlockIndexAt(view.rows(), file, offset));
  for (; index < file.row.file().blocks(); ++index) {
    if (located.blocks_size() == kMaxLocatedBlocks) {
      return Fail(Code::kIo, "The range of {} holds over {} blocks; ask for a shorter one",
                  file.name, kMaxLocatedBlocks);
    }
    ASSIGN_OR_RETURN(const PlacedBlock block, BlockAt(view.rows(), file, index));
    hadoop::LocatedBlock& added = *located.add_blocks();
    ASSIGN_OR_RETURN(added, LocateAt(view, file, index, block));
    if (block.offset + added.b().num_bytes() - offset >= length) break;
  }
  return {};
}

}  // namespace

Policies Policies::Of(const Path& path) {
  return {.erasure_coding = PolicyIdOf(path), .storage = StoragePolicyIdOf(path)};
}

Policies Policies::OfChild(const proto::Inode& child) const {
  return {.erasure_coding = PolicyIdOf(child, erasure_coding),
          .storage = StoragePolicyIdOf(child, storage)};
}

Result<void> Describe(const View& view, const Inode& inode, Policies policies, bool with_locations,
                      hadoop::FileStatus& status) {
  const proto::Inode& row = inode.row;
  status.set_file_type(inode.is_directory() ? hadoop::FileStatus::IS_DIR
                                            : hadoop::FileStatus::IS_FILE);
  status.set_path("");
  status.set_length(inode.length());
  status.mutable_permission()->set_perm(row.mode() | (row.has_acl() ? kAclBit : 0));
  status.set_owner(row.owner());
  status.set_group(row.group());
  status.set_modification_time(row.modified());
  status.set_access_time(row.accessed());
  status.set_block_replication(row.file().replication());
  status.set_blocksize(row.file().block_bytes());
  status.set_file_id(row.id());
  status.set_children_num(static_cast<std::int32_t>(row.directory().children()));
  if (policies.storage != 0) status.set_storage_policy(policies.storage);

  ASSIGN_OR_RETURN(const auto policy, PolicyById(view.rows(), policies.erasure_coding));
  status.set_flags((policy ? hadoop::FileStatus::HAS_EC : 0) |
                   (row.has_acl() ? hadoop::FileStatus::HAS_ACL : 0) |
                   (row.directory().snapshottable() ? hadoop::FileStatus::SNAPSHOT_ENABLED : 0));
  if (policy) *status.mutable_ec_policy() = wire::ToWire(*policy);
  if (with_locations && !inode.is_directory()) {
    ASSIGN_OR_RETURN(*status.mutable_locations(), LocateBlocks(view, inode, 0, inode.length()));
  }
  return {};
}

Result<hadoop::LocatedBlocks> LocateBlocks(const View& view, const Inode& file,
                                           std::uint64_t offset, std::uint64_t length) {
  hadoop::LocatedBlocks located;
  // Until a truncation is over, DataNodes would tell readers of bytes that it has removed.
  const bool truncating = file.row.file().writer().truncating();
  located.set_file_length(truncating ? file.length() : file.row.file().complete_bytes());
  located.set_under_construction(file.is_open());
  ASSIGN_OR_RETURN(const auto policy, PolicyById(view.rows(), file.row.file().ec_policy_id()));
  if (policy) *located.mutable_ec_policy() = wire::ToWire(*policy);
  RETURN_IF_ERROR(LocateRange(view, file, offset, length, located));

  ASSIGN_OR_RETURN(const auto last, LastBlock(view.rows(), file));
  located.set_is_last_block_complete(last &&
                                     (!file.row.file().has_open_block_bytes() || truncating));
  if (!last) return located;
  if (!located.blocks().empty() && located.blocks().rbegin()->offset() == last->offset) {
    *located.mutable_last_block() = *located.blocks().rbegin();
  } else {
    ASSIGN_OR_RETURN(*located.mutable_last_block(),
                     LocateAt(view, file, file.row.file().blocks() - 1, *last));
  }
  return located;
}

}  // namespace weft::namenode
