#include "client/transfer_context.h"

#include <sched.h>

#include <algorithm>

#include "client/block_reader.h"
#include "client/read/hedged_reader.h"
#include "client/read/local/local_nodes.h"
#include "wire/convert.h"
#include "wire/data_transfer.h"

namespace weft::client {
namespace {

constexpr int kMaxReadThreads = 8;

std::size_t SpareCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMaxReadThreads - 1;
  return std::clamp(CPU_COUNT(&allowed), 1, kMaxReadThreads) - 1;
}

}  // namespace

Result<std::shared_ptr<TransferContext>> MakeTransferContext(const Config& config,
                                                             std::string client_name) {
  ASSIGN_OR_RETURN(const TransferSettings settings, TransferSettings::From(config));
  return std::make_shared<TransferContext>(SystemClock(), settings, std::move(client_name));
}

TransferContext::TransferContext(const Clock& time, const TransferSettings& chosen,
                                 std::string name, bool use_spare_cores)
    : clock(time),
      settings(chosen),
      client_name(std::move(name)),
      connections(time, chosen.max_idle_connections, chosen.idle_connection_expiry),
      slow_nodes(time),
      cores("weft-read", use_spare_cores ? SpareCores() : 0),
      local_nodes(chosen.local.socket_path.empty() ? nullptr : std::make_unique<LocalNodes>(*this)),
      hedging(chosen.hedge_threads == 0 ? nullptr
                                        : std::make_unique<Hedging>(chosen.hedge_threads)) {}

TransferContext::~TransferContext() = default;

Address TransferContext::AddressOf(const hadoop::DatanodeInfo& node) const {
  Address address = wire::TransferAddress(node.id());
  if (settings.use_host_names) address.host = node.id().host_name();
  return address;
}

hadoop::ClientOperationHeader TransferContext::HeaderFor(const hadoop::ExtendedBlock& block,
                                                         const hadoop::Token& token) const {
  hadoop::ClientOperationHeader header;
  header.set_client_name(client_name);
  *header.mutable_base_header()->mutable_block() = block;
  *header.mutable_base_header()->mutable_token() =
      token.IsInitialized() ? token : wire::EmptyToken();
  return header;
}

std::string BlockName(const hadoop::ExtendedBlock& block) {
  return fmt::format("blk_{}_{}", static_cast<std::int64_t>(block.block_id()),
                     block.generation_stamp());
}

Error Refusal(const Address& node, hadoop::Status status, std::string_view detail) {
  return Fail(status == hadoop::ERROR_ACCESS_TOKEN ? Code::kPermissionDenied : Code::kIo,
              "{} answered {}{}{}", node.ToString(), hadoop::Status_Name(status),
              detail.empty() ? "" : ": ", detail);
}

Result<hadoop::BlockOpResponse> ReceiveSuccess(wire::Socket& socket) {
  hadoop::BlockOpResponse response;
  RETURN_IF_ERROR(wire::ReceiveMessage(socket, response));
  if (response.status() == hadoop::SUCCESS) return response;
  return Refusal(socket.peer(), response.status(), response.message());
}

}  // namespace weft::client
