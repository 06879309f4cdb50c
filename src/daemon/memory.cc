#include "daemon/memory.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "common/bytes.h"
#include "common/text.h"

namespace weft {
namespace {

constexpr std::uint64_t kLeastNameNodeBytes = 128 * kMiB;
constexpr std::uint64_t kLeastOtherDaemonBytes = 64 * kMiB;
// For the parts of a daemon that run in another program, such as a test.
constexpr std::uint64_t kUnsetBudgetBytes = 256 * kMiB;

// Files in /proc and /sys state no size, so they are read as streams. None if it is missing.
std::vector<std::string> LinesOf(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> WordsOf(const std::string& line) {
  return absl::StrSplit(line, ' ', absl::SkipEmpty());
}

bool ListsMemory(const std::string& list) {
  const std::vector<std::string> items = absl::StrSplit(list, ',');
  return std::ranges::count(items, "memory") > 0;
}

// This process's place in the unified hierarchy, or in version 1's memory hierarchy.
std::optional<std::string> OwnCgroup(const std::string& root, bool unified) {
  for (const std::string& line : LinesOf(root + "/proc/self/cgroup")) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 && (unified ? fields[1].empty() : ListsMemory(fields[1]))) {
      return fields[2];
    }
  }
  return std::nullopt;
}

// The files that hold limits on this process, under one line of /proc/self/mountinfo.
std::vector<std::string> LimitFiles(const std::string& root, const std::string& mount) {
  const std::pair<std::string, std::string> halves = absl::StrSplit(mount, " - ");
  const std::vector<std::string> place = WordsOf(halves.first);
  const std::vector<std::string> kind = WordsOf(halves.second);
  if (place.size() < 5 || kind.size() < 3) return {};
  const bool unified = kind[0] == "cgroup2";
  if (!unified && !(kind[0] == "cgroup" && ListsMemory(kind[2]))) return {};
  const std::optional<std::string> own = OwnCgroup(root, unified);
  if (!own) return {};

  const std::string name = unified ? "memory.max" : "memory.limit_in_bytes";
  std::filesystem::path directory = root + place[4];
  std::vector<std::string> files = {directory / name};
  // A container may have only its own part of the hierarchy mounted.
  for (const auto& step : std::filesystem::path(*own).lexically_relative(place[3])) {
    if (step == "..") break;
    directory /= step;
    files.push_back(directory / name);
  }
  return files;
}

MemoryBudget ShareOf(const HostMemory& host) {
  // A cgroup is usually the daemon's alone, but it is charged for the page cache too.
  if (host.usable_bytes() < host.physical_bytes) {
    return {.bytes = host.usable_bytes() / 2, .source = "half of the cgroup's limit"};
  }
  return {.bytes = host.physical_bytes / 4, .source = "a quarter of the host's memory"};
}

}  // namespace

Result<HostMemory> HostMemory::Read(const std::string& root) {
  HostMemory host;
  for (const std::string& line : LinesOf(root + "/proc/meminfo")) {
    const std::vector<std::string> words = WordsOf(line);
    if (words.size() < 2 || words[0] != "MemTotal:") continue;
    host.physical_bytes = ParseInteger<std::uint64_t>(words[1]).value_or(0) * kKiB;
  }
  if (host.physical_bytes == 0) return Fail(Code::kIo, "/proc/meminfo gives no MemTotal");
  for (const std::string& mount : LinesOf(root + "/proc/self/mountinfo")) {
    for (const std::string& file : LimitFiles(root, mount)) {
      const std::vector<std::string> lines = LinesOf(file);
      const auto limit = lines.empty() ? std::nullopt : ParseInteger<std::uint64_t>(lines.front());
      if (limit) host.cgroup_bytes = std::min(*limit, host.cgroup_bytes.value_or(*limit));
    }
  }
  return host;
}

Result<MemoryBudget> ChooseMemoryBudget(std::string_view role, std::optional<MemoryBudget> asked,
                                        const Config& config, const HostMemory& host) {
  const std::uint64_t least = role == "namenode" ? kLeastNameNodeBytes : kLeastOtherDaemonBytes;
  if (!asked && !config.GetString(kMemoryBudgetKey, "").empty()) {
    ASSIGN_OR_RETURN(const std::uint64_t bytes, config.GetBytes(kMemoryBudgetKey, 0));
    asked = {.bytes = bytes, .source = std::string(kMemoryBudgetKey)};
  }
  if (!asked) {
    MemoryBudget share = ShareOf(host);
    if (share.bytes >= least) return share;
    return MemoryBudget{.bytes = least, .source = "the least that it needs"};
  }
  if (asked->bytes >= least) return *std::move(asked);
  return Fail(Code::kInvalidArgument, "{} allows {} MiB, but a {} needs at least {} MiB",
              asked->source, asked->bytes / kMiB, role, least / kMiB);
}

Result<NameNodeMemory> NameNodeMemory::From(const Config& config) {
  // Left for the program, its threads, calls in flight, the journal, compactions, and what the
  // allocator has not yet returned: this and a quarter of the budget.
  constexpr std::uint64_t kFixedHeadroomBytes = 64 * kMiB;
  ASSIGN_OR_RETURN(const auto budget, config.GetBytes(kMemoryBudgetKey, kUnsetBudgetBytes));
  const std::uint64_t shared = budget - (budget / 4) - std::min(kFixedHeadroomBytes, budget / 2);
  return NameNodeMemory{.store_bytes = shared - (shared / 4),
                        .replicas_bytes = shared / 4,
                        .arriving_bytes = budget / 8};
}

Result<std::size_t> IndexMemoryBytes(const Config& config, std::size_t disks) {
  // Most of a DataNode's memory is for its transfers. An index gains little from more than this.
  constexpr std::uint64_t kMostBytes = 32 * kMiB;
  constexpr std::uint64_t kLeastBytes = 2 * kMiB;
  ASSIGN_OR_RETURN(const auto budget, config.GetBytes(kMemoryBudgetKey, kUnsetBudgetBytes));
  return std::clamp<std::uint64_t>(budget / 8 / disks, kLeastBytes, kMostBytes);
}

Result<TransferMemory> TransferMemory::From(const Config& config) {
  // Calls, reports, and what the allocator has not yet returned.
  constexpr std::uint64_t kFixedBytes = 24 * kMiB;
  // A thread's stack, a request, and the checksums or the few bytes that a read copies.
  constexpr std::uint64_t kTransferBytes = 64 * kKiB;
  ASSIGN_OR_RETURN(const auto budget, config.GetBytes(kMemoryBudgetKey, kUnsetBudgetBytes));
  const std::uint64_t rest = budget - (budget / 8) - std::min(kFixedBytes, budget / 2);
  return TransferMemory{.transfers = rest / 3 / kTransferBytes, .buffer_bytes = rest - (rest / 3)};
}

}  // namespace weft
