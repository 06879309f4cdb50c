#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "common/clock.h"
#include "common/disk.h"
#include "datanode/worker/replica_checker.h"
#include "weft/config.h"

namespace weft::datanode {

struct ScanSettings {
  static constexpr std::string_view kPeriodKey = "dfs.datanode.scan.period.hours";
  static constexpr std::string_view kRateKey = "dfs.block.scanner.volume.bytes.per.second";
  static constexpr std::array kKeys = {kPeriodKey, kRateKey};

  static Result<ScanSettings> From(const Config& config);

  bool enabled = true;
  /// From the start of one pass over a disk to the start of the next.
  std::chrono::milliseconds period{};
  /// For each disk. Without it, a pass goes fast enough to end within the period.
  std::optional<std::uint64_t> bytes_per_second{};
};

struct ScanContext {
  ReplicaStore& store;
  ReplicaChecker& checker;
  Disk& disk;
  const Clock& clock;
  ScanSettings settings;
};

/// Checks a pool's replicas on one disk, pass after pass, until it is stopped or the disk leaves.
/// It keeps its place in a file on that disk.
void ScanDisk(const ScanContext& context, const std::string& pool, const std::string& disk_id,
              const std::stop_token& stop);

}  // namespace weft::datanode
