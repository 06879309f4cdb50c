#include "datanode/worker/disk_scan.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "common/format_version.h"
#include "common/log.h"
#include "common/text.h"
#include "daemon/scan_period.h"
#include "datanode/worker/throttle.h"

namespace weft::datanode {
namespace {

using std::chrono::milliseconds;

constexpr std::uint64_t kLeastDefaultScanRate = kMiB;
// A disk fills during a pass, and small replicas count for more than they hold.
constexpr double kScanRateMargin = 1.5;
// What a replica's seeks count as.
constexpr std::uint64_t kScanBytesPerReplica = 16 * kKiB;
constexpr std::size_t kReplicasPerScanStep = 256;
constexpr std::chrono::minutes kCursorSavePeriod{1};
constexpr std::chrono::seconds kPauseAfterFailedListing{10};

// How far the latest pass has come. docs/formats/datanode-disk.md has its text.
struct ScanCursor {
  static constexpr std::uint64_t kVersion = 1;

  static Result<void> CheckVersionOf(const std::string& path, std::string_view text) {
    const auto version = ParseInteger<std::uint64_t>(text.substr(0, text.find(' ')));
    return CheckVersion(path, version.value_or(kVersion), kVersion);
  }

  static std::optional<ScanCursor> Parse(std::string_view text) {
    const std::vector<std::string> words =
        absl::StrSplit(std::string(text), absl::ByAnyChar(" \n"), absl::SkipEmpty());
    if (words.size() != 3 || words[0] != std::to_string(kVersion)) return std::nullopt;
    const auto began = ParseInteger<std::int64_t>(words[1]);
    const auto after = ParseInteger<std::int64_t>(words[2]);
    if (!began || *began < 0) return std::nullopt;
    ScanCursor cursor{.began = milliseconds(*began), .done = words[2] == "done"};
    if (after) cursor.after = BlockId(*after);
    return cursor;
  }

  std::string Text() const {
    std::string place = after ? std::to_string(after->value()) : "start";
    if (done) place = "done";
    return fmt::format("{} {} {}\n", kVersion, began.count(), place);
  }

  milliseconds began{};  // Since 1970.
  std::optional<BlockId> after{};
  bool done = false;
};

class DiskScan {
 public:
  DiskScan(const ScanContext& context, const std::string& pool, const std::string& disk_id,
           const std::stop_token& stop)
      : context_(context), pool_(pool), disk_id_(disk_id), stop_(stop), throttle_(context.clock) {}

  void Run() {
    std::optional<DiskUsage> usage = Usage();
    if (!usage) return;
    path_ = fmt::format("{}/scanner-{}.cursor", usage->directory, pool_);
    const Result<std::string> text = ReadWholeFile(context_.disk, path_);
    if (const auto known = ScanCursor::CheckVersionOf(path_, text ? *text : ""); !known) {
      LogWarning("Scanning begins anew at each start: {}", known.error().message());
      may_save_ = false;
    }
    cursor_ = ScanCursor::Parse(text ? *text : "").value_or(ScanCursor{.began = Today()});
    for (; usage && !stop_.stop_requested(); usage = Usage()) {
      const milliseconds since = Today() - cursor_.began;
      if (!cursor_.done) {
        Step(*usage);
      } else if (since >= context_.settings.period || since < milliseconds(0)) {
        cursor_ = {.began = Today()};
      } else {
        Rest(std::min<Duration>(context_.settings.period - since, kCursorSavePeriod));
        SaveIfDue();
      }
    }
    if (usage) Save();
  }

 private:
  milliseconds Today() const { return milliseconds(context_.clock.UnixMillis()); }

  std::optional<DiskUsage> Usage() const {
    const std::vector<DiskUsage> disks = context_.store.Usage();
    const auto found = std::ranges::find(disks, disk_id_, &DiskUsage::disk_id);
    if (found == disks.end()) return std::nullopt;
    return *found;
  }

  std::uint64_t RateFor(const DiskUsage& usage) const {
    const ScanSettings& settings = context_.settings;
    if (settings.bytes_per_second) return *settings.bytes_per_second;
    const auto bytes =
        static_cast<double>(usage.used_bytes + (usage.replica_count * kScanBytesPerReplica));
    const double needed = bytes / std::chrono::duration<double>(settings.period).count();
    return std::max(kLeastDefaultScanRate, static_cast<std::uint64_t>(kScanRateMargin * needed));
  }

  void Step(const DiskUsage& usage) {
    throttle_.SetLimit(RateFor(usage));
    const Result<std::vector<ReplicaInfo>> replicas =
        context_.store.List(disk_id_, pool_, cursor_.after, kReplicasPerScanStep);
    if (!replicas) return Rest(kPauseAfterFailedListing);
    const ReplicaChecker::Pacer pace = [this](std::size_t bytes) {
      return throttle_.Pass(bytes, stop_);
    };
    for (const ReplicaInfo& replica : *replicas) {
      if (!pace(kScanBytesPerReplica)) return;
      // The checker announces damage. One that it cannot judge now waits for the next pass.
      const bool judged = context_.checker.Check({pool_, replica.id, replica.stamp}, pace).ok();
      if (!judged && stop_.stop_requested()) return;
      cursor_.after = replica.id;
      unsaved_ = true;
      SaveIfDue();
    }
    cursor_.done = replicas->size() < kReplicasPerScanStep;
    if (cursor_.done && cursor_.after) unsaved_ = true;
  }

  void Rest(Duration length) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop_, length, [] { return false; });
  }

  void SaveIfDue() {
    if (context_.clock.Now() - saved_at_ >= kCursorSavePeriod) Save();
  }

  void Save() {
    if (!std::exchange(unsaved_, false) || !may_save_) return;
    saved_at_ = context_.clock.Now();
    if (const Result<void> saved = ReplaceFile(context_.disk, path_, cursor_.Text()); !saved) {
      LogWarning("The scanner's place was not saved: {}", saved.error().message());
    }
  }

  const ScanContext& context_;
  const std::string& pool_;
  const std::string& disk_id_;
  const std::stop_token& stop_;
  Throttle throttle_;
  std::string path_;
  ScanCursor cursor_;
  bool unsaved_ = false;
  bool may_save_ = true;
  Instant saved_at_ = context_.clock.Now();
};

}  // namespace

// As in Hadoop, a rate of zero or less turns scanning off.
Result<ScanSettings> ScanSettings::From(const Config& config) {
  ASSIGN_OR_RETURN(const auto period, ScanPeriod(config));
  if (!period || IsNegative(config, kRateKey)) return ScanSettings{.enabled = false};
  ScanSettings settings{.period = *period};
  if (config.Find(kRateKey)) {
    ASSIGN_OR_RETURN(settings.bytes_per_second, config.GetBytes(kRateKey, 0));
    settings.enabled = settings.bytes_per_second != 0U;
  }
  return settings;
}

void ScanDisk(const ScanContext& context, const std::string& pool, const std::string& disk_id,
              const std::stop_token& stop) {
  DiskScan(context, pool, disk_id, stop).Run();
}

}  // namespace weft::datanode
