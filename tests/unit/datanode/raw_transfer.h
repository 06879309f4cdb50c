#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ec/checksum.h"
#include "hadoop/data_transfer.pb.h"
#include "wire/data_transfer.h"

// A DataTransferProtocol client that sends exactly what a test says. Failures of the connection
// throw.
namespace weft::datanode {

using Nodes = std::vector<hadoop::DatanodeInfo>;
using Statuses = std::vector<hadoop::Status>;

hadoop::ExtendedBlock TestBlock(std::int64_t id, std::uint64_t stamp = 1, std::uint64_t bytes = 0);
hadoop::DatanodeInfo NodeAtPort(std::uint16_t port);
std::string LinkOf(const hadoop::DatanodeInfo& node);
wire::Socket Dial(const hadoop::DatanodeInfo& node);
std::string ChunkSums(std::string_view data, ec::ChecksumSpec spec = {});

testing::AssertionResult IsRefusal(const hadoop::BlockOpResponse& response, hadoop::Status status,
                                   std::string_view cause);
hadoop::BlockOpResponse ReceiveResponse(wire::Socket& socket);
hadoop::BlockOpResponse Exchange(const hadoop::DatanodeInfo& node, wire::Op op,
                                 const google::protobuf::MessageLite& request);

hadoop::OpWriteBlock CreateRequest(const hadoop::ExtendedBlock& block, ec::ChecksumSpec spec = {});
hadoop::OpWriteBlock RecoveryRequest(hadoop::OpWriteBlock::BlockConstructionStage stage,
                                     const hadoop::ExtendedBlock& block, std::uint64_t new_stamp,
                                     std::uint64_t acked_bytes);

class RawWriter {
 public:
  /// Sends the request to the first node, with the others as its targets.
  RawWriter(const Nodes& pipeline, hadoop::OpWriteBlock request);

  const hadoop::BlockOpResponse& response() const { return response_; }
  wire::Socket& socket() { return socket_; }

  /// Fills in the header's sizes, and its seqno unless that is negative.
  void SendWithSums(wire::PacketHeader header, std::string_view data, std::string_view sums);
  void Send(const wire::PacketHeader& header, std::string_view data = {});

  /// The statuses in the next ack, which must be that of the oldest packet not yet acked, unless it
  /// is a failure, and must say the same in its flags.
  Statuses Ack();
  const std::string& cause() const { return ack_.cause(); }

  /// Sends, and expects every node's success.
  void Put(const wire::PacketHeader& header, std::string_view data = {});
  /// Sends `data` from `offset` on without waiting, then the last packet, and expects success.
  void PutRest(std::string_view data, std::uint64_t offset = 0);

 private:
  const std::size_t nodes_;
  const ec::ChecksumSpec spec_;
  wire::Socket socket_;
  hadoop::BlockOpResponse response_;
  hadoop::PipelineAck ack_;
  std::vector<std::int64_t> sent_;
  std::size_t acked_ = 0;
};

hadoop::OpReadBlock ReadRequest(const hadoop::ExtendedBlock& block, std::uint64_t offset,
                                std::uint64_t length);

struct RawRead {
  hadoop::BlockOpResponse response;
  /// From the response's chunk offset, verified against the checksums sent.
  std::string bytes;
  std::vector<std::uint64_t> packet_ends;
};

/// Reads up to the last packet, checking the framing; sends no status.
RawRead ReadOn(wire::Socket& socket, const hadoop::OpReadBlock& request);
std::string ReadStart(const hadoop::DatanodeInfo& node, const hadoop::ExtendedBlock& block,
                      std::uint64_t length);

}  // namespace weft::datanode

#define EXPECT_REFUSED(response, status, cause) \
  EXPECT_TRUE(::weft::datanode::IsRefusal(response, status, cause))
