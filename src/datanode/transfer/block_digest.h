#pragma once

#include <cstdint>
#include <functional>

#include "common/bytes.h"
#include "common/result.h"
#include "ec/checksum.h"
#include "hadoop/data_transfer.pb.h"

namespace weft::datanode {

/// Fills `sums` with the CRCs of `data_bytes` from `offset`, a chunk boundary.
using SumsSource =
    std::function<Result<void>(std::uint64_t offset, std::size_t data_bytes, MutableBytes sums)>;

struct DigestedBlock {
  ec::ChecksumSpec spec;
  std::uint64_t length = 0;
  SumsSource sums;
};

/// The checksum of a block's first `prefix_bytes`, as Apache HDFS computes it: the MD5 of the
/// chunks' CRCs, or one CRC for each `stripe_length`. Asks for about a megabyte's sums at a time.
Result<hadoop::OpBlockChecksumResponse> DigestBlock(const DigestedBlock& block,
                                                    std::uint64_t prefix_bytes,
                                                    const hadoop::BlockChecksumOptions& options);

}  // namespace weft::datanode
