#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "client/read/stripe_fetcher.h"
#include "datanode/worker/derivation.h"
#include "datanode/worker/subject.h"

namespace weft::datanode {

/// One way to make some pieces.
struct Recipe {
  /// The best first.
  Places sources;
  /// These are read or, if need be, decoded. Each must come to its recorded CRC.
  std::vector<int> fetched{};
  /// These are computed from the fetched, which then number k, and decoded back. Unless the fetched
  /// are all the data, one of those here that have a recorded CRC must also come to it.
  std::vector<int> derived{};
  /// The indices whose own sources are the last resort.
  std::vector<int> spared{};
};

/// Follows a recipe through a block, a window at a time, and then says whether the outcome is
/// right. It turns to other sources as soon as one is slow or bad.
class PieceMaker {
 public:
  /// The most lanes that it keeps in memory.
  static std::size_t LanesFor(const Subject& subject);

  /// `subject` and `recipe` must outlive it.
  PieceMaker(client::TransferContext& peers, const Subject& subject, const Recipe& recipe,
             const std::stop_token& stop);

  /// How far into the pieces the windows must go.
  std::uint64_t length() const;

  /// Makes the next `count` bytes of each piece. Returns how many it read from sources. kChecksum
  /// if they are wrong already.
  Result<std::uint64_t> Advance(std::size_t count);
  /// What the last Advance made; less, or nothing, where the piece ends.
  ByteView Window(int index) const;
  /// That of the sources, once any has been read.
  ec::ChecksumSpec checksum() const;

  /// After the last window. kChecksum unless the checks of the recipe hold.
  Result<PieceCrcs> Verdict() const;

  /// Names the sources that have failed so far.
  void Blame(Culprits& culprits) const;

 private:
  std::vector<client::BlockSource> MakeSources(client::TransferContext& peers,
                                               const std::stop_token& stop) const;
  Result<void> Fetch();
  Result<void> Derive();

  const Subject& subject_;
  const Recipe& recipe_;
  std::vector<std::pair<std::string, int>> corrupt_;  // Holders' uuids, and indices.
  client::StripeFetcher fetcher_;
  std::optional<Derivation> derivation_;

  std::uint64_t offset_ = 0;  // Of the window.
  std::size_t window_bytes_ = 0;
  std::array<AlignedBuffer, ec::kMaxWidth> memory_;
  Derivation::Units units_;
  PieceCrcs crcs_;
  std::uint64_t fetched_bytes_ = 0;
};

}  // namespace weft::datanode
