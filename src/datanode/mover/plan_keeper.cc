#include "datanode/mover/plan_keeper.h"

#include <algorithm>
#include <vector>

#include "common/log.h"
#include "datanode/store/disk_status.h"

namespace weft::datanode {
namespace {

std::string PlanRecordPath(const DiskStatus& disk) {
  return disk.usage.directory + "/disk-balancer-plan";
}

std::vector<DiskStatus> WorkingDisksOf(const ReplicaStore& store) {
  std::vector<DiskStatus> disks = store.Statuses();
  std::erase_if(disks,
                [](const DiskStatus& disk) { return disk.state != DiskStatus::State::kWorking; });
  return disks;
}

}  // namespace

Result<balancer::PlanStatus> PlanKeeper::Load() {
  balancer::PlanRecord newest;
  for (const DiskStatus& disk : WorkingDisksOf(store_)) {
    const std::string path = PlanRecordPath(disk);
    const Result<std::string> text = ReadWholeFile(disk_, path);
    Result<balancer::PlanRecord> record = text ? balancer::ParseRecord(*text) : text.error();
    if (record) {
      if (record->serial > newest.serial) newest = *std::move(record);
    } else if (record.error().code() == Code::kUnsupported) {
      return record.error().While(path);
    } else if (record.error().code() != Code::kNotFound) {
      LogWarning("Ignoring {}: {}", path, record.error().message());
    }
  }
  serial_ = newest.serial;
  return newest.status;
}

Result<void> PlanKeeper::Save(const balancer::PlanStatus& status) {
  // The time outranks a record on a disk that was away when this process began.
  serial_ = std::max(serial_ + 1, static_cast<std::uint64_t>(clock_.UnixMillis()));
  const std::string text = balancer::RecordJson({.serial = serial_, .status = status});
  // A destination has room.
  std::vector<DiskStatus> disks = WorkingDisksOf(store_);
  std::ranges::stable_partition(disks, [&](const DiskStatus& disk) {
    return !status.pairs.empty() && status.pairs.front().destination_id == disk.usage.disk_id;
  });
  Result<void> saved = Fail(Code::kIo, "no disk is working");
  for (const DiskStatus& disk : disks) {
    saved = ReplaceFile(disk_, PlanRecordPath(disk), text);
    if (saved) return {};
  }
  return saved.error().While("storing the plan's state");
}

}  // namespace weft::datanode
