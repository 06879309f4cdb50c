#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "quorum/protocol.h"

namespace weft::quorum {

struct FormatOptions {
  /// The first membership, spelled as Participants will dial it.
  std::vector<std::string> addresses;
  std::string journal_id;
  std::string cluster_id;
  /// The first entry follows `base`, in an epoch above both `base.epoch` and `spent`.
  Position base;
  Epoch spent;
  /// Random.
  std::uint64_t seed = 0;
};

/// The requests that start an empty journal, one for each address. None may reach a voter once the
/// journal is in use.
Result<std::vector<Request>> FormatRequests(const FormatOptions& options);

}  // namespace weft::quorum
