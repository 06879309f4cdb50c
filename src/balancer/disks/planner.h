#pragma once

#include <vector>

#include "balancer/disks/plan.h"

namespace weft::balancer {

/// Sets each disk's density, to Hadoop's four decimals.
void MeasureDensities(std::vector<DataDisk>& disks);
/// How uneven measured disks are: the sum of their densities' sizes.
double NodeDensity(const std::vector<DataDisk>& disks);

/// Steps that bring each disk's used share within `threshold_percent` points of that of all disks
/// of its type, as far as there is room. No disk both gives and takes, so they can run at once.
std::vector<PlanStep> PlanSteps(std::vector<DataDisk> disks, double threshold_percent);

}  // namespace weft::balancer
