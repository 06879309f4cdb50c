#include "client/write/open_file.h"

#include <algorithm>

#include "client/backoff.h"
#include "client/operations.h"
#include "common/log.h"

namespace weft::client {
namespace {

hadoop::DatanodeId BlankNode() {
  hadoop::DatanodeId blank;
  blank.set_ip_addr("null");
  blank.set_host_name("null");
  blank.set_datanode_uuid("null");
  blank.set_xfer_port(0);
  blank.set_info_port(0);
  blank.set_ipc_port(0);
  return blank;
}

bool IsSameNode(const hadoop::DatanodeInfo& a, const hadoop::DatanodeInfo& b) {
  return a.id().datanode_uuid() == b.id().datanode_uuid();
}

Error Superseded() {
  return {Code::kLeaseExpired, "this writer has lost its lease: the file has been opened again"};
}

}  // namespace

OpenFile::OpenFile(std::shared_ptr<Session> session, std::string path,
                   const hadoop::FileStatus& status)
    : session_(std::move(session)),
      lease_(session_->lease, {status.file_id(), path}),
      path_(std::move(path)),
      file_id_(status.file_id()),
      block_bytes_(status.blocksize()),
      replication_(status.block_replication()) {}

/// Also waits for DataNodes' reports, for a restarted NameNode to leave safe mode, and for one that
/// other calls have given up on.
template <typename Response>
Result<Response> OpenFile::CallPatiently(std::string_view method, const NameNode::Message& request,
                                         CallKind kind) {
  Backoff backoff(clock(), session_->namenode.settings().retry_window);
  while (true) {
    if (lease_.superseded()) return Superseded();
    Result<Response> response = session_->namenode.Call<Response>(method, request, kind);
    if (response) return response;
    const Code code = response.error().code();
    const bool passing = code == Code::kNotReplicatedYet || code == Code::kSafeMode ||
                         (code == Code::kUnreachable && kind == CallKind::kRepeatable);
    if (!passing || !backoff.Pause()) return response;
  }
}

void OpenFile::ExpireExclusions() {
  std::erase_if(excluded_, [now = clock().Now()](const Exclusion& e) { return e.expiry <= now; });
}

Result<hadoop::LocatedBlock> OpenFile::AddBlock() {
  ExpireExclusions();
  Result<hadoop::LocatedBlock> block = RequestBlock();
  if (block || block.error().code() != Code::kIo || excluded_.empty()) return block;
  // Too few nodes may be left, while those that failed earlier may be back.
  excluded_.clear();
  return RequestBlock();
}

Result<hadoop::LocatedBlock> OpenFile::RequestBlock() {
  hadoop::AddBlockRequest request;
  request.set_src(path_);
  request.set_file_id(file_id_);
  request.set_client_name(client_name());
  if (last_block_) *request.mutable_previous() = *last_block_;
  for (const Exclusion& exclusion : excluded_) *request.add_exclude_nodes() = exclusion.node;
  ASSIGN_OR_RETURN(auto response, CallPatiently<hadoop::LocatedBlockResponse>(
                                      "addBlock", request, CallKind::kRepeatable));
  if (response.block().locs().empty()) {
    return Fail(Code::kProtocol, "the NameNode placed {} on no DataNode",
                BlockName(response.block().b()));
  }
  return std::move(*response.mutable_block());
}

Result<void> OpenFile::AbandonBlock(const hadoop::ExtendedBlock& block) {
  hadoop::AbandonBlockRequest request;
  *request.mutable_b() = block;
  request.set_src(path_);
  request.set_file_id(file_id_);
  request.set_holder(client_name());
  RETURN_IF_ERROR(CallPatiently<hadoop::Empty>("abandonBlock", request, CallKind::kRepeatable));
  return {};
}

hadoop::FsyncRequest OpenFile::FsyncRequest() const {
  hadoop::FsyncRequest request;
  request.set_src(path_);
  request.set_file_id(file_id_);
  request.set_client(client_name());
  return request;
}

Result<void> OpenFile::RecordLength(std::uint64_t last_block_bytes) {
  hadoop::FsyncRequest request = FsyncRequest();
  request.set_last_block_length(static_cast<std::int64_t>(last_block_bytes));
  RETURN_IF_ERROR(CallPatiently<hadoop::Empty>("fsync", request, CallKind::kRepeatable));
  return {};
}

Error OpenFile::Diagnose(const Error& error) {
  if (lease_.superseded()) return Superseded();
  hadoop::Empty response;
  const Result<void> held = session_->namenode.Perform(
      {"fsync", FsyncRequest(), response, CallKind::kRepeatable}, /*window=*/Duration::zero());
  if (held) return error;
  if (held.error().code() == Code::kLeaseExpired) {
    return held.error().While("this writer has lost its lease");
  }
  if (held.error().code() == Code::kNotFound) {
    return held.error().While("the file has been deleted or overwritten");
  }
  return error;
}

Result<void> OpenFile::Complete() {
  hadoop::CompleteRequest request = CompleteRequestFor(path_, file_id_, client_name());
  if (last_block_) *request.mutable_last() = *last_block_;
  Backoff backoff(clock(), session_->namenode.settings().retry_window);
  do {
    ASSIGN_OR_RETURN(const auto closed, CallPatiently<hadoop::BoolResponse>("complete", request,
                                                                            CallKind::kRepeatable));
    if (closed.result()) return {};
  } while (backoff.Pause());
  return Fail(Code::kNotReplicatedYet, "too few DataNodes have told the NameNode of {}",
              BlockName(request.last()));
}

void OpenFile::Exclude(const hadoop::DatanodeInfo& node, const Error& cause) {
  LogWarning("writing {} without a DataNode: {}", path_, cause.message());
  std::erase_if(excluded_, [&](const Exclusion& e) { return IsSameNode(e.node, node); });
  excluded_.push_back(
      {node, clock().Now() + settings().exclusion_expiry, cause.code() == Code::kTimeout});
}

bool OpenFile::Listens(const hadoop::DatanodeInfo& node) const {
  constexpr Duration kPatience = std::chrono::milliseconds(100);
  return wire::Socket::Connect(session_->transfer->AddressOf(node), kPatience).ok();
}

void OpenFile::ReadmitRestartedNodes() {
  std::erase_if(excluded_, [&](const Exclusion& e) { return !e.hung && Listens(e.node); });
}

void OpenFile::WarnOfLosses(std::size_t lost, int parity_units, std::string_view causes) {
  if (lost <= most_lost_) return;
  most_lost_ = lost;
  LogWarning("{} is stored without {} of a group's blocks, and can lose {} more: {}", path_, lost,
             parity_units - lost, causes);
}

Result<OpenFile::Newcomer> OpenFile::FindNewcomer(const hadoop::ExtendedBlock& block,
                                                  std::span<const Target> pipeline,
                                                  std::span<const Target> barred) {
  hadoop::GetAdditionalDatanodeRequest request;
  request.set_src(path_);
  request.set_file_id(file_id_);
  request.set_client_name(client_name());
  request.set_num_additional_nodes(1);
  *request.mutable_blk() = block;
  for (const Target& target : pipeline) {
    *request.add_existings() = target.node;
    request.add_existing_storage_uuids(target.storage_id);
  }
  ExpireExclusions();
  // In a small cluster, the only node to be had may be one that failed earlier and is back.
  for (const bool forgiving : {false, true}) {
    request.clear_excludes();
    for (const Target& target : barred) *request.add_excludes() = target.node;
    for (const Exclusion& exclusion : excluded_) {
      if (!forgiving || exclusion.hung) *request.add_excludes() = exclusion.node;
    }
    ASSIGN_OR_RETURN(const auto response,
                     CallPatiently<hadoop::LocatedBlockResponse>("getAdditionalDatanode", request,
                                                                 CallKind::kRepeatable));
    const hadoop::LocatedBlock& located = response.block();
    for (int i = 0; i < located.locs_size(); ++i) {
      const auto is_it = [&](const Target& old) { return IsSameNode(old.node, located.locs(i)); };
      if (std::ranges::none_of(pipeline, is_it)) {
        return Newcomer{Target::At(located, i), located.block_token()};
      }
    }
    if (excluded_.empty()) break;
  }
  return Fail(Code::kIo, "the NameNode has no other DataNode to offer");
}

Result<hadoop::LocatedBlock> OpenFile::IssueStamp(const hadoop::ExtendedBlock& block) {
  hadoop::UpdateBlockForPipelineRequest request;
  *request.mutable_block() = block;
  request.set_client_name(client_name());
  ASSIGN_OR_RETURN(const auto response,
                   CallPatiently<hadoop::LocatedBlockResponse>("updateBlockForPipeline", request,
                                                               CallKind::kRepeatable));
  return response.block();
}

Result<void> OpenFile::UpdatePipeline(const hadoop::ExtendedBlock& block, std::uint64_t new_stamp,
                                      std::span<const Target* const> targets) {
  hadoop::UpdatePipelineRequest request;
  request.set_client_name(client_name());
  *request.mutable_old_block() = block;
  *request.mutable_new_block() = block;
  request.mutable_new_block()->set_generation_stamp(new_stamp);
  for (const Target* target : targets) {
    *request.add_new_nodes() = target ? target->node.id() : BlankNode();
    request.add_storage_ids(target ? target->storage_id : "");
  }
  RETURN_IF_ERROR(CallPatiently<hadoop::Empty>("updatePipeline", request, CallKind::kAtMostOnce));
  return {};
}

PipelineSetup OpenFile::SetupFor(hadoop::ExtendedBlock block, const hadoop::Token& token,
                                 std::vector<Target> targets) const {
  block.set_num_bytes(block_bytes_);
  return {.block = std::move(block),
          .token = token,
          .targets = std::move(targets),
          .checksum = settings().checksum};
}

Result<Pipelines> OpenFile::OpenPipelines(std::span<const PipelineSetup> setups) {
  return Pipeline::OpenAll(*session_->transfer, session_->heartbeats, setups);
}

}  // namespace weft::client
