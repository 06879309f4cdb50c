#include "datanode/store/ballast.h"

#include "common/host.h"
#include "common/log.h"
#include "datanode/store/space.h"

namespace weft::datanode {

// A failure needs no report: writers meet the same one, and the next call tries again.
void Ballast::Restore() const {
  if (const Result<bool> exists = disk_.Exists(path_); !exists || *exists) return;
  const Result<DiskSpace> space = disk_.Space(directory_);
  if (!space || space->available_bytes < SpaceBudget::HeadroomBytes(*space)) return;
  // Zeros would take no room on a file system that compresses.
  static_cast<void>(ReplaceFile(disk_, path_, RandomBytes(kBytes)));
}

void Ballast::DropIfFull() const {
  const Result<DiskSpace> space = disk_.Space(directory_);
  if (!space || space->available_bytes >= kBytes) return;
  if (const Result<void> removed = disk_.Remove(path_); !removed) {
    LogWarning("{}", removed.error().message());
  }
}

}  // namespace weft::datanode
