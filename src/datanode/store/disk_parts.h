#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

#include "datanode/store/ballast.h"
#include "datanode/store/block_files.h"
#include "datanode/store/index.h"
#include "datanode/store/packs.h"
#include "datanode/store/slots.h"
#include "datanode/store/space.h"

namespace weft::datanode {

/// The stores on one disk, which the replicas being written and the reclaimer share.
struct DiskParts {
  static constexpr std::uint64_t kMaxPackBytes = 64 * kMiB;
  /// Compacting a pack must fit in the headroom, with the index's needs.
  static constexpr std::uint64_t kPacksPerHeadroom = 4;

  DiskParts(Disk& disk, const std::string& directory, std::unique_ptr<ReplicaIndex> opened_index,
            const DiskSpace& size, std::uint64_t reserved_bytes)
      : ballast(disk, directory),
        index(std::move(opened_index)),
        space(disk, directory, *index, reserved_bytes),
        files(disk, directory + "/blocks"),
        slots(disk, directory + "/slots"),
        packs(disk, directory + "/packs", *index,
              std::min(kMaxPackBytes, SpaceBudget::HeadroomBytes(size) / kPacksPerHeadroom)) {}

  const Ballast ballast;
  const std::unique_ptr<ReplicaIndex> index;
  SpaceBudget space;
  BlockFiles files;
  Slots slots;
  Packs packs;
  /// Set after anything that may leave loose files or dead records, to call the reclaimer.
  std::atomic<bool> has_garbage = true;
};

}  // namespace weft::datanode
