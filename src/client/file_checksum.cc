#include "client/file_checksum.h"

#include <algorithm>

#include "client/read/file_blocks.h"
#include "client/striping.h"
#include "wire/data_transfer.h"

namespace weft::client {
namespace {

using BlockChecksum = hadoop::OpBlockChecksumResponse;

/// The first `length` bytes of a file, or all, and the blocks that hold them.
struct Prefix {
  std::uint64_t BytesIn(const hadoop::LocatedBlock& block) const {
    return std::min(block.b().num_bytes(), length - block.offset());
  }

  hadoop::LocatedBlocks located{};
  std::uint64_t length = 0;
};

Result<void> SendChecksumRequest(const TransferContext& context, wire::Socket& socket,
                                 const Prefix& file, const hadoop::LocatedBlock& block,
                                 ChecksumMode mode) {
  const auto fill = [&](auto& request) {
    *request.mutable_header() = context.HeaderFor(block.b(), block.block_token()).base_header();
    request.mutable_block_checksum_options()->set_block_checksum_type(
        mode == ChecksumMode::kCompositeCrc ? hadoop::COMPOSITE_CRC : hadoop::MD5CRC);
  };
  if (!file.located.has_ec_policy()) {
    hadoop::OpBlockChecksum request;
    fill(request);
    request.mutable_header()->mutable_block()->set_num_bytes(file.BytesIn(block));
    return wire::SendOp(socket, wire::Op::kBlockChecksum, request);
  }
  hadoop::OpBlockGroupChecksum request;
  fill(request);
  *request.mutable_datanodes()->mutable_datanodes() = block.locs();
  for (int i = 0; i < block.locs_size(); ++i) {
    *request.add_block_tokens() = TokenAt(block, i);
    request.add_block_indices(IndexAt(block, i));
  }
  *request.mutable_ec_policy() = file.located.ec_policy();
  // The group keeps its whole length, without which a lost block would be decoded wrongly.
  request.set_requested_num_bytes(file.BytesIn(block));
  return wire::SendOp(socket, wire::Op::kBlockGroupChecksum, request);
}

Result<BlockChecksum> AskChecksum(const TransferContext& context, const hadoop::DatanodeInfo& node,
                                  const Prefix& file, const hadoop::LocatedBlock& block,
                                  ChecksumMode mode) {
  ASSIGN_OR_RETURN(wire::Socket socket,
                   wire::Socket::Connect(context.AddressOf(node), context.settings.socket_timeout));
  RETURN_IF_ERROR(SendChecksumRequest(context, socket, file, block, mode));
  ASSIGN_OR_RETURN(const hadoop::BlockOpResponse response, ReceiveSuccess(socket));
  const BlockChecksum& checksum = response.checksum_response();
  const std::size_t due = mode == ChecksumMode::kCompositeCrc ? ec::kCrcBytes : ec::kMd5Bytes;
  const bool unguarded = checksum.has_crc_type() && checksum.crc_type() == hadoop::CHECKSUM_NULL;
  if (!unguarded && (!checksum.has_crc_type() || checksum.block_checksum().size() != due)) {
    return Fail(Code::kProtocol, "{} sent a malformed checksum", socket.peer().ToString());
  }
  return checksum;
}

Result<BlockChecksum> ChecksumOfBlock(const TransferContext& context, const Prefix& file,
                                      const hadoop::LocatedBlock& block, ChecksumMode mode) {
  std::vector<std::string> causes;
  for (const hadoop::DatanodeInfo& node : block.locs()) {
    Result<BlockChecksum> checksum = AskChecksum(context, node, file, block, mode);
    if (checksum) return checksum;
    causes.push_back(checksum.error().message());
  }
  return Fail(Code::kBlockMissing, "none of {} DataNodes gave the checksum of {}: {}",
              causes.size(), BlockName(block.b()), fmt::join(causes, "; "));
}

Result<std::vector<BlockChecksum>> ChecksumsOfBlocks(Session& session, const Prefix& file,
                                                     ChecksumMode mode) {
  ASSIGN_OR_RETURN(const std::optional<EcPolicy> policy, PolicyOf(file.located));
  std::vector<BlockChecksum> checksums(file.located.blocks_size());
  RETURN_IF_ERROR(
      session.waiters.ForEachUntilFailure(checksums.size(), [&](std::size_t i) -> Result<void> {
        const hadoop::LocatedBlock& block = file.located.blocks(static_cast<int>(i));
        if (policy) RETURN_IF_ERROR(CheckGroup(block, *policy));
        ASSIGN_OR_RETURN(checksums[i], ChecksumOfBlock(*session.transfer, file, block, mode));
        return {};
      }));
  return checksums;
}

FileChecksum Md5Checksum(ChecksumType type, std::uint32_t chunk_bytes, std::uint64_t crcs_per_block,
                         std::string_view digests) {
  FileChecksum checksum{.algorithm = fmt::format("MD5-of-{}MD5-of-{}{}", crcs_per_block,
                                                 chunk_bytes, ec::ChecksumTypeName(type))};
  AppendBigEndian(chunk_bytes, checksum.bytes);
  AppendBigEndian(crcs_per_block, checksum.bytes);
  checksum.bytes += ec::Md5OfDigests(digests);
  return checksum;
}

template <typename Field>
bool AllAgreeOn(std::span<const BlockChecksum> blocks, Field field) {
  return std::ranges::adjacent_find(blocks, std::not_equal_to(), field) == blocks.end();
}

FileChecksum CombineDigests(ChecksumType type, std::span<const BlockChecksum> blocks) {
  const BlockChecksum& first = blocks.front();
  std::string digests;
  for (const BlockChecksum& block : blocks) digests += block.block_checksum();
  // Hadoop counts the CRCs in a block only if the file has several.
  return Md5Checksum(type, first.bytes_per_crc(), blocks.size() > 1 ? first.crc_per_block() : 0,
                     digests);
}

FileChecksum ComposeCrcs(ChecksumType type, const Prefix& file,
                         std::span<const BlockChecksum> blocks) {
  std::uint32_t crc = 0;
  for (int i = 0; i < file.located.blocks_size(); ++i) {
    const auto next = LoadBigEndian<std::uint32_t>(AsBytes(blocks[i].block_checksum()).data());
    crc = ec::CombineCrcs(type, crc, next, file.BytesIn(file.located.blocks(i)));
  }
  FileChecksum checksum{.algorithm = fmt::format("COMPOSITE-{}", ec::ChecksumTypeName(type))};
  AppendBigEndian(crc, checksum.bytes);
  return checksum;
}

Result<std::optional<FileChecksum>> ChecksumOfLocated(Session& session, const Prefix& file,
                                                      ChecksumMode mode) {
  if (file.located.under_construction()) return Fail(Code::kIo, "the file is still being written");
  // Hadoop's answer for an empty file, in either mode.
  if (file.located.blocks().empty()) return Md5Checksum(ChecksumType::kCrc32, 0, 0, "");
  ASSIGN_OR_RETURN(const auto blocks, ChecksumsOfBlocks(session, file, mode));
  const hadoop::ChecksumType wire_type = blocks.front().crc_type();
  const bool mixed = !AllAgreeOn(blocks, &BlockChecksum::crc_type);
  if (mode == ChecksumMode::kMd5Md5Crc && !AllAgreeOn(blocks, &BlockChecksum::bytes_per_crc)) {
    return Fail(Code::kUnsupported, "its blocks differ in chunk size; use COMPOSITE_CRC");
  }
  if (mixed && mode == ChecksumMode::kCompositeCrc) {
    return Fail(Code::kUnsupported, "its blocks differ in checksum type");
  }
  if (mixed || wire_type == hadoop::CHECKSUM_NULL) return std::nullopt;
  const auto type = static_cast<ChecksumType>(wire_type);
  if (mode == ChecksumMode::kCompositeCrc) return ComposeCrcs(type, file, blocks);
  return CombineDigests(type, blocks);
}

}  // namespace

Result<std::optional<FileChecksum>> ChecksumOfFile(Session& session, const std::string& path,
                                                   ChecksumMode mode, std::uint64_t length) {
  Prefix file{.length = length};
  ASSIGN_OR_RETURN(file.located, LocateBlocks(session, path, 0, length));
  if (length == 0) file.located.Clear();
  Result<std::optional<FileChecksum>> checksum = ChecksumOfLocated(session, file, mode);
  if (!checksum) return checksum.error().While("taking the checksum of " + path);
  return checksum;
}

}  // namespace weft::client
