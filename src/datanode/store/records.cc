#include "datanode/store/records.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "common/format_version.h"
#include "common/text.h"
#include "weft/replica.pb.h"

namespace weft::datanode {
namespace {

constexpr std::uint32_t kLayoutVersion = 1;
constexpr std::size_t kMaxPoolNameBytes = 255;

constexpr std::string_view kLabelMagic = "WREP";
constexpr std::string_view kIdentityMagic = "WDSK";
constexpr std::size_t kFrameBytes = 12;

std::string Framed(std::string_view magic, const google::protobuf::MessageLite& message) {
  const std::string body = message.SerializeAsString();
  std::string frame(magic);
  AppendBigEndian(static_cast<std::uint32_t>(body.size()), frame);
  AppendBigEndian(ec::Crc32c(AsBytes(body)), frame);
  return frame + body;
}

Result<void> ParseStored(std::string_view bytes, google::protobuf::MessageLite& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return {};
  return Fail(Code::kChecksum, "the record is damaged");
}

Result<void> ParseFramed(std::string_view magic, std::string_view frame,
                         google::protobuf::MessageLite& message) {
  if (frame.size() >= kFrameBytes && frame.starts_with(magic)) {
    const auto size = LoadBigEndian<std::uint32_t>(&AsBytes(frame)[4]);
    const auto crc = LoadBigEndian<std::uint32_t>(&AsBytes(frame)[8]);
    const std::string_view body = frame.substr(kFrameBytes, size);
    if (body.size() == size && ec::Crc32c(AsBytes(body)) == crc) return ParseStored(body, message);
  }
  return Fail(Code::kChecksum, "the record is damaged");
}

void StoreContent(const Content& content, proto::ReplicaContent& to) {
  to.set_checksum_type(static_cast<std::uint32_t>(content.checksum.type));
  to.set_chunk_bytes(content.checksum.chunk_bytes);
  to.set_length(content.length);
  to.set_crc32c(content.crc32c);
  to.set_tail_crc(content.tail_crc);
}

Result<Content> LoadContent(const proto::ReplicaContent& from) {
  ASSIGN_OR_RETURN(const auto checksum,
                   ec::ChecksumSpec::Make(from.checksum_type(), from.chunk_bytes()));
  return Content{.checksum = checksum,
                 .length = from.length(),
                 .crc32c = from.crc32c(),
                 .tail_crc = from.tail_crc()};
}

}  // namespace

Result<void> CheckPoolName(std::string_view pool) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_.:").find(c) != std::string_view::npos;
  };
  if (!pool.empty() && pool.size() <= kMaxPoolNameBytes && pool.front() != '.' &&
      std::ranges::all_of(pool, is_plain)) {
    return {};
  }
  return Fail(Code::kInvalidArgument, "'{}' is not a block pool id",
              Printable(pool.substr(0, kMaxPoolNameBytes)));
}

std::optional<FileKey> ReplicaRow::FilesOf(const BlockKey& block) const {
  if (packed) return std::nullopt;
  return FileKey{block, edition};
}

ReplicaInfo ReplicaRow::Info(BlockId id) const {
  return {.id = id,
          .stamp = stamp,
          .length = content.length,
          .state = finalized ? ReplicaState::kFinalized : ReplicaState::kBeingWritten,
          .crc32c = finalized ? content.crc32c : 0};
}

std::string EncodeRow(const ReplicaRow& row) {
  proto::ReplicaRow stored;
  stored.set_generation_stamp(row.stamp.value());
  stored.set_finalized(row.finalized);
  StoreContent(row.content, *stored.mutable_content());
  if (row.packed) {
    stored.mutable_packed()->set_pack(row.packed->pack);
    stored.mutable_packed()->set_offset(row.packed->offset);
    stored.mutable_packed()->set_bytes(row.packed->bytes);
  }
  stored.set_edition(row.edition);
  if (row.tail_log) {
    stored.mutable_tail_log()->set_number(row.tail_log->number);
    stored.mutable_tail_log()->set_nonce(row.tail_log->nonce);
  }
  return stored.SerializeAsString();
}

Result<ReplicaRow> DecodeRow(std::string_view bytes) {
  proto::ReplicaRow stored;
  RETURN_IF_ERROR(ParseStored(bytes, stored));
  ReplicaRow row{.stamp = GenerationStamp(stored.generation_stamp()),
                 .finalized = stored.finalized(),
                 .edition = stored.edition()};
  if (stored.has_tail_log()) row.tail_log = {stored.tail_log().number(), stored.tail_log().nonce()};
  ASSIGN_OR_RETURN(row.content, LoadContent(stored.content()));
  if (stored.has_packed()) {
    row.packed = {stored.packed().pack(), stored.packed().offset(), stored.packed().bytes()};
  }
  return row;
}

std::string EncodeLabel(const ReplicaLabel& label) {
  proto::ReplicaLabel stored;
  stored.set_pool(label.block.pool);
  stored.set_block_id(label.block.id.value());
  stored.set_generation_stamp(label.stamp.value());
  StoreContent(label.content, *stored.mutable_content());
  return Framed(kLabelMagic, stored);
}

Result<ReplicaLabel> DecodeLabel(std::string_view bytes) {
  proto::ReplicaLabel stored;
  RETURN_IF_ERROR(ParseFramed(kLabelMagic, bytes, stored));
  ASSIGN_OR_RETURN(const Content content, LoadContent(stored.content()));
  return ReplicaLabel{.block = {stored.pool(), BlockId(stored.block_id())},
                      .stamp = GenerationStamp(stored.generation_stamp()),
                      .content = content};
}

std::string EncodeIdentity(const DiskIdentity& identity) {
  proto::DiskIdentity stored;
  stored.set_layout_version(kLayoutVersion);
  stored.set_datanode_uuid(identity.datanode_uuid);
  stored.set_disk_id(identity.disk_id);
  stored.set_cluster_id(identity.cluster_id);
  for (const auto& [pool, epoch] : identity.epochs) {
    (*stored.mutable_epochs())[pool] = epoch.value();
  }
  return Framed(kIdentityMagic, stored);
}

Result<DiskIdentity> DecodeIdentity(std::string_view bytes) {
  proto::DiskIdentity stored;
  RETURN_IF_ERROR(ParseFramed(kIdentityMagic, bytes, stored));
  RETURN_IF_ERROR(CheckVersion("the disk", stored.layout_version(), kLayoutVersion));
  DiskIdentity identity{stored.datanode_uuid(), stored.disk_id(), stored.cluster_id(), {}};
  for (const auto& entry : stored.epochs()) identity.epochs[entry.first] = Epoch(entry.second);
  return identity;
}

}  // namespace weft::datanode
