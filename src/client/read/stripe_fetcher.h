#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "client/read/block_source.h"
#include "ec/codec.h"
#include "ec/policy.h"

namespace weft::client {

/// A range of one internal block, and the memory for it.
struct Lane {
  std::uint64_t offset = 0;
  MutableBytes bytes;

  std::uint64_t end() const { return offset + bytes.size(); }
  bool empty() const { return bytes.empty(); }
  bool Covers(std::uint64_t from, std::uint64_t to) const { return offset <= from && to <= end(); }
  MutableBytes Part(std::uint64_t from, std::uint64_t to) const {
    return bytes.subspan(from - offset, to - from);
  }
};

/// By index in the group; an empty lane is not wanted.
using Lanes = std::array<Lane, ec::kMaxWidth>;

/// Gets ranges of a group's internal blocks: from their holders where those are well, otherwise by
/// decoding. It may need memory for the span of the ranges in every block, so keep them close.
class StripeFetcher {
 public:
  /// `sources` are in index order, one for each internal block.
  StripeFetcher(TransferContext& context, EcPolicy policy, std::vector<BlockSource> sources,
                CorruptionHandler on_corruption);

  /// `horizon` is the offset in the group's data up to which more calls are expected.
  Result<void> Fill(const Lanes& lanes, std::uint64_t horizon);

  /// How far into block `index` more calls are expected, if it is wanted or only serves decoding.
  using Horizon = std::function<std::uint64_t(int index, bool wanted)>;
  Result<void> Fill(const Lanes& lanes, const Horizon& horizon);

  /// Asks for the whole of each data block that is well, without waiting for it.
  void RequestData();

  /// Whether some data would be decoded now.
  bool degraded() const;

  const std::vector<BlockSource>& sources() const { return sources_; }

 private:
  /// What can be done for the lanes that are lost or slow, as things stand.
  struct Repair {
    std::uint64_t begin = UINT64_MAX;
    std::uint64_t end = 0;
    std::vector<int> sources;
    std::vector<int> targets;
  };

  Repair PlanRepair() const;
  bool Holds(int index, const Repair& repair) const;
  bool FetchMissing(const Repair& repair, const Horizon& horizon);
  Lane Scratch(int index, const Repair& repair);
  Result<void> Decode(const Repair& repair);
  Error Shortage() const;

  TransferContext& context_;
  const EcPolicy policy_;
  std::vector<BlockSource> sources_;
  const CorruptionHandler on_corruption_;

  // During a Fill:
  Lanes wanted_;  // Still to be filled.
  Lanes held_;    // Verified, and padded with zeros past the block's end.
  std::array<AlignedBuffer, ec::kMaxWidth> scratch_;

  std::optional<ec::Coder> decoder_;
  Repair decoder_made_for_;
};

}  // namespace weft::client
