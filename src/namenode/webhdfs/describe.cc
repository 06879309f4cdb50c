#include "namenode/webhdfs/describe.h"

namespace weft::namenode::web {

std::string ModeText(const hadoop::FsPermission& permission) {
  // Above these lie the flags that old clients read.
  constexpr std::uint32_t kModeBits = 01777;
  return fmt::format("{:o}", permission.perm() & kModeBits);
}

json::object StatusJson(const hadoop::FileStatus& status) {
  json::object object{
      {"accessTime", Signed(status.access_time())},
      {"blockSize", status.blocksize()},
      {"childrenNum", status.children_num()},
      {"fileId", Signed(status.file_id())},
      {"group", status.group()},
      {"length", status.length()},
      {"modificationTime", Signed(status.modification_time())},
      {"owner", status.owner()},
      {"pathSuffix", status.path()},
      {"permission", ModeText(status.permission())},
      {"replication", status.block_replication()},
      {"storagePolicy", status.storage_policy()},
      {"type", status.file_type() == hadoop::FileStatus::IS_DIR ? "DIRECTORY" : "FILE"}};
  const auto has = [&status](std::uint32_t flag) { return (status.flags() & flag) != 0; };
  if (has(hadoop::FileStatus::HAS_ACL)) object["aclBit"] = true;
  if (has(hadoop::FileStatus::SNAPSHOT_ENABLED)) object["snapshotEnabled"] = true;
  if (status.has_ec_policy()) {
    object["ecBit"] = true;
    object["ecPolicy"] = status.ec_policy().name();
    object["ecPolicyObj"] = EcPolicyJson(status.ec_policy());
  }
  return object;
}

json::object EcPolicyJson(const hadoop::ErasureCodingPolicy& policy) {
  json::object options;
  for (const auto& option : policy.schema().options()) options[option.key()] = option.value();
  return {{"name", policy.name()},
          {"cellSize", policy.cell_size()},
          {"numDataUnits", policy.schema().data_units()},
          {"numParityUnits", policy.schema().parity_units()},
          {"codecName", policy.schema().codec_name()},
          {"id", policy.id()},
          {"extraOptions", std::move(options)}};
}

json::array StorageTypeNames(const google::protobuf::RepeatedField<int>& types) {
  return ArrayOf(types, [](int type) { return hadoop::StorageType_Name(type); });
}

}  // namespace weft::namenode::web
