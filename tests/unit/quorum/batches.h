#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "quorum/protocol.h"

namespace weft::test {

inline quorum::Position At(std::uint64_t epoch, std::uint64_t txid) {
  return {Epoch(epoch), TxId(txid)};
}

inline quorum::Batch MakeBatch(quorum::Position previous, std::uint64_t epoch,
                               const std::vector<std::string>& payloads) {
  quorum::Batch batch;
  *batch.mutable_previous() = previous.ToProto();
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

inline quorum::Request PromiseRequest(std::uint64_t epoch, std::uint64_t writer_id = 1) {
  quorum::Request request;
  request.set_cluster_id(kCluster);
  request.mutable_promise()->set_epoch(epoch);
  request.mutable_promise()->set_writer_id(writer_id);
  return request;
}

inline quorum::Request AppendRequest(std::uint64_t epoch, const quorum::Batch& batch) {
  quorum::Request request;
  request.set_cluster_id(kCluster);
  request.mutable_append()->set_epoch(epoch);
  *request.mutable_append()->mutable_batch() = batch;
  return request;
}

inline quorum::Request ReadRequest(std::uint64_t epoch, std::uint64_t first, std::uint64_t last) {
  quorum::Request request;
  request.set_cluster_id(kCluster);
  request.mutable_read()->set_epoch(epoch);
  request.mutable_read()->set_first_txid(first);
  request.mutable_read()->set_last_txid(last);
  return request;
}

}  // namespace weft::test
