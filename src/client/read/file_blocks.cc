#include "client/read/file_blocks.h"

#include <algorithm>

#include "client/backoff.h"
#include "client/striping.h"
#include "hadoop/client_datanode.pb.h"
#include "hadoop/client_namenode.pb.h"
#include "wire/ipc.h"

namespace weft::client {
namespace {

bool Holds(const FileBlocks::Block& block, std::uint64_t offset) {
  return block && offset - block->offset() < block->b().num_bytes();
}

Result<std::uint64_t> AskVisibleLength(const Session& session, const hadoop::DatanodeInfo& node,
                                       const hadoop::ExtendedBlock& block) {
  const Duration timeout = session.transfer->settings.socket_timeout;
  wire::IpcClient client({.server = {session.transfer->AddressOf(node).host,
                                     static_cast<std::uint16_t>(node.id().ipc_port())},
                          .protocol = std::string(wire::kClientDatanodeProtocol),
                          .user = session.user,
                          .connect_timeout = timeout,
                          .call_timeout = timeout});
  hadoop::GetReplicaVisibleLengthRequest request;
  *request.mutable_block() = block;
  hadoop::GetReplicaVisibleLengthResponse response;
  RETURN_IF_ERROR(client.Call("getReplicaVisibleLength", request, response));
  return response.length();
}

}  // namespace

Result<hadoop::LocatedBlocks> LocateBlocks(Session& session, const std::string& path,
                                           std::uint64_t offset, std::uint64_t length) {
  constexpr std::uint64_t kMaxOffset = INT64_MAX;  // Hadoop's numbers are signed.
  hadoop::GetBlockLocationsRequest request;
  request.set_src(path);
  request.set_offset(std::min(offset, kMaxOffset));
  request.set_length(std::min(length, kMaxOffset - request.offset()));
  ASSIGN_OR_RETURN(auto response, session.namenode.Call<hadoop::GetBlockLocationsResponse>(
                                      "getBlockLocations", request, CallKind::kRead));
  if (!response.has_locations()) return Fail(Code::kNotFound, "{} does not exist", path);
  return std::move(*response.mutable_locations());
}

Result<void> FileBlocks::Load() {
  ASSIGN_OR_RETURN(const hadoop::LocatedBlocks located,
                   LocateBlocks(session_, path_, 0, session_.settings.prefetch_bytes));
  if (located.has_file_encryption_info()) {
    return Fail(Code::kUnsupported, "{} is encrypted, and this client cannot decrypt it", path_);
  }
  ASSIGN_OR_RETURN(policy_, PolicyOf(located));
  length_ = located.file_length();
  for (const hadoop::LocatedBlock& block : located.blocks()) Keep(block);
  if (!located.has_last_block()) return {};
  Keep(located.last_block());
  if (located.is_last_block_complete() || policy_) return {};
  return LoadUnfinished(located.last_block());
}

Result<void> FileBlocks::LoadUnfinished(hadoop::LocatedBlock last) {
  Backoff backoff(session_.transfer->clock, session_.settings.read_retry_window);
  Result<std::uint64_t> visible = VisibleLength(last);
  while (!visible && backoff.Pause()) {
    ASSIGN_OR_RETURN(const Block fresh, Refresh(last));
    last = *fresh;
    visible = VisibleLength(last);
  }
  if (!visible) {
    return visible.error().While(
        fmt::format("opening {}: finding the length of {}", path_, BlockName(last.b())));
  }
  last.set_offset(length_);
  last.mutable_b()->set_num_bytes(*visible);
  length_ += *visible;
  Keep(last);
  return {};
}

/// Zero only if no node has heard of the block, as between its allocation and its first packet.
Result<std::uint64_t> FileBlocks::VisibleLength(const hadoop::LocatedBlock& block) const {
  Result<std::uint64_t> verdict = 0U;
  if (block.locs().empty() && block.b().num_bytes() > 0) {
    verdict = Fail(Code::kBlockMissing, "no DataNode has reported it");
  }
  for (const hadoop::DatanodeInfo& node : block.locs()) {
    Result<std::uint64_t> length = AskVisibleLength(session_, node, block.b());
    if (length) return length;
    if (length.error().code() != Code::kReplicaNotFound) verdict = length;
  }
  return verdict;
}

Result<FileBlocks::Block> FileBlocks::At(std::uint64_t offset) {
  Block block = AtOrBefore(offset);
  if (block && !Holds(block, offset)) {
    RETURN_IF_ERROR(RefreshThrough(*block, offset + session_.settings.prefetch_bytes));
    block = AtOrBefore(offset);
  }
  if (Holds(block, offset)) return block;
  return Fail(Code::kIo, "the NameNode knows no block at byte {}", offset);
}

Result<FileBlocks::Block> FileBlocks::Refresh(const hadoop::LocatedBlock& stale) {
  return RefreshThrough(stale, stale.offset() + 1);
}

/// Starts from a known block: ids are never reused, so finding it there proves the file the same.
Result<FileBlocks::Block> FileBlocks::RefreshThrough(const hadoop::LocatedBlock& known,
                                                     std::uint64_t end) {
  ASSIGN_OR_RETURN(hadoop::LocatedBlocks located,
                   LocateBlocks(session_, path_, known.offset(), end - known.offset()));
  hadoop::LocatedBlock& same =
      located.blocks().empty() ? *located.mutable_last_block() : *located.mutable_blocks(0);
  if (same.b().block_id() != known.b().block_id() || same.offset() != known.offset()) {
    return Fail(Code::kNotFound, "the file was replaced after it was opened");
  }
  same.mutable_b()->set_num_bytes(known.b().num_bytes());
  Block fresh = Keep(same);
  for (const hadoop::LocatedBlock& block : located.blocks()) {
    // What is known stays: the NameNode has no true length for a block being written.
    if (!Holds(AtOrBefore(block.offset()), block.offset())) Keep(block);
  }
  return fresh;
}

FileBlocks::Block FileBlocks::Keep(const hadoop::LocatedBlock& block) {
  Block kept = std::make_shared<const hadoop::LocatedBlock>(block);
  const std::scoped_lock lock(mutex_);
  if (block.offset() < length_) blocks_[block.offset()] = kept;
  return kept;
}

FileBlocks::Block FileBlocks::AtOrBefore(std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  const auto after = blocks_.upper_bound(offset);
  return after == blocks_.begin() ? nullptr : std::prev(after)->second;
}

}  // namespace weft::client
