#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "datanode/worker/subject.h"
#include "datanode/worker/workshop.h"

namespace weft::datanode {

/// A piece on its way to a target, be that this DataNode or another. Nothing shows there before
/// Finalize, and destroying the sink before then leaves nothing. After a failure it is of no use.
class PieceSink {
 public:
  static Result<std::unique_ptr<PieceSink>> Open(const Workshop& shop,
                                                 const hadoop::ExtendedBlock& piece,
                                                 const proto::PiecePlace& target,
                                                 ec::ChecksumSpec checksum,
                                                 const std::stop_token& stop);
  virtual ~PieceSink() = default;

  /// The next bytes, of any length.
  Result<void> Write(ByteView bytes);

  /// After the last byte. Lets another DataNode's sync overlap those of other sinks.
  virtual void BeginFinalize() {}
  /// After BeginFinalize. The piece is durable on return.
  virtual Result<void> Finalize() = 0;

 protected:
  PieceSink(ec::ChecksumSpec checksum, std::uint64_t length)
      : checksum_(checksum), awaited_bytes_(length) {}

  ec::ChecksumSpec checksum() const { return checksum_; }

 private:
  /// Only the piece's last bytes end inside a chunk.
  virtual Result<void> WriteChunks(ByteView bytes) = 0;

  const ec::ChecksumSpec checksum_;
  std::uint64_t awaited_bytes_;
  std::vector<std::uint8_t> partial_chunk_;
};

}  // namespace weft::datanode
