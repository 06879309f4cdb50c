#include "journal/voter_host.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/host.h"
#include "common/log.h"
#include "journal/envelope.h"
#include "journal/segment_log.h"
#include "quorum/voter.h"

namespace weft::journal {
namespace {

constexpr std::string_view kVoterMagic = "WEFTJVOT";
constexpr std::size_t kMaxClusterIdBytes = 1024;

std::string RecordPath(const std::string& directory) { return directory + "/voter"; }

Result<void> SaveRecord(Disk& disk, const std::string& directory,
                        const quorum::VoterRecord& record) {
  return ReplaceFile(disk, RecordPath(directory), Enclose(kVoterMagic, record));
}

}  // namespace

class VoterHost::Storage final : public quorum::VoterStorage {
 public:
  Storage(Disk& disk, std::string directory) : disk_(disk), directory_(std::move(directory)) {}

  Result<void> Load() {
    const std::string path = RecordPath(directory_);
    ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(disk_, path));
    RETURN_IF_ERROR(Disclose(kVoterMagic, bytes, path, record_));
    ASSIGN_OR_RETURN(log_, SegmentLog::Open(disk_, directory_,
                                            [this](const Tail& tail) { return NoteCut(tail); }));
    LogInfo("journal {} ends at txid {}, and has promised epoch {}", directory_,
            outline().last().txid, record_.promised_epoch());
    return {};
  }

  const quorum::VoterRecord& record() const override { return record_; }

  Result<void> Save(const quorum::VoterRecord& record) override {
    RETURN_IF_ERROR(SaveRecord(disk_, directory_, record));
    record_ = record;
    return {};
  }

  const quorum::Outline& outline() const override { return log_->outline(); }
  Result<void> Write(const quorum::Batch& batch) override { return log_->Write(batch); }
  Result<quorum::Batch> Read(TxId first, TxId last) const override {
    return log_->Read(first, last);
  }

  // A failure only leaves more on the disk, and each Append tries again.
  void Purge(TxId through) override {
    const Result<void> purged = log_->Purge(through);
    if (!purged && !purge_is_failing_) {
      LogWarning("cannot purge the journal: {}", purged.error().message());
    }
    purge_is_failing_ = !purged;
  }

  // After a failure the next heartbeat tries again, and the next write reports the cause.
  void Seal() { std::ignore = log_->Seal(); }

 private:
  Result<void> NoteCut(const Tail& tail) {
    LogError(
        "journal {} ends in an unreadable batch, which is cut off. If a crash tore it, it was "
        "never acknowledged. If the disk damaged it, its edits are lost unless another copy of the "
        "journal holds them",
        directory_);
    const quorum::Position farthest = {Epoch(record_.promised_epoch()),
                                       TxId(quorum::kCounterLimit)};
    quorum::VoterRecord record = record_;
    *record.mutable_cut() =
        std::max(tail.reached.value_or(farthest), quorum::Position::From(record_.cut())).ToProto();
    return Save(record);
  }

  Disk& disk_;
  const std::string directory_;
  quorum::VoterRecord record_;
  std::unique_ptr<SegmentLog> log_;
  bool purge_is_failing_ = false;
};

VoterHost::VoterHost(Disk& disk, std::string directory)
    : disk_(disk), directory_(std::move(directory)) {}

VoterHost::~VoterHost() = default;

Result<quorum::Response> VoterHost::Handle(const quorum::Request& request) {
  const std::scoped_lock guard(mutex_);
  quorum::Response response;
  if (request.has_inspect()) {
    ASSIGN_OR_RETURN(const bool holds_data, HoldsData());
    response.mutable_inspection()->set_holds_data(holds_data);
    return response;
  }
  if (request.has_format()) {
    RETURN_IF_ERROR(Format(request.cluster_id()));
    response.mutable_done();
    return response;
  }
  if (storage_ == nullptr) RETURN_IF_ERROR(Load());
  ASSIGN_OR_RETURN(response, quorum::Vote(*storage_, request));
  // An Append without entries is the heartbeat of an idle writer.
  if (response.has_done() && request.append().batch().entries().empty()) storage_->Seal();
  return response;
}

Result<bool> VoterHost::HoldsData() const {
  ASSIGN_OR_RETURN(const bool has_directory, disk_.Exists(directory_));
  if (!has_directory) return false;
  ASSIGN_OR_RETURN(const bool has_record, disk_.Exists(RecordPath(directory_)));
  if (has_record) return true;
  return SegmentLog::Exists(disk_, directory_);
}

Result<void> VoterHost::Lock() {
  if (lock_ != nullptr) return {};
  ASSIGN_OR_RETURN(lock_, LockDirectory(disk_, directory_));
  return {};
}

Result<void> VoterHost::Format(const std::string& cluster_id) {
  if (cluster_id.empty() || cluster_id.size() > kMaxClusterIdBytes) {
    return Fail(Code::kInvalidArgument, "a cluster id takes 1 to {} bytes, not {}",
                kMaxClusterIdBytes, cluster_id.size());
  }
  // The directory may have been removed since it was locked.
  RETURN_IF_ERROR(disk_.CreateDirectories(directory_));
  RETURN_IF_ERROR(Lock());
  storage_.reset();
  damage_.reset();
  // The record goes first and returns last, so that half a format never votes.
  RETURN_IF_ERROR(disk_.Remove(RecordPath(directory_)));
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  RETURN_IF_ERROR(SegmentLog::Format(disk_, directory_));
  quorum::VoterRecord record;
  record.set_cluster_id(cluster_id);
  record.set_voter_id(RandomUuid());
  RETURN_IF_ERROR(SaveRecord(disk_, directory_, record));
  LogInfo("formatted journal {} for cluster {}", directory_, cluster_id);
  return {};
}

Result<void> VoterHost::Load() {
  if (damage_) return *damage_;
  ASSIGN_OR_RETURN(const bool formatted, disk_.Exists(RecordPath(directory_)));
  if (!formatted) return Fail(Code::kNotFound, "journal {} is not formatted", directory_);
  RETURN_IF_ERROR(Lock());
  auto storage = std::make_unique<Storage>(disk_, directory_);
  const Result<void> loaded = storage->Load();
  if (loaded) {
    storage_ = std::move(storage);
  } else if (loaded.error().code() == Code::kChecksum) {
    LogError("{}", loaded.error().message());
    damage_ = loaded.error();
  }
  return loaded;
}

}  // namespace weft::journal
