#include <absl/strings/str_replace.h>

#include <array>
#include <boost/json/value.hpp>

#include "common/version.h"
#include "daemon/json_text.h"
#include "daemon/monitor/disks.h"
#include "datanode/status/status.h"

namespace weft::datanode {
namespace {

namespace json = boost::json;
using monitor::Beans;

DiskStatus SumOfDisks(const std::vector<DiskStatus>& disks) {
  DiskStatus sum;
  for (const DiskStatus& disk : disks) {
    sum.usage.capacity_bytes += disk.usage.capacity_bytes;
    sum.usage.used_bytes += disk.usage.used_bytes;
    sum.usage.remaining_bytes += disk.usage.remaining_bytes;
    sum.usage.replica_count += disk.usage.replica_count;
    sum.syncs += disk.syncs;
  }
  return sum;
}

// The store knows it sooner, but guards it with a lock that it holds while it writes.
std::string JoinedClusterId(const DataNodeStatus& status) {
  for (const SessionStatus& session : status.namenodes) {
    if (!session.cluster_id.empty()) return session.cluster_id;
  }
  return "";
}

json::array FailedDirectories(const DataNodeStatus& status) {
  json::array failed;
  for (const DiskStatus& disk : status.disks) {
    if (disk.state == DiskStatus::State::kFailed) failed.emplace_back(disk.usage.directory);
  }
  return failed;
}

json::object VolumeInfo(const DataNodeStatus& status) {
  json::object volumes;
  for (const DiskStatus& disk : status.disks) {
    if (disk.state == DiskStatus::State::kFailed) continue;
    volumes[disk.usage.directory] = json::object{{"usedSpace", disk.usage.used_bytes},
                                                 {"freeSpace", disk.usage.remaining_bytes},
                                                 {"reservedSpace", disk.usage.reserved_bytes},
                                                 {"numBlocks", disk.usage.replica_count},
                                                 {"storageType", disk.usage.storage_type}};
  }
  return volumes;
}

json::object DiskBalancerStatus(const MoveProgress& progress) {
  json::array pairs;
  for (const MoveProgress::Pair& pair : progress.pairs) {
    pairs.push_back(json::object{{"sourcePath", pair.source},
                                 {"destPath", pair.destination},
                                 {"workItem", json::object{{"bytesToCopy", pair.planned_bytes},
                                                           {"bytesCopied", pair.moved_bytes},
                                                           {"blocksCopied", pair.moved_replicas},
                                                           {"errorCount", pair.errors}}}});
  }
  return {{"currentState", pairs}, {"result", progress.state}, {"planID", progress.plan_id}};
}

void AddDataNodeInfo(const DataNodeStatus& status, Beans& beans) {
  json::object pools;
  json::array actors;
  for (const SessionStatus& session : status.namenodes) {
    pools[session.namenode.host] = session.pool;
    actors.push_back(
        json::object{{"NamenodeAddress", session.namenode.ToString()},
                     {"BlockPoolID", session.pool},
                     {"ActorState", session.fault.empty() ? "RUNNING" : "CONNECTING"}});
  }
  const Endpoints& endpoints = status.endpoints;
  beans.AddHadoop("DataNodeInfo", "server.datanode.DataNode",
                  {{"Version", Version()},
                   {"SoftwareVersion", Version()},
                   {"ClusterId", JoinedClusterId(status)},
                   {"DatanodeHostname", endpoints.host_name},
                   {"RpcPort", std::to_string(endpoints.ipc_port)},
                   {"HttpPort", std::to_string(endpoints.http_port)},
                   {"DataPort", std::to_string(endpoints.transfer_port)},
                   {"NamenodeAddresses", JsonText(pools)},
                   {"BPServiceActorInfo", JsonText(actors)},
                   {"VolumeInfo", JsonText(VolumeInfo(status))},
                   {"XceiverCount", status.transfers},
                   {"ActiveTransferThreadCount", status.transfers},
                   {"XmitsInProgress", status.repairs.running},
                   {"DiskBalancerStatus", JsonText(DiskBalancerStatus(status.disk_balancer))},
                   {"SecurityEnabled", false},
                   {"DNStartedTimeInMillis", status.started_unix_ms}});
}

// Hadoop has it under both names, and monitoring reads either.
void AddDatasetState(const DataNodeStatus& status, const DiskUsage& sum, Beans& beans) {
  const json::array failed = FailedDirectories(status);
  json::object state{{"Capacity", sum.capacity_bytes},
                     {"DfsUsed", sum.used_bytes},
                     {"Remaining", sum.remaining_bytes},
                     {"NumFailedVolumes", failed.size()}};
  beans.AddSource({.name = "FSDatasetState",
                   .record = "OrgApacheHadoopHdfsServerDatanodeFsdatasetImplFsDatasetImpl",
                   .context = "FSDatasetState"},
                  state);
  state["FailedStorageLocations"] = failed;
  beans.AddHadoop("FSDatasetState-" + status.uuid, "server.datanode.fsdataset.impl.FsDatasetImpl",
                  std::move(state));
}

void AddDataNodeActivity(const DataNodeStatus& status, const Latencies& syncs, Beans& beans) {
  const auto operation = [&](std::string_view name) {
    const auto found = status.operations.find(name);
    return found == status.operations.end() ? Latencies() : found->second;
  };
  const auto succeeded = [](const Latencies& done) {
    return done.count() - std::min(done.failures, done.count());
  };
  json::object activity{
      {"BytesRead", status.bytes_read},
      {"BytesWritten", status.bytes_written},
      {"BlocksRead", succeeded(operation("READ_BLOCK"))},
      {"BlocksWritten", succeeded(operation("WRITE_BLOCK"))},
      {"BlocksReplicated",
       status.repairs.completed + status.repairs.striped_failed - status.repairs.striped},
      {"BlocksVerified", status.checks.replicas},
      {"BlockVerificationFailures", status.checks.damaged},
      {"FsyncCount", syncs.count()},
      {"VolumeFailures", FailedDirectories(status).size()},
      {"DataNodeActiveXceiversCount", status.transfers},
      {"EcReconstructionTasks", status.repairs.striped},
      {"EcFailedReconstructionTasks", status.repairs.striped_failed}};
  using Names = std::pair<std::string_view, std::string_view>;
  for (const auto& [ours, hadoops] :
       {Names("READ_BLOCK", "ReadBlockOp"), Names("WRITE_BLOCK", "WriteBlockOp"),
        Names("BLOCK_CHECKSUM", "BlockChecksumOp")}) {
    const Latencies done = operation(ours);
    beans.SetRate(activity, "DataNodeActivity", hadoops, done.count(), done.sum);
  }
  beans.SetRate(activity, "DataNodeActivity", "FsyncNanos", syncs.count(), syncs.sum, Duration(1));
  // These have a meaning in a bean's name.
  const std::string host =
      absl::StrReplaceAll(status.endpoints.host_name, {{":", "-"}, {",", "-"}, {"=", "-"}});
  beans.AddSource(
      {.name = fmt::format("DataNodeActivity-{}-{}", host, status.endpoints.transfer_port),
       .record = "Datanode"},
      std::move(activity));
}

json::object WeftDataNodeBean(const DataNodeStatus& status, const DiskUsage& sum) {
  json::array namenodes;
  for (const SessionStatus& session : status.namenodes) {
    namenodes.push_back(json::object{{"Address", session.namenode.ToString()},
                                     {"Connected", session.fault.empty()},
                                     {"BlockPoolId", session.pool},
                                     {"Fault", session.fault}});
  }
  json::array disks;
  for (const auto& [state, usage, syncs] : status.disks) {
    json::object disk = ToJson(monitor::DiskFigures{.id = usage.disk_id,
                                                    .directory = usage.directory,
                                                    .type = usage.storage_type,
                                                    .state = NameOfState(state),
                                                    .capacity_bytes = usage.capacity_bytes,
                                                    .used_bytes = usage.used_bytes,
                                                    .remaining_bytes = usage.remaining_bytes,
                                                    .replicas = usage.replica_count});
    disk["Syncs"] = monitor::ToJson(syncs);
    disks.push_back(std::move(disk));
  }
  json::object operations;
  for (const auto& [name, done] : status.operations) operations[name] = monitor::ToJson(done);
  const Address address{.host = status.endpoints.host_name, .port = status.endpoints.transfer_port};
  return {{"Uuid", status.uuid},
          {"ClusterId", JoinedClusterId(status)},
          {"Address", address.ToString()},
          {"IpcPort", status.endpoints.ipc_port},
          {"CapacityBytes", sum.capacity_bytes},
          {"UsedBytes", sum.used_bytes},
          {"RemainingBytes", sum.remaining_bytes},
          {"Replicas", sum.replica_count},
          {"Transfers", status.transfers},
          {"BytesRead", status.bytes_read},
          {"BytesWritten", status.bytes_written},
          {"NameNodes", std::move(namenodes)},
          {"Disks", std::move(disks)},
          {"Operations", std::move(operations)}};
}

json::object WeftDiskBalancerBean(const MoveProgress& progress) {
  json::array pairs;
  for (const MoveProgress::Pair& pair : progress.pairs) {
    pairs.push_back(json::object{{"Source", pair.source},
                                 {"Destination", pair.destination},
                                 {"PlannedBytes", pair.planned_bytes},
                                 {"MovedBytes", pair.moved_bytes},
                                 {"MovedReplicas", pair.moved_replicas},
                                 {"Errors", pair.errors}});
  }
  return {{"State", progress.state}, {"PlanId", progress.plan_id}, {"Pairs", std::move(pairs)}};
}

}  // namespace

void DataNodeStatus::AddTo(Beans& beans) const {
  const DiskStatus sum = SumOfDisks(disks);
  AddDataNodeInfo(*this, beans);
  AddDatasetState(*this, sum.usage, beans);
  AddDataNodeActivity(*this, sum.syncs, beans);
  beans.AddWeft("DataNode", WeftDataNodeBean(*this, sum.usage));
  beans.AddWeft("Repair", {{"Queued", repairs.queued},
                           {"Running", repairs.running},
                           {"Completed", repairs.completed},
                           {"Failed", repairs.failed}});
  beans.AddWeft("Scanner", {{"ReplicasChecked", checks.replicas},
                            {"BytesChecked", checks.bytes},
                            {"ReplicasDamaged", checks.damaged}});
  beans.AddWeft("DiskBalancer", WeftDiskBalancerBean(disk_balancer));
}

}  // namespace weft::datanode
