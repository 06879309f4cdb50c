#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "client/transfer_context.h"
#include "common/clock.h"
#include "common/result.h"
#include "datanode/store/replica_store.h"
#include "datanode/transfer/buffer_budget.h"
#include "datanode/transfer/handover.h"
#include "datanode/transfer/meters.h"
#include "datanode/transfer/timeouts.h"
#include "datanode/worker/right_of_way.h"
#include "hadoop/data_transfer.pb.h"
#include "wire/socket.h"

// The operations of DataTransferProtocol, a file each. They run once the Gate has admitted them.
namespace weft::datanode {

class Loans;

struct OperationContext {
  ReplicaStore& store;
  BufferBudget& buffers;
  const Clock& clock;
  TransferTimeouts timeouts;
  /// For reaching other DataNodes.
  std::shared_ptr<client::TransferContext> peers;
  RightOfWay& right_of_way;
  Handover& handover;
  TransferMeters& meters;
  /// Told of a replica that may be damaged. It never waits.
  std::function<void(const ReplicaName&)> on_failed_read;
  /// Without it, short-circuit reads are refused.
  Loans* loans = nullptr;
};

/// What becomes of a connection after an operation.
enum class Ending : std::uint8_t { kReusable, kClose };

/// An operation that has not finished, and what is left to tell its caller.
struct Failure {
  /// Blames another DataNode. Clients match the link as text, whatever address was dialled.
  static Failure OfPeer(const hadoop::DatanodeInfo& node, const Error& error) {
    const std::string link = fmt::format("{}:{}", node.id().ip_addr(), node.id().xfer_port());
    return {.error = error.While("DataNode " + link), .bad_link = link};
  }

  Error error;
  /// Whether the response has gone out, so that only the log can name the cause.
  bool responded = false;
  /// The node to blame, as `ip:port`; empty for this one.
  std::string bad_link{};
};

using Outcome = std::variant<Ending, Failure>;

Outcome WriteBlock(const OperationContext& context, wire::Socket& socket,
                   const hadoop::OpWriteBlock& request);

/// Carries on with a PausedWrite, whose writer has had its response from an earlier process.
Outcome ResumeWrite(const OperationContext& context, wire::Socket& socket,
                    const hadoop::OpWriteBlock& request, Fd mirror);

/// Copies a replica, finished or not, to the node that joins its pipeline.
Outcome TransferBlock(const OperationContext& context, wire::Socket& socket,
                      const hadoop::OpTransferBlock& request);

Outcome ReadBlock(const OperationContext& context, wire::Socket& socket,
                  const hadoop::OpReadBlock& request);

Result<hadoop::OpBlockChecksumResponse> BlockChecksum(const OperationContext& context,
                                                      const hadoop::OpBlockChecksum& request);

Result<hadoop::OpBlockChecksumResponse> BlockGroupChecksum(
    const OperationContext& context, const hadoop::OpBlockGroupChecksum& request);

}  // namespace weft::datanode
