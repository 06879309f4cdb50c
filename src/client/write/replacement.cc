#include "client/write/replacement.h"

namespace weft::client {
namespace {

constexpr int kMaxNewcomersTried = 3;
/// A copy shows no progress, so it is given the time that it would take at this rate.
constexpr std::uint64_t kSlowestCopyBytesPerSecond = 2 * kMiB;

struct CopyFailure {
  Error error;
  bool newcomers_fault = false;
};

Result<hadoop::BlockOpResponse> AskToCopy(const TransferContext& context, const Address& source,
                                          const hadoop::ExtendedBlock& block,
                                          const OpenFile::Newcomer& newcomer) {
  hadoop::OpTransferBlock request;
  *request.mutable_header() = context.HeaderFor(block, newcomer.token);
  *request.add_targets() = newcomer.target.node;
  request.add_target_storage_types(newcomer.target.storage_type);
  request.add_target_storage_ids(newcomer.target.storage_id);
  const Duration timeout = context.settings.socket_timeout;
  ASSIGN_OR_RETURN(wire::Socket socket, wire::Socket::Connect(source, timeout));
  // Longer than the source waits for the newcomer, so that a hung newcomer gets the blame.
  socket.SetReceiveTimeout((2 * timeout) +
                           std::chrono::seconds(block.num_bytes() / kSlowestCopyBytesPerSecond));
  RETURN_IF_ERROR(wire::SendOp(socket, wire::Op::kTransferBlock, request));
  hadoop::BlockOpResponse response;
  RETURN_IF_ERROR(wire::ReceiveMessage(socket, response));
  return response;
}

/// A source that fails stays in the pipeline, whose next set-up shows whether it still serves.
std::optional<CopyFailure> CopyFromAny(const TransferContext& context,
                                       std::span<const Target> sources,
                                       const hadoop::ExtendedBlock& block,
                                       const OpenFile::Newcomer& newcomer) {
  std::optional<CopyFailure> failure;
  for (const Target& source : sources) {
    const Address address = context.AddressOf(source.node);
    const auto response = AskToCopy(context, address, block, newcomer);
    if (!response) {
      failure = {response.error()};
      continue;
    }
    if (response->status() == hadoop::SUCCESS) return std::nullopt;
    failure = {.error = Refusal(address, response->status(), response->message()),
               .newcomers_fault = !response->first_bad_link().empty()};
    if (failure->newcomers_fault) break;
  }
  return failure;
}

}  // namespace

Result<Target> RecruitNode(OpenFile& file, const hadoop::ExtendedBlock& block,
                           std::span<const Target> survivors, std::vector<Target>& barred) {
  for (int tried = 1;; ++tried) {
    ASSIGN_OR_RETURN(const auto newcomer, file.FindNewcomer(block, survivors, barred));
    const auto failure = CopyFromAny(file.transfer(), survivors, block, newcomer);
    if (!failure) return newcomer.target;
    if (!failure->newcomers_fault) return failure->error;
    file.Exclude(newcomer.target.node, failure->error);
    barred.push_back(newcomer.target);
    if (tried == kMaxNewcomersTried) return failure->error;
  }
}

}  // namespace weft::client
