#include "namenode/fsck/policy_summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "namenode/fsck/block_health.h"
#include "namenode/namespace/file_blocks.h"
#include "namenode/namespace/storage_policies.h"

namespace weft::namenode::fsck {
namespace {

bool FitsTypes(const StoragePolicy& policy, const TypeCounts& types) {
  const int pieces = std::reduce(types.begin(), types.end());
  return pieces > 0 && policy.TypesFor(pieces) == types;
}

// Such as SSD:1,DISK:2(ONE_SSD).
std::string DescribeTypeMix(const PolicySummary::Line& line) {
  using enum hadoop::StorageType;
  std::vector<std::string> parts;
  for (const auto type : {RAM_DISK, SSD, DISK, ARCHIVE, PROVIDED, NVDIMM}) {
    const int count = line.types[type];
    if (count > 0) parts.push_back(fmt::format("{}:{}", hadoop::StorageType_Name(type), count));
  }
  std::string mix = fmt::format("{}", fmt::join(parts, ","));
  if (line.satisfied) return fmt::format("{}({})", mix, line.specified->name);
  for (const StoragePolicy& policy : AllStoragePolicies()) {
    const bool shows_all =
        std::ranges::all_of(policy.types, [&](auto t) { return line.types[t] > 0; });
    if (shows_all && FitsTypes(policy, line.types)) return fmt::format("{}({})", mix, policy.name);
  }
  return mix;
}

}  // namespace

Result<void> PolicySummary::AddFile(const View& view, const Path& path) {
  const Inode& file = path.last();
  const StoragePolicy& policy =
      StoragePolicyOr(StoragePolicyIdOf(path), view.settings().storage_policies.default_id);
  const bool suits = file.row.file().ec_policy_id() == 0 || policy.suits_stripes;
  for (std::uint64_t index = 0; index < file.row.file().blocks(); ++index) {
    ASSIGN_OR_RETURN(const PlacedBlock block, BlockAt(view.rows(), file, index));
    if (block.row.state != BlockState::kComplete) continue;
    ASSIGN_OR_RETURN(const BlockHealth health, BlockHealth::Of(view.blocks(), block.row));
    TypeCounts types{};
    for (const BlockCopy& copy : health.copies) {
      if (copy.state != CopyState::kCorrupt) ++types[copy.disk_type];
    }
    ++blocks_[{types, suits ? policy.id : kHotPolicyId}];
  }
  return {};
}

std::vector<PolicySummary::Line> PolicySummary::Lines() const {
  std::vector<Line> lines;
  for (const auto& [key, blocks] : blocks_) {
    const StoragePolicy* policy = StoragePolicyById(key.second);
    lines.push_back({key.first, policy, blocks, FitsTypes(*policy, key.first)});
  }
  std::ranges::stable_sort(lines, std::greater(), &Line::blocks);
  return lines;
}

std::string PolicySummary::Text() const {
  std::uint64_t total = 0;
  for (const auto& [key, blocks] : blocks_) total += blocks;
  std::string good;
  std::string bad;
  for (const Line& line : Lines()) {
    const std::string figures =
        fmt::format("{:>10}  {:>19.4f}%\n", line.blocks,
                    100.0 * static_cast<double>(line.blocks) / static_cast<double>(total));
    if (line.satisfied) {
      good += fmt::format("{:<25} {}", DescribeTypeMix(line), figures);
    } else {
      bad += fmt::format("{:<35} {:<20} {}", DescribeTypeMix(line), line.specified->name, figures);
    }
  }
  return "\nBlocks satisfying the specified storage policy:\n"
         "Storage Policy                  # of blocks       % of blocks\n" +
         good +
         (bad.empty() ? "\nAll blocks satisfy specified storage policy.\n"
                      : "\nBlocks NOT satisfying the specified storage policy:\n"
                        "Storage Policy                  Specified Storage Policy      # of "
                        "blocks       % of blocks\n" +
                            bad);
}

}  // namespace weft::namenode::fsck
