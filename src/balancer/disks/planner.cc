#include "balancer/disks/planner.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace weft::balancer {
namespace {

using DiskPointers = std::vector<DataDisk*>;

/// Replicas move only between disks of one type.
std::map<std::string, DiskPointers> WorkingDisksByType(std::vector<DataDisk>& disks) {
  std::map<std::string, DiskPointers> by_type;
  for (DataDisk& disk : disks) {
    if (!disk.failed && disk.capacity_bytes > 0) by_type[disk.storage_type].push_back(&disk);
  }
  return by_type;
}

double IdealShareOf(const DiskPointers& disks) {
  double used = 0;
  double capacity = 0;
  for (const DataDisk* disk : disks) {
    used += static_cast<double>(disk->used_bytes);
    capacity += static_cast<double>(disk->capacity_bytes);
  }
  return used / capacity;
}

double ToFourDecimals(double share) { return std::trunc(share * 10'000) / 10'000; }

/// Each step brings one of its disks to the ideal share, or fills it, so there are few.
void LevelDisks(const DiskPointers& disks, double threshold, std::vector<PlanStep>& steps) {
  const double ideal = IdealShareOf(disks);
  const auto ideal_bytes = [&](const DataDisk& disk) {
    return static_cast<std::uint64_t>(ideal * static_cast<double>(disk.capacity_bytes));
  };
  const auto surplus = [&](const DataDisk& disk) {
    return disk.used_bytes - std::min(disk.used_bytes, ideal_bytes(disk));
  };
  const auto room = [&](const DataDisk& disk) {
    const std::uint64_t lacking = ideal_bytes(disk) - std::min(ideal_bytes(disk), disk.used_bytes);
    return std::min(lacking, disk.remaining_bytes);
  };
  while (steps.size() < kMaxPlanSteps) {
    DataDisk& fullest = **std::ranges::max_element(disks, {}, [&](const DataDisk* disk) {
      return std::pair(surplus(*disk) > 0, disk->used_share());
    });
    DataDisk& emptiest = **std::ranges::min_element(disks, {}, [&](const DataDisk* disk) {
      return std::pair(room(*disk) == 0, disk->used_share());
    });
    const std::uint64_t bytes = std::min(surplus(fullest), room(emptiest));
    const double furthest = std::max(fullest.used_share() - ideal, ideal - emptiest.used_share());
    if (bytes == 0 || furthest <= threshold) return;
    fullest.used_bytes -= bytes;
    emptiest.used_bytes += bytes;
    emptiest.remaining_bytes -= bytes;
    steps.push_back(
        {.source = fullest, .destination = emptiest, .bytes = bytes, .ideal_share = ideal});
  }
}

}  // namespace

void MeasureDensities(std::vector<DataDisk>& disks) {
  for (const auto& [type, alike] : WorkingDisksByType(disks)) {
    const double ideal = ToFourDecimals(IdealShareOf(alike));
    for (DataDisk* disk : alike) disk->density = ideal - ToFourDecimals(disk->used_share());
  }
}

double NodeDensity(const std::vector<DataDisk>& disks) {
  double sum = 0;
  for (const DataDisk& disk : disks) sum += std::abs(disk.density);
  return sum;
}

std::vector<PlanStep> PlanSteps(std::vector<DataDisk> disks, double threshold_percent) {
  std::vector<PlanStep> steps;
  for (const auto& [type, alike] : WorkingDisksByType(disks)) {
    if (!alike.front()->transient()) LevelDisks(alike, threshold_percent / 100, steps);
  }
  MeasureDensities(disks);
  for (PlanStep& step : steps) {
    for (DataDisk* end : {&step.source, &step.destination}) {
      *end = *std::ranges::find(disks, end->id, &DataDisk::id);
    }
  }
  return steps;
}

}  // namespace weft::balancer
