#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/transfer_context.h"
#include "client/write/heartbeats.h"
#include "wire/data_transfer.h"

namespace weft::client {

/// A DataNode, and the disk on it that the NameNode chose.
struct Target {
  hadoop::DatanodeInfo node;
  hadoop::StorageType storage_type = hadoop::DISK;
  std::string storage_id;

  static Target At(const hadoop::LocatedBlock& block, int position);
  static std::vector<Target> AllOf(const hadoop::LocatedBlock& block);
};

struct PipelineSetup {
  using Stage = hadoop::OpWriteBlock::BlockConstructionStage;

  hadoop::ExtendedBlock block;  ///< Its length is the most that will be written.
  hadoop::Token token;
  std::vector<Target> targets;
  ec::ChecksumSpec checksum;
  Stage stage = hadoop::OpWriteBlock::PIPELINE_SETUP_CREATE;
  /// One DataNode copies to another: nobody sees the replica until it is finalized.
  bool copy = false;
  // For an append or a recovery:
  std::uint64_t new_stamp = 0;
  std::uint64_t acked_bytes = 0;  ///< Sending resumes here.
  std::uint64_t sent_bytes = 0;
};

struct PipelineFailure {
  std::size_t culprit = 0;  ///< A position among the targets.
  Error error;
};

/// The most data in one packet: small enough that a stripe's packets are coded, checksummed and
/// sent from the cache.
std::size_t PacketBytes(ec::ChecksumSpec checksum);

using Pipelines = std::vector<std::unique_ptr<Pipeline>>;

/// One write operation: a block going down a chain of DataNodes. It has no thread; acknowledgements
/// are read in passing. After a failure every call does nothing. For one thread, and Heartbeats.
class Pipeline {
 public:
  /// Connects and sends all the requests side by side, without waiting for replies. Fails only
  /// if this process is at fault, as when it is out of descriptors: that must not cost redundancy.
  static Result<Pipelines> OpenAll(TransferContext& context, Heartbeats& heartbeats,
                                   std::span<const PipelineSetup> setups);

  Pipeline(TransferContext& context, Heartbeats& heartbeats, const PipelineSetup& setup,
           Result<wire::Socket> socket);
  ~Pipeline();

  /// Sends the next packet, of at most PacketBytes; only the block's last may end inside a chunk.
  void Send(ByteView data);
  /// As Send, but from `offset`: the end of what was sent, or before it in the same chunk. A packet
  /// that starts inside a chunk must end within it. With `sync`, its acknowledgement says that all
  /// the bytes so far are on disk.
  void SendAt(std::uint64_t offset, ByteView data, bool sync);
  /// Ends the block. Once that is acknowledged, the replicas are finalized.
  void SendLast();
  /// Waits until the set-up is answered and at most so many packets are unacknowledged.
  void Await(std::size_t max_unacked = 0);

  /// Takes in what has arrived, the end of the connection included, without waiting.
  void Poll();

  /// Whether every node agreed to the request, whatever has happened since.
  bool set_up() const;
  std::optional<PipelineFailure> failure() const;
  /// How much of the block every node has acknowledged.
  std::uint64_t acked_bytes() const;

  /// Sends a heartbeat if that takes no waiting.
  void BeatUnlessBusy();

 private:
  // These need mutex_.
  bool awaiting(std::size_t max_unacked) const;
  void SendLocked(std::uint64_t offset, ByteView data, bool sync);
  void Transmit(wire::PacketHeader header, ByteView data);
  void Beat();
  void AwaitLocked(std::size_t max_unacked);
  void ReceiveReady();
  void ReceiveNext();
  void ReceiveSetupReply();
  void ReceiveAck();
  void Break(std::size_t culprit, Error error);

  const Clock& clock_;
  Heartbeats& heartbeats_;
  const ec::ChecksumSpec checksum_;
  const Duration timeout_;
  std::vector<Address> nodes_;  // By IP address, as DataNodes name each other.

  mutable std::mutex mutex_;  // Guards all below.
  std::optional<wire::Socket> socket_;
  std::optional<PipelineFailure> failure_;
  bool set_up_ = false;
  bool ended_;
  std::int64_t next_seqno_ = 0;
  std::uint64_t sent_bytes_;
  std::uint64_t acked_bytes_;
  std::deque<std::uint64_t> unacked_ends_;
  Instant waiting_since_;
  std::vector<std::uint8_t> sums_;
};

}  // namespace weft::client
