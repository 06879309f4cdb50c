#include <algorithm>
#include <string>

#include "datanode/transfer/block_digest.h"
#include "datanode/transfer/gate.h"
#include "datanode/transfer/operations.h"

namespace weft::datanode {
namespace {

// The stored CRCs; but where the range ends inside a chunk, that of the part which it covers.
Result<void> ReadSumsOfRange(const ReplicaReader& replica, std::uint64_t offset,
                             std::size_t data_bytes, MutableBytes sums) {
  RETURN_IF_ERROR(replica.ReadSums(offset, sums));
  const ec::ChecksumSpec spec = replica.checksum();
  const std::uint64_t end = offset + data_bytes;
  const std::uint64_t chunk_offset = RoundDown(end, spec.chunk_bytes);
  if (end == chunk_offset || end == replica.info().length) return {};

  std::string chunk(std::min<std::uint64_t>(spec.chunk_bytes, replica.info().length - chunk_offset),
                    '\0');
  const MutableBytes crc = sums.last(spec.crc_bytes());
  RETURN_IF_ERROR(replica.Read(chunk_offset, AsMutableBytes(chunk)));
  RETURN_IF_ERROR(ec::VerifyChecksums(spec, AsBytes(chunk), crc, chunk_offset));
  ec::ComputeChecksums(spec, AsBytes(chunk).first(end - chunk_offset), crc);
  return {};
}

}  // namespace

Result<hadoop::OpBlockChecksumResponse> BlockChecksum(const OperationContext& context,
                                                      const hadoop::OpBlockChecksum& request) {
  const hadoop::ExtendedBlock& block = request.header().block();
  ASSIGN_OR_RETURN(const std::unique_ptr<ReplicaReader> replica, context.store.Read(NameOf(block)));
  const std::uint64_t length = replica->info().length;
  if (block.num_bytes() > length) {
    return Fail(Code::kInvalidArgument, "{} has {} bytes here, fewer than the {} asked for",
                client::BlockName(block), length, block.num_bytes());
  }
  return DigestBlock({.spec = replica->checksum(),
                      .length = length,
                      .sums = std::bind_front(ReadSumsOfRange, std::cref(*replica))},
                     block.num_bytes(), request.block_checksum_options());
}

}  // namespace weft::datanode
