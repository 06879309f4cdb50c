#include "quorum/protocol.h"

#include <array>
#include <utility>

namespace weft::quorum {
namespace {

constexpr std::size_t kEntryOverheadBytes = 64;

constexpr std::array<std::pair<Code, Response::Refusal::Cause>, 6> kCauses = {{
    {Code::kInvalidArgument, Response::Refusal::INVALID},
    {Code::kUnsupported, Response::Refusal::NEWER_VERSION},
    {Code::kNotFound, Response::Refusal::UNFORMATTED},
    {Code::kNoSpace, Response::Refusal::NO_SPACE},
    {Code::kChecksum, Response::Refusal::DAMAGED},
    {Code::kStandby, Response::Refusal::OUTBID},
}};

}  // namespace

Lane LaneOf(const Request& request) {
  return request.has_renew() || request.has_release() || request.has_watch() ? Lane::kLease
                                                                             : Lane::kLog;
}

std::size_t Weight(const Entry& entry) { return entry.payload().size() + kEntryOverheadBytes; }

Position FromProto(const proto::JournalPosition& position) {
  return {Epoch(position.epoch()), TxId(position.txid())};
}

proto::JournalPosition ToProto(Position position) {
  proto::JournalPosition message;
  message.set_epoch(position.epoch.value());
  message.set_txid(position.txid.value());
  return message;
}

Result<void> CheckPosition(Position position) {
  if (position.txid.value() >= kCounterLimit || position.epoch.value() >= kCounterLimit ||
      (position.txid == TxId()) != (position.epoch == Epoch())) {
    return Fail(Code::kInvalidArgument, "no entry has txid {} and epoch {}", position.txid,
                position.epoch);
  }
  return {};
}

Position EndOf(const Batch& batch) {
  if (batch.entries().empty()) return FromProto(batch.previous());
  return {Epoch(batch.entries().rbegin()->epoch()),
          TxId(batch.previous().txid() + batch.entries().size())};
}

Request NewRequest(const std::string& journal_id, const std::string& cluster_id) {
  Request request;
  request.set_version(kProtocolVersion);
  request.set_journal_id(journal_id);
  request.set_cluster_id(cluster_id);
  return request;
}

std::uint64_t NewId(std::mt19937_64& random) { return random() | 1U; }

Error Misfit() { return Fail(Code::kProtocol, "its response does not fit the request"); }

Response ToRefusal(const Error& error) {
  Response response;
  response.mutable_refusal()->set_message(error.message());
  for (const auto& [code, cause] : kCauses) {
    if (code == error.code()) response.mutable_refusal()->set_cause(cause);
  }
  return response;
}

Result<Response> UnlessRefused(Response response) {
  if (!response.has_refusal()) return response;
  for (const auto& [code, cause] : kCauses) {
    if (cause == response.refusal().cause()) return Error(code, response.refusal().message());
  }
  return Error(Code::kIo, response.refusal().message());
}

}  // namespace weft::quorum
