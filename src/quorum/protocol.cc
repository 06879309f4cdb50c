#include "quorum/protocol.h"

#include <array>
#include <utility>

namespace weft::quorum {
namespace {

constexpr std::size_t kEntryOverheadBytes = 64;

constexpr std::array<std::pair<Code, Response::Refusal::Cause>, 5> kCauses = {{
    {Code::kInvalidArgument, Response::Refusal::INVALID},
    {Code::kUnsupported, Response::Refusal::NEWER_VERSION},
    {Code::kNotFound, Response::Refusal::UNFORMATTED},
    {Code::kNoSpace, Response::Refusal::NO_SPACE},
    {Code::kChecksum, Response::Refusal::DAMAGED},
}};

}  // namespace

std::size_t Weight(const Entry& entry) { return entry.payload().size() + kEntryOverheadBytes; }

Position Position::From(const proto::JournalPosition& position) {
  return {Epoch(position.epoch()), TxId(position.txid())};
}

proto::JournalPosition Position::ToProto() const {
  proto::JournalPosition position;
  position.set_epoch(epoch.value());
  position.set_txid(txid.value());
  return position;
}

Position EndOf(const Batch& batch) {
  if (batch.entries().empty()) return Position::From(batch.previous());
  return {Epoch(batch.entries().rbegin()->epoch()),
          TxId(batch.previous().txid() + batch.entries().size())};
}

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
