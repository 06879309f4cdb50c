#pragma once

#include <cstdint>

#include "quorum/outline.h"
#include "quorum/protocol.h"

namespace weft::quorum {

/// A voter's State, checked.
struct View {
  static Result<View> From(const Result<Response>& response);

  std::uint64_t voter_id = 0;
  std::uint64_t load_id = 0;
  Epoch promised;
  std::uint64_t promised_writer_id = 0;
  Membership membership;
  Outline outline;
  Position cut;
  Position committed;
  Duration leased{};
  bool rotten = false;
};

}  // namespace weft::quorum
