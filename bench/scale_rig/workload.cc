#include "workload.h"

#include <deque>

#include "common/bytes.h"
#include "common/host.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/save_namespace.pb.h"
#include "hadoop/snapshots.pb.h"
#include "wire/ipc.h"

namespace weft::bench {

std::string ScalePath(std::string_view root, std::uint64_t file) {
  return fmt::format("{}/table-{:03}/partition-{:03}/part-{:09}.parquet", root, file / 1'000'000,
                     file / 1000 % 1000, file);
}

Workload::Workload(const Address& namenode, const SimulatedNodes& nodes)
    : nodes_(nodes),
      name_("scale-" + RandomUuid()),
      client_({.server = namenode,
               .protocol = std::string(wire::kClientProtocol),
               .user = SystemUserName(),
               .call_timeout = std::chrono::minutes(10)}) {}

template <typename Request, typename Response, typename Fill>
Result<std::vector<Response>> Workload::CallEach(std::string_view method, Paths paths,
                                                 const Fill& fill) {
  std::vector<Response> responses(paths.size());
  std::deque<wire::PendingCall> calls;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    Request request;
    request.set_src(paths[i]);
    fill(request, i);
    calls.emplace_back(client_, wire::CallLabel{.call_id = calls_++}, method, request,
                       responses[i]);
  }
  for (wire::PendingCall& call : calls) {
    call.Await();
    if (!call.outcome()) return call.outcome().error().While(method);
  }
  return responses;
}

Result<void> Workload::Write(Paths paths) {
  const auto create = [&](hadoop::CreateRequest& request, std::size_t /*i*/) {
    request.mutable_masked()->set_perm(0644);
    request.set_client_name(name_);
    request.set_create_flag(hadoop::CREATE | hadoop::OVERWRITE);
    request.set_create_parent(true);
    request.set_replication(3);
    request.set_block_size(128 * kMiB);
  };
  ASSIGN_OR_RETURN(const auto files, CallEach<hadoop::CreateRequest, hadoop::FileStatusResponse>(
                                         "create", paths, create));
  const auto name_file = [&](auto& request, std::size_t i) {
    request.set_client_name(name_);
    request.set_file_id(files[i].fs().file_id());
  };
  ASSIGN_OR_RETURN(const auto blocks,
                   CallEach<hadoop::AddBlockRequest, hadoop::LocatedBlockResponse>(
                       "addBlock", paths, name_file));

  std::map<std::string, std::vector<Ledger::Replica>> by_node;
  for (const hadoop::LocatedBlockResponse& added : blocks) {
    for (const hadoop::DatanodeInfo& node : added.block().locs()) {
      by_node[node.id().datanode_uuid()].push_back(
          {.id = static_cast<std::int64_t>(added.block().b().block_id()),
           .stamp = added.block().b().generation_stamp()});
    }
  }
  for (const auto& [uuid, replicas] : by_node) RETURN_IF_ERROR(nodes_.at(uuid)->Write(replicas));

  const auto complete = [&](hadoop::CompleteRequest& request, std::size_t i) {
    name_file(request, i);
    *request.mutable_last() = blocks[i].block().b();
    request.mutable_last()->set_num_bytes(kSimulatedBlockBytes);
  };
  ASSIGN_OR_RETURN(const auto closed, CallEach<hadoop::CompleteRequest, hadoop::BoolResponse>(
                                          "complete", paths, complete));
  if (std::ranges::all_of(closed, &hadoop::BoolResponse::result)) return {};
  return Fail(Code::kTimeout, "a block's reports did not reach the NameNode in time");
}

Result<void> Workload::Stat(Paths paths) {
  ASSIGN_OR_RETURN(const auto found, CallEach<hadoop::PathRequest, hadoop::FileStatusResponse>(
                                         "getFileInfo", paths, [](auto&, auto) {}));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (found[i].fs().length() != kSimulatedBlockBytes) {
      return Fail(Code::kNotFound, "{} is missing or short", paths[i]);
    }
  }
  return {};
}

Result<void> Workload::Locate(Paths paths) {
  const auto whole = [](hadoop::GetBlockLocationsRequest& request, std::size_t /*i*/) {
    request.set_offset(0);
    request.set_length(kSimulatedBlockBytes);
  };
  ASSIGN_OR_RETURN(const auto found,
                   CallEach<hadoop::GetBlockLocationsRequest, hadoop::GetBlockLocationsResponse>(
                       "getBlockLocations", paths, whole));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const auto& blocks = found[i].locations().blocks();
    if (blocks.size() != 1 || blocks[0].locs().empty()) {
      return Fail(Code::kNotFound, "{} has no location", paths[i]);
    }
  }
  return {};
}

Result<void> Workload::Touch(Paths paths) {
  const auto now = [](hadoop::SetTimesRequest& request, std::size_t /*i*/) {
    request.set_mtime(SystemClock().UnixMillis());
    request.set_atime(request.mtime());
  };
  RETURN_IF_ERROR(CallEach<hadoop::SetTimesRequest, hadoop::Empty>("setTimes", paths, now));
  return {};
}

Result<void> Workload::Delete(const std::string& path) {
  RETURN_IF_ERROR(CallEach<hadoop::DeleteRequest, hadoop::BoolResponse>(
      "delete", {&path, 1}, [](auto& request, auto) { request.set_recursive(true); }));
  return {};
}

Result<void> Workload::AllowSnapshots(const std::string& path) {
  RETURN_IF_ERROR(CallEach<hadoop::PathRequest, hadoop::Empty>("allowSnapshot", {&path, 1},
                                                               [](auto&, auto) {}));
  return {};
}

Result<void> Workload::CallSnapshot(std::string_view method, const std::string& path) {
  hadoop::SnapshotRequest request;
  request.set_snapshot_root(path);
  request.set_snapshot_name("bench");
  hadoop::Empty response;
  return CallOne(method, request, response);
}

Result<void> Workload::SaveNamespace() {
  hadoop::BoolResponse saved;
  RETURN_IF_ERROR(CallOne("saveNamespace", hadoop::SaveNamespaceRequest(), saved));
  if (!saved.result()) return Fail(Code::kIo, "the NameNode saved nothing");
  return {};
}

Result<int> Workload::LiveNodes() {
  hadoop::GetDatanodeReportRequest request;
  request.set_type(hadoop::LIVE);
  hadoop::DatanodeInfos live;
  RETURN_IF_ERROR(CallOne("getDatanodeReport", request, live));
  return live.datanodes_size();
}

Result<void> Workload::CallOne(std::string_view method,
                               const google::protobuf::MessageLite& request,
                               google::protobuf::MessageLite& response) {
  wire::PendingCall call(client_, {.call_id = calls_++}, method, request, response);
  call.Await();
  return call.outcome();
}

}  // namespace weft::bench
