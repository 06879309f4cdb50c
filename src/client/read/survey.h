#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <vector>

#include "client/block_reader.h"

// Reads every copy of a block, to learn which are right.
namespace weft::client {

struct SurveyOptions {
  /// How much of each location is in memory at a time.
  std::size_t lane_bytes = 256 * kKiB;
  /// Makes the reads fail.
  std::stop_token stop{};
  /// Told of the bytes of each round, to pace the survey or to end it. May be empty.
  std::function<Result<void>(std::size_t bytes)> on_progress{};
};

struct Survey {
  /// The CRC32C of each location's content, or why it could not be read: kChecksum if a chunk is
  /// corrupt.
  std::vector<Result<std::uint32_t>> crcs;
  /// By index, the CRC32C of the parity that the first location of each data block encodes to.
  /// Empty unless all of those were read.
  std::map<int, std::uint32_t> parity;
};

/// Reads the locations side by side. Nothing is decoded, and none stands in for another.
Result<Survey> SurveyGroup(TransferContext& context, const hadoop::LocatedBlock& group,
                           const EcPolicy& policy, const SurveyOptions& options = {});

Result<Survey> SurveyReplicas(TransferContext& context, const hadoop::LocatedBlock& block,
                              const SurveyOptions& options = {});

}  // namespace weft::client
