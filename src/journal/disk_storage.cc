#include "journal/disk_storage.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/log.h"
#include "journal/envelope.h"
#include "journal/segment_files.h"

namespace weft::journal {
namespace {

constexpr std::string_view kVoterMagic = "WEFTJVOT";

bool IsSeated(const quorum::VoterRecord& record) {
  return std::ranges::any_of(record.membership().seats(), [&](const auto& seat) {
    return seat.voter_id() == record.voter_id();
  });
}

}  // namespace

DiskStorage::DiskStorage(Disk& disk, std::string directory, std::uint64_t segment_bytes)
    : disk_(disk), directory_(std::move(directory)), segment_bytes_(segment_bytes) {}

Result<bool> DiskStorage::HoldsData() const {
  ASSIGN_OR_RETURN(const bool has_directory, disk_.Exists(directory_));
  if (!has_directory) return false;
  ASSIGN_OR_RETURN(const bool has_record, disk_.Exists(RecordPath()));
  if (has_record) return true;
  ASSIGN_OR_RETURN(const auto segments, ListNumbered(disk_, directory_, kSegmentPrefix));
  return !segments.empty();
}

bool DiskStorage::HasVanished() const {
  const auto is_gone = [&](const std::string& path) {
    const Result<bool> exists = disk_.Exists(path);
    return exists && !*exists;
  };
  return log_ != nullptr && (is_gone(RecordPath()) ||
                             is_gone(NumberedPath(directory_, kSegmentPrefix, log_->newest())));
}

Result<void> DiskStorage::Lock() {
  if (lock_ != nullptr) return {};
  ASSIGN_OR_RETURN(lock_, LockDirectory(disk_, directory_));
  return {};
}

Result<void> DiskStorage::Load() {
  log_.reset();
  record_.Clear();
  logged_damage_ = false;
  ASSIGN_OR_RETURN(const bool formatted, disk_.Exists(RecordPath()));
  if (!formatted) return Fail(Code::kNotFound, "journal {} is not formatted", directory_);
  Result<void> loaded = LoadFiles();
  if (loaded) {
    LogInfo("journal {} ends at txid {}, and has promised epoch {}", directory_,
            outline().last().txid, record_.promised_epoch());
  } else if (loaded.error().code() == Code::kChecksum) {
    LogError("{}", loaded.error().message());
  }
  return loaded;
}

Result<void> DiskStorage::LoadFiles() {
  RETURN_IF_ERROR(Lock());
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file, disk_.Open(RecordPath(), OpenMode::kRead));
  ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
  ASSIGN_OR_RETURN(const std::string bytes, ReadOrDamaged(*file, 0, size));
  RETURN_IF_ERROR(Disclose(kVoterMagic, bytes, RecordPath(), record_));
  const auto on_cut = [this](const Tail& tail) { return NoteCut(tail); };
  ASSIGN_OR_RETURN(log_, SegmentLog::Open(disk_, directory_, on_cut, segment_bytes_));
  return {};
}

Result<void> DiskStorage::NoteCut(const Tail& tail) {
  LogError(
      "journal {} ends in an unreadable batch, which is cut off. If a crash tore it, it was "
      "never acknowledged. If the disk damaged it, its edits are lost unless another copy of the "
      "journal holds them",
      directory_);
  const Position farthest = {Epoch(record_.promised_epoch()), TxId(quorum::kCounterLimit)};
  quorum::VoterRecord record = record_;
  *record.mutable_cut() =
      quorum::ToProto(std::max(tail.reached.value_or(farthest), quorum::FromProto(record_.cut())));
  return Store(record);
}

Result<void> DiskStorage::Reset(const quorum::VoterRecord& record, Remains remains) {
  // The directory may have been removed since it was locked.
  RETURN_IF_ERROR(disk_.CreateDirectories(directory_));
  RETURN_IF_ERROR(Lock());
  log_.reset();
  if (remains == Remains::kSetAside) RETURN_IF_ERROR(SetAside());
  // The record goes first and returns last, so that half a copy never votes.
  RETURN_IF_ERROR(disk_.Remove(RecordPath()));
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  RETURN_IF_ERROR(SegmentLog::Format(disk_, directory_, quorum::FromProto(record.base())));
  RETURN_IF_ERROR(Store(record));
  LogInfo("journal {} starts empty, for cluster {}", directory_, record.cluster_id());
  return {};
}

