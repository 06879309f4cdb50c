#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include "common/clock.h"
#include "common/result.h"
#include "datanode/store/replica.h"
#include "datanode/transfer/inlet.h"
#include "hadoop/data_transfer.pb.h"
#include "wire/data_transfer.h"

namespace weft::datanode {

/// A writer that sends packets this large is after throughput, not latency.
inline constexpr std::size_t kBulkPacketBytes = 32 * kKiB;

/// The next node of a pipeline.
struct Mirror {
  wire::Socket socket;
  /// From it to the tail, both included.
  int nodes = 0;
  /// How long it may owe an ack.
  Duration timeout{};
};

/// One node's part in a pipeline: it passes packets down and acks up, on the receiving thread.
///
/// Each packet gets one ack, in order, once this node and all below have stored it. While further
/// packets are waiting, a few acks are held and sent together. The first failed ack is the last: a
/// method that fails has sent it, if upstream is still there.
class Pipeline {
 public:
  /// `mirror` is null on the tail.
  Pipeline(Inlet& inlet, Mirror* mirror, ReplicaWriter& replica, const Clock& clock)
      : inlet_(inlet),
        upstream_(inlet.socket()),
        mirror_(mirror),
        replica_(replica),
        clock_(clock) {}

  int nodes_downstream() const { return mirror_ == nullptr ? 0 : mirror_->nodes; }

  /// Passes acks on until it is time to read a packet.
  Result<void> AwaitPacket();

  Result<void> Forward(const wire::PacketHeader& header, ByteView sums, ByteView data);

  /// This node has done all that the packet asks for.
  void Accept(const wire::PacketHeader& header);

  /// Sends the acks that are ready, as before a long wait for the disk.
  Result<void> Flush();

  /// Waits until every accepted packet has been acked.
  Result<void> Settle();

  /// Acks what came before, then answers packet `seqno` with this node's failure, and returns that.
  Error Reject(std::int64_t seqno, const Error& error);

 private:
  struct Accepted {
    std::int64_t seqno = 0;
    std::uint64_t end_offset = 0;
    std::size_t bytes = 0;
  };

  Result<void> AwaitPacketOrAck(bool& packet_waits);
  Result<void> RelayAck();
  Error BlameMirror(std::int64_t seqno, const Error& error);
  Duration MirrorPatience() const;
  void LimitMirrorCalls();

  void BeginAck(std::int64_t seqno, hadoop::Status own_status);
  void AddStatus(hadoop::Status status);
  void HoldAck(const Accepted& packet);
  Error SendFailedAck(const Error& error);
  bool holds_enough() const;

  const Inlet& inlet_;
  wire::Socket& upstream_;
  Mirror* const mirror_;
  ReplicaWriter& replica_;
  const Clock& clock_;

  std::deque<Accepted> owed_by_mirror_;
  Instant mirror_progress_;
  Duration mirror_call_limit_{};

  hadoop::PipelineAck mirror_ack_;
  hadoop::PipelineAck ack_;
  std::string held_acks_;
  std::size_t held_packets_ = 0;
  std::size_t held_data_bytes_ = 0;
};

}  // namespace weft::datanode
