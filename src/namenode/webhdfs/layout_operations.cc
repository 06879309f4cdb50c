#include "ec/policy.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/erasure_coding.pb.h"
#include "hadoop/storage_policy.pb.h"
#include "namenode/blocks/storage_policy.h"
#include "namenode/webhdfs/describe.h"
#include "wire/convert.h"

// Where and how bytes are stored.
namespace weft::namenode::web {
namespace {

std::string DataPortOf(const hadoop::DatanodeInfo& node) {
  return wire::TransferAddress(node.id()).ToString();
}

json::object BlockLocationJson(const hadoop::LocatedBlock& block) {
  const auto host = [](const hadoop::DatanodeInfo& node) { return node.id().host_name(); };
  const auto place = [](const hadoop::DatanodeInfo& node) {
    return fmt::format("{}/{}", node.location(), DataPortOf(node));
  };
  return {{"cachedHosts", json::array()},
          {"corrupt", block.corrupt()},
          {"hosts", ArrayOf(block.locs(), host)},
          {"length", block.b().num_bytes()},
          {"names", ArrayOf(block.locs(), DataPortOf)},
          {"offset", block.offset()},
          {"storageTypes", StorageTypeNames(block.storage_types())},
          {"topologyPaths", ArrayOf(block.locs(), place)}};
}

Result<void> WebBlockLocations(const Call& call) {
  ASSIGN_OR_RETURN(const auto range, webhdfs::ByteRange::From(call.parameters));
  ASSIGN_OR_RETURN(const hadoop::LocatedBlocks located, call.Locate(range));
  return call.Answer("BlockLocations",
                     Under("BlockLocation", ArrayOf(located.blocks(), BlockLocationJson)));
}

json::object DataNodeJson(const hadoop::DatanodeInfo& node) {
  return {{"adminState", hadoop::DatanodeInfo::AdminState_Name(node.admin_state())},
          {"blockPoolUsed", node.block_pool_used()},
          {"cacheCapacity", node.cache_capacity()},
          {"cacheUsed", node.cache_used()},
          {"capacity", node.capacity()},
          {"dfsUsed", node.dfs_used()},
          {"hostName", node.id().host_name()},
          {"infoPort", node.id().info_port()},
          {"infoSecurePort", node.id().info_secure_port()},
          {"ipAddr", node.id().ip_addr()},
          {"ipcPort", node.id().ipc_port()},
          {"lastBlockReportMonotonic", node.last_block_report_monotonic()},
          {"lastBlockReportTime", node.last_block_report_time()},
          {"lastUpdate", node.last_update()},
          {"lastUpdateMonotonic", node.last_update_monotonic()},
          {"name", DataPortOf(node)},
          {"networkLocation", node.location()},
          {"remaining", node.remaining()},
          {"storageID", node.id().datanode_uuid()},
          {"xceiverCount", node.xceiver_count()},
          {"xferPort", node.id().xfer_port()}};
}

json::object LocatedBlockJson(const hadoop::LocatedBlock& block) {
  // Four fields of no length, in Base64.
  constexpr std::string_view kEmptyToken = "AAAAAA";
  return {{"block",
           {{"blockId", Signed(block.b().block_id())},
            {"blockPoolId", block.b().pool_id()},
            {"generationStamp", block.b().generation_stamp()},
            {"numBytes", block.b().num_bytes()}}},
          {"blockToken", Under("urlString", json::string(kEmptyToken))},
          {"cachedLocations", json::array()},
          {"isCorrupt", block.corrupt()},
          {"locations", ArrayOf(block.locs(), DataNodeJson)},
          {"startOffset", block.offset()},
          {"storageTypes", StorageTypeNames(block.storage_types())}};
}

Result<void> WebLocatedBlocks(const Call& call) {
  ASSIGN_OR_RETURN(const auto range, webhdfs::ByteRange::From(call.parameters));
  ASSIGN_OR_RETURN(const hadoop::LocatedBlocks located, call.Locate(range));
  json::object object{{"fileLength", located.file_length()},
                      {"isLastBlockComplete", located.is_last_block_complete()},
                      {"isUnderConstruction", located.under_construction()},
                      {"lastLocatedBlock", nullptr},
                      {"locatedBlocks", ArrayOf(located.blocks(), LocatedBlockJson)}};
  if (located.has_last_block()) object["lastLocatedBlock"] = LocatedBlockJson(located.last_block());
  return call.Answer("LocatedBlocks", std::move(object));
}

Result<void> WebServerDefaults(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetServerDefaultsResponse>(
                                            "getServerDefaults", hadoop::Empty()));
  const hadoop::FsServerDefaults& defaults = response.server_defaults();
  return call.Answer("FsServerDefaults",
                     {{"blockSize", defaults.block_size()},
                      {"bytesPerChecksum", defaults.bytes_per_checksum()},
                      {"checksumType", static_cast<int>(defaults.checksum_type())},
                      {"defaultStoragePolicyId", defaults.policy_id()},
                      {"encryptDataTransfer", defaults.encrypt_data_transfer()},
                      {"fileBufferSize", defaults.file_buffer_size()},
                      {"keyProviderUri", defaults.key_provider_uri()},
                      {"replication", defaults.replication()},
                      {"trashInterval", defaults.trash_interval()},
                      {"writePacketSize", defaults.write_packet_size()}});
}

Result<void> WebFsStatus(const Call& call) {
  ASSIGN_OR_RETURN(const auto fs,
                   call.Ask<hadoop::GetFsStatsResponse>("getFsStats", hadoop::Empty()));
  return call.Answer(
      "FsStatus",
      {{"capacity", fs.capacity()}, {"remaining", fs.remaining()}, {"used", fs.used()}});
}

// Every getter of Java's class, as Jackson writes them.
json::object WholeEcPolicyJson(const hadoop::ErasureCodingPolicy& policy) {
  json::object object = EcPolicyJson(policy);
  json::object schema;
  for (const char* key : {"codecName", "numDataUnits", "numParityUnits", "extraOptions"}) {
    schema[key] = object[key];
  }
  object.erase("extraOptions");
  object.insert({{"schema", std::move(schema)},
                 {"replicationPolicy", policy.id() == 0},
                 {"systemPolicy", policy.id() < ec::kFirstUserPolicyId}});
  return object;
}

Result<void> WebEcPolicy(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetErasureCodingPolicyResponse>(
                                            "getErasureCodingPolicy", call.PathOnly()));
  if (!response.has_ec_policy()) return call.Answer(nullptr);
  return call.Answer(WholeEcPolicyJson(response.ec_policy()));
}

