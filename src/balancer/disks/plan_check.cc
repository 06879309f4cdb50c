#include "balancer/disks/plan_check.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/format_version.h"
#include "common/text.h"

namespace weft::balancer {
namespace {

// Some file systems' sizes drift with what they compress or share.
constexpr double kCapacityDrift = 0.1;

Result<DiskPlan> Unwrap(const SubmittedPlan& submitted) {
  RETURN_IF_ERROR(CheckVersion("the plan", submitted.version, kDiskPlanVersion));
  if (submitted.version == 0) return Fail(Code::kInvalidArgument, "no plan has version 0");
  if (!absl::EqualsIgnoreCase(submitted.id, PlanIdOf(submitted.json))) {
    return Fail(Code::kInvalidArgument, "the plan's id is not the SHA-1 hash of its text");
  }
  Result<DiskPlan> plan = ParsePlan(submitted.json);
  if (!plan) return plan.error().While("the plan is malformed");
  return plan;
}

Result<const DataDisk*> InService(const DataDisk& planned, const DiskNode& node) {
  const auto found = std::ranges::find(node.disks, planned.id, &DataDisk::id);
  if (found != node.disks.end()) return &*found;
  return Fail(Code::kInvalidArgument, "the plan's disk {} ({}) is not in service here",
              Printable(planned.path), Printable(planned.id));
}

Result<void> RequireFitPair(const DataDisk& source, const DataDisk& destination) {
  if (source.id == destination.id) {
    return Fail(Code::kInvalidArgument, "the plan moves data from {} to itself", source.path);
  }
  if (source.storage_type != destination.storage_type) {
    return Fail(Code::kInvalidArgument, "{} is of type {}, and {} of type {}", source.path,
                source.storage_type, destination.path, destination.storage_type);
  }
  if (source.transient()) {
    return Fail(Code::kInvalidArgument, "{} is a RAM_DISK, which is not balanced", source.path);
  }
  return {};
}

/// A replica that returned at once could be struck by a deletion that was sent before it left.
Result<void> RequireNoCircle(std::vector<PairWork> pairs) {
  while (!pairs.empty()) {
    const auto first = std::ranges::find_if(pairs, [&](const PairWork& pair) {
      return std::ranges::count(pairs, pair.source_id, &PairWork::destination_id) == 0;
    });
    if (first == pairs.end()) {
      return Fail(Code::kInvalidArgument, "the plan moves data in a circle, back to where it was");
    }
    pairs.erase(first);
  }
  return {};
}

Result<std::vector<PairWork>> PairsOf(const DiskPlan& plan, const DiskNode& node) {
  std::vector<PairWork> pairs;
  for (const PlanStep& step : plan.steps) {
    ASSIGN_OR_RETURN(const DataDisk* source, InService(step.source, node));
    ASSIGN_OR_RETURN(const DataDisk* destination, InService(step.destination, node));
    RETURN_IF_ERROR(RequireFitPair(*source, *destination));
    auto pair = std::ranges::find_if(pairs, [&](const PairWork& each) {
      return each.source_id == source->id && each.destination_id == destination->id;
    });
    if (pair == pairs.end()) {
      pair = pairs.insert(pair, {.source_id = source->id,
                                 .destination_id = destination->id,
                                 .source_path = source->path,
                                 .destination_path = destination->path});
    }
    pair->planned_bytes = std::min<std::uint64_t>(pair->planned_bytes + step.bytes, INT64_MAX);
    pair->limits = step.limits;
  }
  RETURN_IF_ERROR(RequireNoCircle(pairs));
  return pairs;
}

/// `gains` has what each disk has yet to take, less what it has yet to give.
Result<void> RequireSameDisks(const PlanStep& step, const DiskNode& node,
                              const std::map<std::string, double>& gains) {
  // How far the pair is from how the plan leaves it. Growth that both have shared cancels out.
  double distance = 0;
  double planned_distance = 0;
  for (const auto& [planned, sign] : {std::pair(&step.source, -1.0), {&step.destination, 1.0}}) {
    ASSIGN_OR_RETURN(const DataDisk* disk, InService(*planned, node));
    const double gain = gains.at(disk->id);
    if (gain > static_cast<double>(disk->remaining_bytes)) {
      return Fail(Code::kInvalidArgument, "{} has room for {} bytes, not for {:.0f}", disk->path,
                  disk->remaining_bytes, gain);
    }
    const auto capacity = static_cast<double>(planned->capacity_bytes);
    if (capacity > 0 && std::abs(static_cast<double>(disk->capacity_bytes) - capacity) >
                            capacity * kCapacityDrift) {
      return Fail(Code::kInvalidArgument, "the capacity of {} was {} bytes, and is now {}",
                  disk->path, planned->capacity_bytes, disk->capacity_bytes);
    }
    distance +=
        sign * (static_cast<double>(planned->used_bytes) - static_cast<double>(disk->used_bytes));
    planned_distance += sign * gain;
  }
  // A plan that was written by hand may name no more than the disks' ids.
  const bool describes_disks =
      step.source.capacity_bytes > 0 && step.destination.capacity_bytes > 0;
  if (!describes_disks || 2 * distance >= planned_distance) return {};
  return Fail(Code::kInvalidArgument, "{} and {} no longer hold what they did",
              Printable(step.source.path), Printable(step.destination.path));
}

Result<void> RequireFresh(const DiskPlan& plan, const PlanStatus& work,
                          const PlanSetting& setting) {
  const std::chrono::milliseconds age(setting.now_unix_ms - plan.made_unix_ms);
  if (age > setting.max_age) {
    using std::chrono::seconds;
    return Fail(Code::kInvalidArgument,
                "it was made {} s ago, and dfs.disk.balancer.plan.valid.interval is {} s",
                std::chrono::ceil<seconds>(age).count(),
                std::chrono::floor<seconds>(setting.max_age).count());
  }
  if (setting.latest.plan_id == work.plan_id && setting.latest.state == PlanState::kDone) {
    return Fail(Code::kInvalidArgument, "it has been carried out already");
  }
  std::map<std::string, double> gains;
  for (const PairWork& pair : work.pairs) {
    gains[pair.source_id] -= static_cast<double>(pair.left_bytes());
    gains[pair.destination_id] += static_cast<double>(pair.left_bytes());
  }
  for (const PlanStep& step : plan.steps) {
    RETURN_IF_ERROR(RequireSameDisks(step, setting.node, gains));
  }
  return {};
}

void CarryOver(const std::vector<PairWork>& earlier, std::vector<PairWork>& pairs) {
  for (std::size_t i = 0; i < std::min(earlier.size(), pairs.size()); ++i) {
    pairs[i].moved_bytes = earlier[i].moved_bytes;
    pairs[i].moved_replicas = earlier[i].moved_replicas;
  }
}

}  // namespace

Result<PlanStatus> AdmitPlan(const SubmittedPlan& submitted, const PlanSetting& setting) {
  ASSIGN_OR_RETURN(const DiskPlan plan, Unwrap(submitted));
  if (plan.node_uuid != setting.node.uuid) {
    return Fail(Code::kInvalidArgument, "the plan is for DataNode {}, and this is {}",
                Printable(plan.node_uuid), setting.node.uuid);
  }
  PlanStatus work{.state = PlanState::kRunning,
                  .plan_id = PlanIdOf(submitted.json),
                  .plan_file = submitted.file};
  ASSIGN_OR_RETURN(work.pairs, PairsOf(plan, setting.node));
  if (setting.latest.plan_id == work.plan_id && setting.latest.state == PlanState::kCancelled) {
    CarryOver(setting.latest.pairs, work.pairs);
  }
  const Result<void> fresh = submitted.forced ? Result<void>() : RequireFresh(plan, work, setting);
  if (fresh) return work;
  return Fail(Code::kInvalidArgument,
              "the plan is stale: {}. Make a new one, or force this one with -skipDateCheck",
              fresh.error().message());
}

}  // namespace weft::balancer
