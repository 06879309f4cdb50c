#include "datanode/transfer/block_digest.h"

#include <algorithm>
#include <string>

#include "wire/data_transfer.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kDigestStepBytes = kMiB;

// Leaves room in a response for its other fields.
constexpr std::size_t kMaxStripeCrcs = (wire::kMaxTransferMessageBytes - kKiB) / ec::kCrcBytes;

// Calls `take(sums, data_bytes)` for consecutive pieces of the range.
template <typename Take>
Result<void> ForEachSums(const DigestedBlock& block, std::uint64_t offset, std::uint64_t end,
                         Take take) {
  const std::uint64_t step = RoundUp(kDigestStepBytes, block.spec.chunk_bytes);
  std::string sums;
  for (; offset < end; offset += step) {
    const std::size_t data_bytes = std::min(step, end - offset);
    sums.resize(block.spec.SumsBytes(data_bytes));
    RETURN_IF_ERROR(block.sums(offset, data_bytes, AsMutableBytes(sums)));
    take(AsBytes(sums), data_bytes);
  }
  return {};
}

Result<std::string> Md5OfSums(const DigestedBlock& block, std::uint64_t length) {
  ec::Md5 md5;
  if (block.spec.type != ChecksumType::kNull) {
    RETURN_IF_ERROR(
        ForEachSums(block, 0, length, [&](ByteView sums, std::size_t) { md5.Add(sums); }));
  }
  return md5.Finish();
}

Result<std::string> StripeCrcs(const DigestedBlock& block, std::uint64_t length,
                               std::uint64_t stripe_bytes) {
  if (block.spec.type == ChecksumType::kNull) {
    return Fail(Code::kInvalidArgument, "a block written without checksums has no COMPOSITE_CRC");
  }
  if (stripe_bytes == 0 || stripe_bytes >= length) {
    stripe_bytes = length;
  } else if (stripe_bytes % block.spec.chunk_bytes != 0) {
    return Fail(Code::kInvalidArgument, "a stripe length of {} is no multiple of the {}-byte chunk",
                stripe_bytes, block.spec.chunk_bytes);
  } else if (CeilDiv(length, stripe_bytes) > kMaxStripeCrcs) {
    return Fail(Code::kInvalidArgument, "a stripe length of {} gives over {} CRCs", stripe_bytes,
                kMaxStripeCrcs);
  }
  const ec::CrcComposer blank(block.spec);
  std::string crcs;
  for (std::uint64_t offset = 0; offset < length; offset += stripe_bytes) {
    ec::CrcComposer stripe = blank;
    RETURN_IF_ERROR(
        ForEachSums(block, offset, std::min(length, offset + stripe_bytes),
                    [&](ByteView sums, std::size_t bytes) { stripe.AddChunks(sums, bytes); }));
    AppendBigEndian(stripe.crc(), crcs);
  }
  return crcs;
}

}  // namespace

Result<hadoop::OpBlockChecksumResponse> DigestBlock(const DigestedBlock& block,
                                                    std::uint64_t prefix_bytes,
                                                    const hadoop::BlockChecksumOptions& options) {
  hadoop::OpBlockChecksumResponse response;
  ASSIGN_OR_RETURN(*response.mutable_block_checksum(),
                   options.block_checksum_type() == hadoop::COMPOSITE_CRC
                       ? StripeCrcs(block, prefix_bytes, options.stripe_length())
                       : Md5OfSums(block, prefix_bytes));
  response.set_bytes_per_crc(block.spec.chunk_bytes);
  response.set_crc_per_block(block.spec.SumsBytes(block.length) / ec::kCrcBytes);
  response.set_crc_type(static_cast<hadoop::ChecksumType>(block.spec.type));
  *response.mutable_block_checksum_options() = options;
  return response;
}

}  // namespace weft::datanode
