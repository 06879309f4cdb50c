#include "client/read/file_blocks.h"

#include <algorithm>

#include "client/backoff.h"
#include "client/striping.h"
#include "hadoop/client_datanode.pb.h"
#include "hadoop/client_namenode.pb.h"
#include "weft/copied_block.pb.h"
#include "wire/ipc.h"

namespace weft::client {
namespace {

bool Holds(const FileBlocks::Block& block, std::uint64_t offset) {
  return block && offset - block->offset() < block->b().num_bytes();
}

Error Replaced() { return Fail(Code::kNotFound, "the file was replaced after it was opened"); }

/// A writer waits longer than a reader for a silent DataNode, before it goes on without it.
constexpr std::chrono::seconds kWritersLag(30);
constexpr int kMaxAbandonedBlocks = 3;

/// A writer may abandon its last block while that is being measured. It looks like a replacement
/// of the file, and only a fresh look can tell.
Result<void> PastAbandonedBlocks(const std::function<Result<void>()>& look) {
  Result<void> outcome = look();
  for (int i = 0; i < kMaxAbandonedBlocks; ++i) {
    if (outcome || outcome.error().message() != Replaced().message()) break;
    outcome = look();
  }
  return outcome;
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
  // Apache answers -1 for a replica that it found unfinished when it restarted.
  if (response.length() > INT64_MAX) {
    return Fail(Code::kBlockMissing, "{} awaits the recovery of its replica",
                client.server().ToString());
  }
  return response.length();
}

/// The first block of a range. One that is being written may be missing from the list.
const hadoop::LocatedBlock& FirstOf(const hadoop::LocatedBlocks& located) {
  return located.blocks().empty() ? located.last_block() : located.blocks(0);
}

/// During an upgrade, an append or a truncation puts a copy in the place of an older block.
bool IsCopyOf(Session& session, const std::string& path, const hadoop::LocatedBlock& found,
              const hadoop::LocatedBlock& known) {
  proto::IsCopyRequest request;
  request.set_version(proto::IsCopyRequest::CURRENT_VERSION);
  request.set_src(path);
  request.set_offset(known.offset());
  request.set_copy_id(static_cast<std::int64_t>(found.b().block_id()));
  request.set_original_id(static_cast<std::int64_t>(known.b().block_id()));
  // Apache's NameNode has no such method.
  const Result<bool> copied = session.namenode.Ask("weftIsCopy", request, CallKind::kRepeatable);
  return copied && *copied;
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
  return PastAbandonedBlocks([this]() -> Result<void> {
    ASSIGN_OR_RETURN(const hadoop::LocatedBlocks located,
                     LocateBlocks(session_, path_, 0, session_.settings.prefetch_bytes));
    if (located.has_file_encryption_info()) {
      return Fail(Code::kUnsupported, "{} is encrypted, and this client cannot decrypt it", path_);
    }
    ASSIGN_OR_RETURN(policy_, PolicyOf(located));
    return TakeIn(located);
  });
}

Result<void> FileBlocks::Extend() {
  return PastAbandonedBlocks([this]() -> Result<void> {
    const std::uint64_t prefetch_bytes = session_.settings.prefetch_bytes;
    const Block last = AtOrBefore(length_);
    ASSIGN_OR_RETURN(const hadoop::LocatedBlocks located,
                     last ? LocateFrom(*last, last->offset() + prefetch_bytes)
                          : LocateBlocks(session_, path_, 0, prefetch_bytes));
    ASSIGN_OR_RETURN(const auto policy, PolicyOf(located));
    if (policy != policy_ || located.has_file_encryption_info()) return Replaced();
    if (last && last->offset() < located.file_length() &&
        FirstOf(located).b().num_bytes() < last->b().num_bytes()) {
      return Fail(Code::kIo, "the file was cut short after it was opened");
    }
    return TakeIn(located);
  });
}

Result<void> FileBlocks::TakeIn(const hadoop::LocatedBlocks& located) {
  const std::uint64_t finished = located.file_length();
  std::uint64_t end = finished;
  hadoop::LocatedBlock last = located.last_block();
  if (located.has_last_block() && !located.is_last_block_complete() && !policy_) {
    ASSIGN_OR_RETURN(last, MeasureUnfinished(std::move(last)));
    last.set_offset(finished);
    // The node that answered earlier may have been further down the pipeline, and so ahead.
    end = std::max(finished + last.b().num_bytes(), length());
  }
  for (const hadoop::LocatedBlock& block : located.blocks()) Keep(block, finished);
  if (located.has_last_block()) Keep(std::move(last), end);
  length_ = end;
  growing_ = located.under_construction();
  return {};
}

Result<hadoop::LocatedBlock> FileBlocks::MeasureUnfinished(hadoop::LocatedBlock last) {
  Result<std::uint64_t> visible = VisibleLength(last);
  const bool is_silent = !visible && visible.error().code() == Code::kTimeout;
  Backoff backoff(session_.transfer->clock,
                  session_.settings.read_retry_window + (is_silent ? kWritersLag : Duration()));
  while (!visible && backoff.Pause()) {
    ASSIGN_OR_RETURN(const hadoop::LocatedBlocks fresh, LocateFrom(last, last.offset() + 1));
    last = FirstOf(fresh);
    visible = VisibleLength(last);
  }
  if (!visible) {
    return visible.error().While(
        fmt::format("finding the length of {} in {}", BlockName(last.b()), path_));
  }
  last.mutable_b()->set_num_bytes(*visible);
  return last;
}

/// Zero only if nobody has heard of a byte of it, as between its allocation and its first packet.
/// A node with less than the NameNode knows of has lost power, so it counts only if all have.
Result<std::uint64_t> FileBlocks::VisibleLength(const hadoop::LocatedBlock& block) const {
  std::optional<std::uint64_t> longest;
  std::optional<Error> failure;
  for (const hadoop::DatanodeInfo& node : block.locs()) {
    const Result<std::uint64_t> length = AskVisibleLength(session_, node, block.b());
    if (length && *length >= block.b().num_bytes()) return length;
    if (length) {
      longest = std::max(longest.value_or(0), *length);
    } else if (length.error().code() != Code::kReplicaNotFound) {
      failure = length.error();
    }
  }
  if (failure) return *failure;
  if (longest || block.b().num_bytes() == 0) return longest.value_or(0);
  return Fail(Code::kBlockMissing, "no DataNode has reported it");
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

/// Ids are never reused, so finding the known block in its place proves the file the same.
Result<hadoop::LocatedBlocks> FileBlocks::LocateFrom(const hadoop::LocatedBlock& known,
                                                     std::uint64_t end) {
  ASSIGN_OR_RETURN(hadoop::LocatedBlocks located,
                   LocateBlocks(session_, path_, known.offset(), end - known.offset()));
  const hadoop::LocatedBlock& same = FirstOf(located);
  if (same.offset() != known.offset() ||
      (same.b().block_id() != known.b().block_id() && !IsCopyOf(session_, path_, same, known))) {
    return Replaced();
  }
  return located;
}

Result<FileBlocks::Block> FileBlocks::RefreshThrough(const hadoop::LocatedBlock& known,
                                                     std::uint64_t end) {
  ASSIGN_OR_RETURN(const hadoop::LocatedBlocks located, LocateFrom(known, end));
  hadoop::LocatedBlock same = FirstOf(located);
  same.mutable_b()->set_num_bytes(known.b().num_bytes());
  Block fresh = Keep(std::move(same), length_);
  for (const hadoop::LocatedBlock& block : located.blocks()) {
    // What is known stays: the NameNode has no true length for a block being written.
    if (!Holds(AtOrBefore(block.offset()), block.offset())) Keep(block, length_);
  }
  return fresh;
}

FileBlocks::Block FileBlocks::Keep(hadoop::LocatedBlock block, std::uint64_t file_end) {
  if (block.offset() >= file_end) return nullptr;
  const std::scoped_lock lock(mutex_);
  Block& kept = blocks_[block.offset()];
  if (kept && kept->b().num_bytes() > block.b().num_bytes()) {
    block.mutable_b()->set_num_bytes(kept->b().num_bytes());
  }
  return kept = std::make_shared<const hadoop::LocatedBlock>(std::move(block));
}

FileBlocks::Block FileBlocks::AtOrBefore(std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  const auto after = blocks_.upper_bound(offset);
  return after == blocks_.begin() ? nullptr : std::prev(after)->second;
}

}  // namespace weft::client
