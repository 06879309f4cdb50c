#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "quorum/format.h"
#include "quorum/protocol.h"

namespace weft::test {

inline Position At(std::uint64_t epoch, std::uint64_t txid) { return {Epoch(epoch), TxId(txid)}; }

inline quorum::Batch MakeBatch(Position previous, std::uint64_t epoch,
                               const std::vector<std::string>& payloads) {
  quorum::Batch batch;
  *batch.mutable_previous() = quorum::ToProto(previous);
  for (const std::string& payload : payloads) {
    quorum::Entry& entry = *batch.add_entries();
    entry.set_epoch(epoch);
    entry.set_payload(payload);
  }
  return batch;
}

inline std::vector<std::string> Payloads(const quorum::Batch& batch) {
  std::vector<std::string> payloads;
  for (const quorum::Entry& entry : batch.entries()) payloads.push_back(entry.payload());
  return payloads;
}

inline constexpr const char* kCluster = "cluster";

/// Makes a journal of one voter, the same each time.
inline quorum::Request FormatRequest() {
  return quorum::FormatRequests({.addresses = {"only"},
                                 .journal_id = "journal",
                                 .cluster_id = kCluster,
                                 .base = {},
                                 .spent = {}})
      ->front();
}

/// To the voter that FormatRequest makes.
inline quorum::Request BareRequest() {
  quorum::Request request = quorum::NewRequest("journal", kCluster);
  request.set_voter_id(FormatRequest().format().record().voter_id());
  return request;
}

/// In these three, the writer of an epoch has that number for its id. It takes no lease.
inline quorum::Request PromiseRequest(std::uint64_t epoch) {
  quorum::Request request = BareRequest();
  request.mutable_promise()->set_epoch(epoch);
  request.mutable_promise()->set_writer_id(epoch);
  return request;
}

inline quorum::Request AppendRequest(std::uint64_t epoch, const quorum::Batch& batch) {
  quorum::Request request = BareRequest();
  request.mutable_append()->set_writer_id(epoch);
  *request.mutable_append()->mutable_batch() = batch;
  return request;
}

inline quorum::Request ReadRequest(std::uint64_t epoch, std::uint64_t first, std::uint64_t last) {
  quorum::Request request = BareRequest();
  request.mutable_read()->set_writer_id(epoch);
  request.mutable_read()->set_first_txid(first);
  request.mutable_read()->set_last_txid(last);
  return request;
}

}  // namespace weft::test
