#include "datanode/store/twins.h"

#include <algorithm>
#include <tuple>

#include "common/log.h"
#include "common/pace.h"
#include "datanode/store/verify.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kBlocksPerLook = 1024;

/// Runs `use` on a reader of the replica. False also if the replica is no longer as it was found.
template <typename Use>
Result<bool> WithReader(const Volume::Found& found, BlockLocks& locks, const Use& use) {
  std::unique_ptr<ReplicaReader> reader;
  {
    const auto held = locks.Lock(found.block, found.volume->health());
    ASSIGN_OR_RETURN(const auto now, found.volume->Find(found.block));
    if (!now || now->row.content != found.row.content) return false;
    ASSIGN_OR_RETURN(reader, found.volume->Read(*now));
  }
  return use(*reader);
}

Result<bool> IsIntact(const Volume::Found& found, BlockLocks& locks) {
  Result<bool> intact = WithReader(found, locks, [&](const ReplicaReader& reader) -> Result<bool> {
    RETURN_IF_ERROR(RequireIntact(reader, found.row.content));
    return true;
  });
  if (intact) return intact;
  // On a full disk, a deletion removes the files before the row.
  const Code code = intact.error().code();
  return code == Code::kChecksum || code == Code::kNotFound ? false : intact;
}

/// Whether `best`, if it is intact, has all that anyone could want of `other`.
Result<bool> Covers(const Volume::Found& best, const Volume::Found& other, BlockLocks& locks) {
  if (best.row.stamp > other.row.stamp) return true;
  return WithReader(best, locks, [&](const ReplicaReader& reader) -> Result<bool> {
    ASSIGN_OR_RETURN(const Content prefix,
                     PrefixOf(reader, best.row.content, other.row.content.length));
    return prefix.crc32c == other.row.content.crc32c;
  });
}

Result<void> DeleteTwin(const Volume::Found& doomed, const Volume::Found& kept, BlockLocks& locks) {
  auto held = locks.Lock(doomed.block);
  for (const Volume::Found* const was : {&kept, &doomed}) {
    RETURN_IF_ERROR(held.Use(was->volume->health()));
    ASSIGN_OR_RETURN(const auto now, was->volume->Find(was->block));
    if (!now || now->open != was->open || now->row.stamp != was->row.stamp ||
        now->row.content != was->row.content || (now->open && now->open->status().has_writer)) {
      return {};
    }
  }
  if (kept.volume->draining()) return {};
  return doomed.volume->Delete({{doomed.block, doomed.row.stamp}},
                               Volume::Successor::kOnAnotherDisk);
}

Result<void> ResolveTwins(const BlockKey& block, Volume& one, Volume& another, BlockLocks& locks) {
  ASSIGN_OR_RETURN(auto best, one.Find(block));
  ASSIGN_OR_RETURN(auto other, another.Find(block));
  if (!best || !other) return {};
  if (Outranks(*other, *best)) std::swap(best, other);
  if (!best->row.finalized) return {};
  ASSIGN_OR_RETURN(const bool best_is_intact, IsIntact(*best, locks));
  if (best_is_intact) {
    ASSIGN_OR_RETURN(const bool covered, Covers(*best, *other, locks));
    return covered ? DeleteTwin(*other, *best, locks) : Result<void>();
  }
  if (Outranks(*best, *other) || best->row.content.crc32c != other->row.content.crc32c) return {};
  ASSIGN_OR_RETURN(const bool other_is_intact, IsIntact(*other, locks));
  return other_is_intact ? DeleteTwin(*best, *other, locks) : Result<void>();
}

/// The next blocks of all disks, sorted, each with its disk.
struct BlockSlice {
  std::vector<std::pair<BlockKey, std::weak_ptr<Volume>>> blocks;
  /// Where the next slice begins, if there is one.
  std::optional<BlockKey> through;
};

BlockSlice SliceAfter(const BlockKey& after, const std::vector<std::weak_ptr<Volume>>& volumes) {
  BlockSlice slice;
  for (const auto& disk : volumes) {
    const auto volume = disk.lock();
    if (!volume) continue;
    const auto blocks = volume->Blocks(after, kBlocksPerLook);
    if (!blocks) continue;
    if (blocks->size() == kBlocksPerLook) {
      slice.through = std::min(blocks->back(), slice.through.value_or(blocks->back()));
    }
    for (const BlockKey& block : *blocks) slice.blocks.emplace_back(block, disk);
  }
  if (slice.through) {
    std::erase_if(slice.blocks, [&](const auto& entry) { return entry.first > *slice.through; });
  }
  std::ranges::stable_sort(slice.blocks, {},
                           [](const auto& entry) -> const BlockKey& { return entry.first; });
  return slice;
}

void RemoveTwinsIn(const BlockSlice& slice, BlockLocks& locks, const std::stop_token& stop) {
  const auto& blocks = slice.blocks;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const BlockKey& block = blocks[i].first;
    for (std::size_t j = i + 1; j < blocks.size() && blocks[j].first == block; ++j) {
      const auto one = blocks[i].second.lock();
      const auto another = blocks[j].second.lock();
      if (!one || !another || stop.stop_requested()) continue;
      if (const auto resolved = ResolveTwins(block, *one, *another, locks); !resolved) {
        LogWarning("blk_{} stays on two disks: {}", block.id, resolved.error().message());
      }
    }
  }
}

}  // namespace

bool Outranks(const Volume::Found& one, const Volume::Found& other) {
  const auto rank = [](const ReplicaRow& row) {
    return std::tuple(row.stamp, row.content.length, row.finalized);
  };
  return rank(one.row) > rank(other.row);
}

void RemoveTwins(const std::vector<std::weak_ptr<Volume>>& volumes, BlockLocks& locks,
                 const std::stop_token& stop) {
  Pace pace;
  // No pool is unnamed, so every block follows this one.
  for (std::optional after = BlockKey(); after && !stop.stop_requested(); pace.Rest()) {
    const BlockSlice slice = SliceAfter(*after, volumes);
    RemoveTwinsIn(slice, locks, stop);
    after = slice.through;
  }
}

}  // namespace weft::datanode
