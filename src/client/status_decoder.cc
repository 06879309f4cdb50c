#include "client/status_decoder.h"

#include <protozero/pbf_reader.hpp>

#include "hadoop/hdfs.pb.h"
#include "wire/convert.h"
#include "wire/ipc.h"

namespace weft::client {
namespace {

using protozero::pbf_reader;
using WireStatus = hadoop::FileStatus;

constexpr std::uint32_t NumberField(int field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}

constexpr std::uint32_t BytesField(int field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

std::string_view TakeBytes(pbf_reader& fields) {
  const protozero::data_view view = fields.get_view();
  return {view.data(), view.size()};
}

FileTime TakeTime(pbf_reader& fields) {
  return FileTime(std::chrono::milliseconds(fields.get_int64()));
}

FileType TakeType(pbf_reader& fields) {
  const int type = fields.get_enum();
  if (type == WireStatus::IS_DIR) return FileType::kDirectory;
  return type == WireStatus::IS_FILE ? FileType::kFile : FileType::kSymlink;
}

std::uint16_t TakeMode(pbf_reader& fields) {
  constexpr std::uint32_t kModeBits = 01777;
  pbf_reader permission = fields.get_message();
  const bool found =
      permission.next(hadoop::FsPermission::kPermFieldNumber, protozero::pbf_wire_type::varint);
  return found ? permission.get_uint32() & kModeBits : 0;
}

void SetFlags(std::uint32_t flags, FileStatus& status) {
  status.has_acl = (flags & WireStatus::HAS_ACL) != 0;
  status.encrypted = (flags & WireStatus::HAS_CRYPT) != 0;
  status.snapshottable = (flags & WireStatus::SNAPSHOT_ENABLED) != 0;
}

class StatusReader {
 public:
  explicit StatusReader(std::string_view path) : path_(path) {}

  std::string_view last_name() const { return name_; }

  Result<void> Read(pbf_reader fields, FileStatus& status) {
    name_ = {};
    int required = 0;
    while (fields.next()) {
      if (fields.tag_and_type() == BytesField(WireStatus::kEcPolicyFieldNumber)) {
        RETURN_IF_ERROR(ReadPolicy(TakeBytes(fields)));
        status.ec_policy = policy_;
      } else if (TakeRequired(fields, status)) {
        ++required;
      } else {
        TakeOptional(fields, status);
      }
    }
    if (required < kRequiredFields) return Fail(Code::kProtocol, "a status lacks a required field");
    const bool joined = name_.empty() || path_ == "/";
    status.path.reserve(path_.size() + 1 + name_.size());
    status.path.append(path_).append(joined ? 0 : 1, '/').append(name_);
    return {};
  }

 private:
  static constexpr int kRequiredFields = 8;

  bool TakeRequired(pbf_reader& fields, FileStatus& status) {
    switch (fields.tag_and_type()) {
      case NumberField(WireStatus::kFileTypeFieldNumber):
        status.type = TakeType(fields);
        break;
      case BytesField(WireStatus::kPathFieldNumber):
        name_ = TakeBytes(fields);
        break;
      case NumberField(WireStatus::kLengthFieldNumber):
        status.length = fields.get_uint64();
        break;
      case BytesField(WireStatus::kPermissionFieldNumber):
        status.mode = TakeMode(fields);
        break;
      case BytesField(WireStatus::kOwnerFieldNumber):
        status.owner += TakeBytes(fields);
        break;
      case BytesField(WireStatus::kGroupFieldNumber):
        status.group += TakeBytes(fields);
        break;
      case NumberField(WireStatus::kModificationTimeFieldNumber):
        status.modified = TakeTime(fields);
        break;
      case NumberField(WireStatus::kAccessTimeFieldNumber):
        status.accessed = TakeTime(fields);
        break;
      default:
        return false;
    }
    return true;
  }

  static void TakeOptional(pbf_reader& fields, FileStatus& status) {
    switch (fields.tag_and_type()) {
      case NumberField(WireStatus::kBlockReplicationFieldNumber):
        status.replication = fields.get_int32();
        break;
      case NumberField(WireStatus::kBlocksizeFieldNumber):
        status.block_bytes = fields.get_uint64();
        break;
      case NumberField(WireStatus::kFileIdFieldNumber):
        status.inode_id = fields.get_uint64();
        break;
      case NumberField(WireStatus::kFlagsFieldNumber):
        SetFlags(fields.get_uint32(), status);
        break;
      case NumberField(WireStatus::kStoragePolicyFieldNumber):
        status.storage_policy_id = static_cast<std::uint8_t>(fields.get_uint32());
        break;
      default:
        fields.skip();
    }
  }

  // The files of a directory mostly share one.
  Result<void> ReadPolicy(std::string_view bytes) {
    if (policy_ && bytes == policy_bytes_) return {};
    hadoop::ErasureCodingPolicy message;
    RETURN_IF_ERROR(wire::ParseMessage(bytes, message));
    ASSIGN_OR_RETURN(policy_, wire::FromWire(message));
    policy_bytes_ = bytes;
    return {};
  }

  const std::string_view path_;
  std::string_view name_;
  std::string_view policy_bytes_;
  std::optional<EcPolicy> policy_;
};

Error Malformed(std::string_view path, const protozero::exception& cause) {
  return Fail(Code::kProtocol, "the NameNode's answer about {} is malformed: {}", path,
              cause.what());
}

std::size_t CountEntries(pbf_reader fields) {
  std::size_t count = 0;
  for (; fields.next(hadoop::DirectoryListing::kPartialListingFieldNumber); ++count) fields.skip();
  return count;
}

}  // namespace

Result<FileStatus> DecodeStatus(std::string_view bytes, std::string_view path) try {
  FileStatus status;
  RETURN_IF_ERROR(StatusReader(path).Read({bytes.data(), bytes.size()}, status));
  return status;
} catch (const protozero::exception& cause) {
  return Malformed(path, cause);
}

Result<std::optional<std::string>> DecodeListing(std::string_view bytes, std::string_view path,
                                                 std::vector<FileStatus>& entries) try {
  pbf_reader fields(bytes.data(), bytes.size());
  if (entries.empty()) entries.reserve(CountEntries(fields));
  StatusReader reader(path);
  std::optional<std::uint32_t> remaining;
  while (fields.next()) {
    if (fields.tag_and_type() == BytesField(hadoop::DirectoryListing::kPartialListingFieldNumber)) {
      RETURN_IF_ERROR(reader.Read(fields.get_message(), entries.emplace_back()));
    } else if (fields.tag_and_type() ==
               NumberField(hadoop::DirectoryListing::kRemainingEntriesFieldNumber)) {
      remaining = fields.get_uint32();
    } else {
      fields.skip();
    }
  }
  if (!remaining) return Fail(Code::kProtocol, "a listing does not say how many entries remain");
  if (*remaining == 0 || reader.last_name().empty()) return std::nullopt;
  return std::string(reader.last_name());
} catch (const protozero::exception& cause) {
  return Malformed(path, cause);
}

}  // namespace weft::client