Result<void> WebEcPolicies(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::ErasureCodingPolicies>(
                                            "getErasureCodingPolicies", hadoop::Empty()));
  const auto describe = [](const hadoop::ErasureCodingPolicy& policy) {
    return json::object{{"policy", WholeEcPolicyJson(policy)},
                        {"state", hadoop::ErasureCodingPolicyState_Name(policy.state())}};
  };
  return call.Answer("ErasureCodingPolicies",
                     Under("ErasureCodingPolicyInfo", ArrayOf(response.ec_policies(), describe)));
}

Result<void> WebEcCodecs(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetErasureCodingCodecsResponse>(
                                            "getErasureCodingCodecs", hadoop::Empty()));
  json::object codecs;
  for (const hadoop::Codec& codec : response.codec()) codecs[codec.codec()] = codec.coders();
  return call.Answer("ErasureCodingCodecs", std::move(codecs));
}

Result<void> SwitchEcPolicy(const Call& call, std::string_view method) {
  hadoop::PolicyNameRequest request;
  ASSIGN_OR_RETURN(*request.mutable_ec_policy_name(), call.parameters.Required("ecpolicy"));
  return call.Relay(method, request);
}

Result<void> WebSetEcPolicy(const Call& call) {
  hadoop::SetErasureCodingPolicyRequest request;
  request.set_src(call.path());
  ASSIGN_OR_RETURN(*request.mutable_ec_policy_name(), call.parameters.Required("ecpolicy"));
  return call.Relay("setErasureCodingPolicy", request);
}

json::object StoragePolicyJson(const hadoop::BlockStoragePolicy& policy) {
  return {{"copyOnCreateFile", policy.id() == kLazyPersistPolicyId},
          {"creationFallbacks", StorageTypeNames(policy.creation_fallback().types())},
          {"id", policy.id()},
          {"name", policy.name()},
          {"replicationFallbacks", StorageTypeNames(policy.replication_fallback().types())},
          {"storageTypes", StorageTypeNames(policy.creation().types())}};
}

Result<void> WebStoragePolicy(const Call& call) {
  ASSIGN_OR_RETURN(const auto response,
                   call.Ask<hadoop::GetStoragePolicyResponse>("getStoragePolicy", call.PathOnly()));
  return call.Answer("BlockStoragePolicy", StoragePolicyJson(response.policy()));
}

Result<void> WebStoragePolicies(const Call& call) {
  ASSIGN_OR_RETURN(const auto response, call.Ask<hadoop::GetStoragePoliciesResponse>(
                                            "getStoragePolicies", hadoop::Empty()));
  return call.Answer("BlockStoragePolicies",
                     Under("BlockStoragePolicy", ArrayOf(response.policies(), StoragePolicyJson)));
}

Result<void> WebSetStoragePolicy(const Call& call) {
  hadoop::SetStoragePolicyRequest request;
  request.set_src(call.path());
  ASSIGN_OR_RETURN(*request.mutable_policy_name(), call.parameters.Required("storagepolicy"));
  return call.Relay("setStoragePolicy", request);
}

}  // namespace

Operations LayoutOperations() {
  return {
      {"GET", "GETFILEBLOCKLOCATIONS", WebBlockLocations},
      {"GET", "GET_BLOCK_LOCATIONS", WebLocatedBlocks},
      {"GET", "GETSERVERDEFAULTS", WebServerDefaults},
      {"GET", "GETSTATUS", WebFsStatus},
      {"GET", "GETECPOLICY", WebEcPolicy},
      {"GET", "GETECPOLICIES", WebEcPolicies},
      {"GET", "GETECCODECS", WebEcCodecs},
      {"PUT", "ENABLEECPOLICY",
       [](const Call& call) { return SwitchEcPolicy(call, "enableErasureCodingPolicy"); }},
      {"PUT", "DISABLEECPOLICY",
       [](const Call& call) { return SwitchEcPolicy(call, "disableErasureCodingPolicy"); }},
      {"PUT", "SETECPOLICY", WebSetEcPolicy},
      {"POST", "UNSETECPOLICY",
       [](const Call& call) { return call.Relay("unsetErasureCodingPolicy", call.PathOnly()); }},
      {"GET", "GETSTORAGEPOLICY", WebStoragePolicy},
      {"GET", "GETALLSTORAGEPOLICY", WebStoragePolicies},
      {"PUT", "SETSTORAGEPOLICY", WebSetStoragePolicy},
      {"POST", "UNSETSTORAGEPOLICY",
       [](const Call& call) { return call.Relay("unsetStoragePolicy", call.PathOnly()); }},
      {"PUT", "SATISFYSTORAGEPOLICY",
       [](const Call& call) { return call.Relay("satisfyStoragePolicy", call.PathOnly()); }}};
}

}  // namespace weft::namenode::web