// The record first, so that half a copy never votes.
Result<std::vector<std::string>> DiskStorage::FilesWorthKeeping() const {
  ASSIGN_OR_RETURN(const bool has_record, disk_.Exists(RecordPath()));
  ASSIGN_OR_RETURN(const auto segments, ListNumbered(disk_, directory_, kSegmentPrefix));
  std::vector<std::string> names;
  if (has_record) {
    names.emplace_back("voter");
  } else if (segments == std::vector<std::uint64_t>{1}) {
    // A Reset that failed leaves an empty segment.
    bool empty = true;
    const Result<Segment> only =
        Segment::Open(disk_, NumberedPath(directory_, kSegmentPrefix, 1),
                      [&](const quorum::Batch&, Extent) { empty = false; });
    if (only && empty && !only->tail().torn) return names;
  }
  for (const std::uint64_t number : segments) names.push_back(NumberedName(kSegmentPrefix, number));
  return names;
}

// An attempt that failed is carried on, or a failing disk would soon use up the places.
Result<std::string> DiskStorage::PlaceAside(const std::vector<std::string>& names) const {
  ASSIGN_OR_RETURN(const auto earlier, ListNumbered(disk_, directory_, kSetAsidePrefix));
  if (earlier.empty()) return NumberedPath(directory_, kSetAsidePrefix, 1);
  std::string last = NumberedPath(directory_, kSetAsidePrefix, earlier.back());
  ASSIGN_OR_RETURN(const std::vector<std::string> taken, disk_.List(last));
  if (std::ranges::find_first_of(names, taken) == names.end()) return last;
  if (earlier.size() >= kMaxSetAside) {
    return Fail(Code::kIo,
                "journal {} is damaged again, with {} copies set aside and no repair finished: "
                "check its disk, then move the {}* directories away",
                directory_, earlier.size(), kSetAsidePrefix);
  }
  return NumberedPath(directory_, kSetAsidePrefix, earlier.back() + 1);
}

Result<void> DiskStorage::SetAside() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, FilesWorthKeeping());
  if (names.empty()) return {};
  ASSIGN_OR_RETURN(const std::string aside, PlaceAside(names));
  RETURN_IF_ERROR(disk_.CreateDirectories(aside));
  for (const std::string& name : names) {
    RETURN_IF_ERROR(
        disk_.Rename(fmt::format("{}/{}", directory_, name), fmt::format("{}/{}", aside, name)));
    if (name == names.front()) RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  }
  LogWarning("journal {} is copied anew from the others; its damaged files are in {}", directory_,
             aside);
  return disk_.SyncDirectory(aside);
}

// The newest stays, for whoever wants to know what went wrong.
Result<void> DiskStorage::PruneSetAside() {
  ASSIGN_OR_RETURN(const auto numbers, ListNumbered(disk_, directory_, kSetAsidePrefix));
  for (std::size_t i = 0; i + 1 < numbers.size(); ++i) {
    const std::string path = NumberedPath(directory_, kSetAsidePrefix, numbers[i]);
    LogWarning("removing {}, now that the journal is repaired", path);
    RETURN_IF_ERROR(disk_.Remove(path));
  }
  return {};
}

Result<void> DiskStorage::Store(const quorum::VoterRecord& record) {
  RETURN_IF_ERROR(ReplaceFile(disk_, RecordPath(), Enclose(kVoterMagic, record)));
  record_ = record;
  return {};
}

Result<void> DiskStorage::Save(const quorum::VoterRecord& record) {
  // A copy gets its seat once it has caught up, and only then are older files surplus.
  const bool admitted = !IsSeated(record_) && IsSeated(record);
  if (const Result<void> stored = Store(record); !stored) {
    // The rename may have been done, and only the directory's sync have failed.
    const Result<std::string> found = ReadWholeFile(disk_, RecordPath());
    const bool unseen = found && *found == Enclose(kVoterMagic, record_);
    if (unseen || stored.error().code() == Code::kNotFound) return stored.error();
    return Error(Code::kRetryLater, stored.error().message());
  }
  if (!admitted) return {};
  LogInfo("journal {} has caught up, and votes", directory_);
  if (const Result<void> pruned = PruneSetAside(); !pruned) {
    LogWarning("{}", pruned.error().message());
  }
  return {};
}

Result<quorum::Batch> DiskStorage::Read(TxId first, TxId last) const {
  Result<quorum::Batch> batch = log_->Read(first, last);
  if (!batch && batch.error().code() == Code::kChecksum && !std::exchange(logged_damage_, true)) {
    LogError("{}", batch.error().message());
  }
  return batch;
}

// A failure only leaves more on the disk, and each Append tries again.
void DiskStorage::Purge(TxId through) {
  const Result<void> purged = log_->Purge(through);
  if (!purged && !purge_is_failing_) {
    LogWarning("cannot purge the journal: {}", purged.error().message());
  }
  purge_is_failing_ = !purged;
}

// After a failure the next heartbeat tries again, and the next write reports the cause.
void DiskStorage::Seal() { std::ignore = log_->Seal(); }

}  // namespace weft::journal
