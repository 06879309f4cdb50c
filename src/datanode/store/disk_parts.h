#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "datanode/store/ballast.h"
#include "datanode/store/block_files.h"
#include "datanode/store/index.h"
#include "datanode/store/loose_files.h"
#include "datanode/store/monitored_disk.h"
#include "datanode/store/packs.h"
#include "datanode/store/slots.h"
#include "datanode/store/space.h"
#include "datanode/store/tail_logs.h"

namespace weft::datanode {

/// The stores on one disk, which the replicas being written and the reclaimer share.
struct DiskParts {
  static constexpr std::uint64_t kMaxPackBytes = 64 * kMiB;
  /// Compacting a pack must fit in the headroom, with the index's needs.
  static constexpr std::uint64_t kPacksPerHeadroom = 4;

  static constexpr std::array kFolders = {"/blocks", "/packs", "/slots", "/tails"};

  DiskParts(std::shared_ptr<MonitoredDisk> monitored, std::unique_ptr<ReplicaIndex> opened_index,
            const DiskSpace& size, std::uint64_t reserved_bytes)
      : disk(std::move(monitored)),
        ballast(*disk, disk->directory()),
        index(std::move(opened_index)),
        space(*disk, disk->directory(), *index, reserved_bytes),
        files(*disk, disk->directory() + "/blocks"),
        loose(files, *index),
        slots(*disk, disk->directory() + "/slots"),
        tail_logs(*disk, disk->directory() + "/tails"),
        packs(*disk, disk->directory() + "/packs", *index,
              std::min(kMaxPackBytes, SpaceBudget::HeadroomBytes(size) / kPacksPerHeadroom)) {}

  DiskHealth& health() const { return *disk->health(); }

  /// Calls the reclaimer for whatever a failed step has left.
  template <typename T>
  Result<T> SweepIfFailed(Result<T> outcome) {
    if (!outcome) has_garbage = true;
    return outcome;
  }

  Result<void> CommitRow(const BlockKey& block, const ReplicaRow& row,
                         ReplicaIndex::Durability durability = ReplicaIndex::Durability::kSynced) {
    return SweepIfFailed(index->Commit({{block, row}}, durability));
  }

  const std::shared_ptr<MonitoredDisk> disk;
  const Ballast ballast;
  const std::unique_ptr<ReplicaIndex> index;
  SpaceBudget space;
  BlockFiles files;
  LooseFiles loose;
  Slots slots;
  TailLogs tail_logs;
  Packs packs;
  /// Set after anything that may leave loose files or dead records, to call the reclaimer.
  std::atomic<bool> has_garbage = true;
};

}  // namespace weft::datanode
