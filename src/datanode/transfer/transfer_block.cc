#include <algorithm>

#include "client/write/pipeline.h"
#include "datanode/transfer/gate.h"
#include "datanode/transfer/operations.h"

namespace weft::datanode {
namespace {

client::PipelineSetup SetupOfTransfer(const hadoop::OpTransferBlock& request,
                                      const ReplicaReader& replica) {
  client::Target target{.node = request.targets(0)};
  if (request.target_storage_types_size() > 0)
    target.storage_type = request.target_storage_types(0);
  if (request.target_storage_ids_size() > 0) target.storage_id = request.target_storage_ids(0);
  client::PipelineSetup setup{.block = request.header().base_header().block(),
                              .token = request.header().base_header().token(),
                              .targets = {std::move(target)},
                              .checksum = replica.checksum(),
                              .stage = replica.info().state == ReplicaState::kFinalized
                                           ? hadoop::OpWriteBlock::TRANSFER_FINALIZED
                                           : hadoop::OpWriteBlock::TRANSFER_RBW};
  // A set-up that failed further on may have raised the stamp here already.
  setup.block.set_generation_stamp(replica.info().stamp.value());
  setup.block.set_num_bytes(replica.info().length);
  return setup;
}

// Sends all that is stored: the writer resends what was not acknowledged, and that is skipped.
// Fails only for this node's own reasons.
Result<void> SendReplica(const ReplicaReader& replica, client::Pipeline& pipeline,
                         BufferBudget& budget) {
  const ec::ChecksumSpec spec = replica.checksum();
  const std::uint64_t length = replica.info().length;
  const std::size_t packet_bytes = client::PacketBytes(spec);
  const std::size_t buffer_bytes = packet_bytes + spec.SumsBytes(packet_bytes);
  ASSIGN_OR_RETURN(const auto share, budget.Take(buffer_bytes, /*nodes_downstream=*/1));
  const AlignedBuffer buffer(buffer_bytes);
  std::uint32_t crc = 0;
  for (std::uint64_t at = 0; at < length; at += packet_bytes) {
    if (pipeline.failure()) return {};
    const MutableBytes data = buffer.bytes().first(std::min(packet_bytes, length - at));
    const MutableBytes sums = buffer.bytes().subspan(packet_bytes, spec.SumsBytes(data.size()));
    RETURN_IF_ERROR(replica.Read(at, data));
    if (!sums.empty()) RETURN_IF_ERROR(replica.ReadSums(at, sums));
    RETURN_IF_ERROR(ec::VerifyChecksums(spec, data, sums, at));
    crc = ec::Crc32c(data, crc);
    pipeline.Send(data);
  }
  // All that shows rot in a replica without checksums.
  if (crc == replica.info().crc32c) return {};
  return Fail(Code::kChecksum, "blk_{} no longer has the CRC32C that it was written with",
              replica.info().id);
}

}  // namespace

Outcome TransferBlock(const OperationContext& context, wire::Socket& socket,
                      const hadoop::OpTransferBlock& request) {
  if (request.targets_size() != 1) {
    return Failure{
        Fail(Code::kInvalidArgument, "a transfer has one target, not {}", request.targets_size())};
  }
  const auto replica = context.store.Read(NameOf(request.header().base_header().block()));
  if (!replica) return Failure{replica.error()};

  const client::PipelineSetup setup = SetupOfTransfer(request, **replica);
  client::Heartbeats heartbeats(context.timeouts.socket_timeout);
  const auto opened = client::Pipeline::OpenAll(*context.peers, heartbeats, {&setup, 1});
  if (!opened) return Failure{opened.error()};
  client::Pipeline& pipeline = *opened->front();
  pipeline.Await();
  if (const auto sent = SendReplica(**replica, pipeline, context.buffers); !sent) {
    return Failure{sent.error()};
  }
  pipeline.SendLast();
  pipeline.Await();
  if (const auto failure = pipeline.failure()) {
    return Failure::OfPeer(request.targets(0), failure->error);
  }

  hadoop::BlockOpResponse response;
  response.set_status(hadoop::SUCCESS);
  return wire::SendMessage(socket, response) ? Ending::kReusable : Ending::kClose;
}

}  // namespace weft::datanode
