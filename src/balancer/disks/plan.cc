#include "balancer/disks/plan.h"

#include <openssl/sha.h>

#include <array>

#include "balancer/disks/json_fields.h"
#include "balancer/disks/planner.h"

namespace weft::balancer {
namespace {

constexpr std::string_view kStepClass =
    "org.apache.hadoop.hdfs.server.diskbalancer.planner.MoveStep";

json::object DiskJson(const DataDisk& disk) {
  return {{"path", disk.path},
          {"capacity", disk.capacity_bytes},
          {"storageType", disk.storage_type},
          {"used", disk.used_bytes},
          {"reserved", 0},
          {"uuid", disk.id},
          {"failed", disk.failed},
          {"volumeDataDensity", disk.density},
          {"skip", disk.failed},
          {"transient", disk.transient()},
          {"readOnly", false}};
}

DataDisk DiskFromJson(const JsonFields& fields) {
  return {.id = fields.Text("uuid"),
          .path = fields.Text("path"),
          .storage_type = fields.Text("storageType"),
          .capacity_bytes = fields.Count("capacity"),
          .used_bytes = fields.Count("used")};
}

json::object NodeJson(const DiskNode& node) {
  json::object sets;
  for (const DataDisk& disk : node.disks) {
    json::value& set = sets[disk.storage_type];
    if (set.is_null()) {
      set = json::object{{"volumes", json::array()},
                         {"storageType", disk.storage_type},
                         {"setID", disk.storage_type},
                         {"transient", disk.transient()}};
    }
    set.at("volumes").get_array().push_back(DiskJson(disk));
  }
  return {{"nodeDataDensity", NodeDensity(node.disks)},
          {"volumeSets", std::move(sets)},
          {"dataNodeUUID", node.uuid},
          {"dataNodeIP", node.ip},
          {"dataNodePort", node.ipc_port},
          {"dataNodeName", node.host_name},
          {"volumeCount", node.disks.size()}};
}

}  // namespace

std::string PlanJson(const DiskPlan& plan) {
  json::array steps;
  for (const PlanStep& step : plan.steps) {
    json::object entry = {{"@class", kStepClass},
                          {"sourceVolume", DiskJson(step.source)},
                          {"destinationVolume", DiskJson(step.destination)},
                          {"idealStorage", step.ideal_share},
                          {"bytesToMove", step.bytes},
                          {"volumeSetID", step.source.storage_type}};
    PutLimits(step.limits, entry);
    steps.push_back(std::move(entry));
  }
  return json::serialize(json::object{{"volumeSetPlans", std::move(steps)},
                                      {"nodeName", plan.node_name},
                                      {"nodeUUID", plan.node_uuid},
                                      {"port", plan.ipc_port},
                                      {"timeStamp", plan.made_unix_ms}});
}

Result<DiskPlan> ParsePlan(std::string_view json) {
  if (json.size() > kMaxPlanBytes) {
    return Fail(Code::kInvalidArgument, "it has more than {} bytes", kMaxPlanBytes);
  }
  ASSIGN_OR_RETURN(const json::value root, ParseJson(json));
  Result<void> outcome;
  const JsonFields fields(&root, "a plan", outcome);
  const std::uint64_t port = fields.Count("port");
  DiskPlan plan{.node_uuid = fields.Text("nodeUUID"),
                .node_name = fields.Text("nodeName"),
                .ipc_port = static_cast<std::uint32_t>(port),
                .made_unix_ms = static_cast<std::int64_t>(fields.Count("timeStamp"))};
  for (const json::value& entry : fields.Array("volumeSetPlans")) {
    if (plan.steps.size() == kMaxPlanSteps) {
      return Fail(Code::kInvalidArgument, "it has more than {} steps", kMaxPlanSteps);
    }
    const JsonFields step(&entry, "a step", outcome);
    plan.steps.push_back({.source = DiskFromJson(step.Object("sourceVolume")),
                          .destination = DiskFromJson(step.Object("destinationVolume")),
                          .bytes = step.Count("bytesToMove"),
                          .limits = step.Limits()});
  }
  RETURN_IF_ERROR(outcome);
  if (port > UINT16_MAX) return Fail(Code::kInvalidArgument, "{} is no port", port);
  return plan;
}

std::string PlanIdOf(std::string_view json) {
  std::array<std::uint8_t, SHA_DIGEST_LENGTH> digest{};
  SHA1(AsBytes(json).data(), json.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string ClusterJson(const std::vector<DiskNode>& nodes) {
  json::array entries;
  for (const DiskNode& node : nodes) entries.push_back(NodeJson(node));
  return json::serialize(json::object{{"exclusionList", json::array()},
                                      {"inclusionList", json::array()},
                                      {"nodes", std::move(entries)}});
}

}  // namespace weft::balancer
