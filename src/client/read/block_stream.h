#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/bytes.h"
#include "ec/checksum.h"
#include "hadoop/data_transfer.pb.h"
#include "wire/socket.h"

namespace weft::client {

/// One read operation: a range of one replica, arriving on one connection. Of no more use after a
/// failure.
class BlockStream {
 public:
  /// Sends the request, and leaves the reply to the first Read.
  static Result<BlockStream> Request(wire::Socket socket, hadoop::ClientOperationHeader header,
                                     std::uint64_t offset, std::uint64_t end);

  /// Whether Read can give this range: it is still to come, and not far ahead.
  bool Reaches(std::uint64_t offset, std::uint64_t length) const;

  /// Fills `into` with verified bytes. Fails if nothing arrives for `patience`.
  Result<void> Read(std::uint64_t offset, MutableBytes into, Duration patience);

  /// From now on Read also gives bytes that fail their checksum.
  void SkipVerification() { verifies_ = false; }

  /// Makes a Read on another thread fail at once.
  void Interrupt() const { socket_.Shutdown(); }

  /// Known after the first Read.
  std::optional<ec::ChecksumSpec> checksum() const { return spec_; }

  bool exhausted() const { return position_ == end_; }
  /// Ends an exhausted stream, and gives back the connection if it can take another operation.
  std::optional<wire::Socket> Finish();

 private:
  BlockStream(wire::Socket socket, std::uint64_t offset, std::uint64_t end)
      : socket_(std::move(socket)), position_(offset), end_(end) {}

  Result<void> ReceiveResponse();
  Result<void> BeginPacket();
  Result<std::size_t> ReadSome(MutableBytes into);
  std::size_t WholeChunksWithin(std::size_t limit) const;
  Result<void> ReceiveChunks(MutableBytes into);

  wire::Socket socket_;
  bool verifies_ = true;
  Duration patience_{};
  std::uint64_t position_;  // Of the next byte for the caller.
  std::uint64_t end_;
  std::optional<ec::ChecksumSpec> spec_;  // Known from the response.

  // The packet in progress spans packet_begin_ to packet_end_, and has arrived up to received_.
  std::uint64_t packet_begin_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t packet_end_ = 0;
  std::vector<std::uint8_t> sums_;

  // Verified bytes that end at received_, for reads that are small or split a chunk.
  AlignedBuffer staging_;
  ByteView staged_;
};

}  // namespace weft::client
