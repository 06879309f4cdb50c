#pragma once

#include <climits>

#include "daemon/webhdfs/api.h"
#include "datanode/transfer/buffer_budget.h"
#include "datanode/webhdfs/clients.h"

// The second step of the WebHDFS operations that a NameNode redirects.
namespace weft::datanode {

/// `buffers` must outlive the result.
HttpApi WebHdfsApi(const Config& config, BufferBudget& buffers);

/// What each of them works with.
struct WebTransfer : webhdfs::Request {
  WebClients& clients;
  BufferBudget& buffers;

  /// A holder waits for whole pipelines, this DataNode's among them, so it leaves them the most.
  Result<BufferBudget::Share> Reserve(std::size_t bytes) const {
    return buffers.Take(bytes, /*nodes_downstream=*/INT_MAX);
  }
};

Result<void> ServeWebOpen(const WebTransfer& transfer);
Result<void> ServeWebChecksum(const WebTransfer& transfer);
Result<void> ServeWebCreate(const WebTransfer& transfer);
Result<void> ServeWebAppend(const WebTransfer& transfer);

}  // namespace weft::datanode
