#include "journal/voter_host.h"

#include <tuple>
#include <utility>

#include "common/log.h"
#include "journal/disk_storage.h"
#include "journal/random.h"
#include "journal/segment_files.h"
#include "quorum/voter.h"

namespace weft::journal {
namespace {

constexpr std::chrono::minutes kScrubPause(1);

bool IsDiskFailure(const Error& error) {
  return error.code() == Code::kIo || error.code() == Code::kNoSpace ||
         error.code() == Code::kPermissionDenied;
}

}  // namespace

struct VoterHost::Copy {
  Copy(Disk& disk, const Clock& clock, const std::string& directory)
      : storage(disk, directory), voter(storage, clock, RandomNumber()) {}

  DiskStorage storage;
  quorum::Voter voter;
};

VoterHost::VoterHost(Disk& disk, const Clock& clock, std::string directory)
    : disk_(disk),
      clock_(clock),
      directory_(std::move(directory)),
      copy_(std::make_shared<Copy>(disk_, clock_, directory_)) {}

VoterHost::~VoterHost() = default;

std::shared_ptr<VoterHost::Copy> VoterHost::copy() const {
  const std::scoped_lock lock(mutex_);
  return copy_;
}

bool VoterHost::ShouldHold(const quorum::Request& request) const {
  return copy()->voter.ShouldHold(request);
}

Result<quorum::Response> VoterHost::Handle(const quorum::Request& request) {
  if (quorum::LaneOf(request) == quorum::Lane::kLease) return copy()->voter.Handle(request);
  // Callers that give up on a hung disk come again, and each would keep a thread.
  if (++waiting_ > kMaxWaitingRequests) {
    --waiting_;
    return Fail(Code::kIo, "{} requests are waiting for the disk of {}", kMaxWaitingRequests,
                directory_);
  }
  const std::scoped_lock turn(turn_);
  --waiting_;
  busy_since_ = clock_.Now();
  Result<quorum::Response> response = copy_->voter.Handle(request);
  NoteOutcome(request, response);
  NoteIdle();
  return response;
}

void VoterHost::NoteOutcome(const quorum::Request& request,
                            const Result<quorum::Response>& response) {
  if (!response && !IsDiskFailure(response.error())) return;
  const auto& entries = request.append().batch().entries();
  if (!entries.empty()) writes_.Record(clock_.Now() - busy_since_.load(), response.ok());
  const std::scoped_lock lock(mutex_);
  if (!response) {
    status_.fault = response.error().message();
    return;
  }
  if (response->has_done()) status_.fault.clear();
  if (entries.empty()) return;
  status_.entries_written += entries.size();
  for (const quorum::Entry& entry : entries) status_.bytes_written += entry.payload().size();
  status_.last_write_unix_ms = clock_.UnixMillis();
}

void VoterHost::NoteIdle() {
  busy_since_ = Instant::max();
  const DiskStorage& storage = copy_->storage;
  const std::scoped_lock lock(mutex_);
  damaged_ = copy_->voter.damaged();
  status_.loaded = storage.log() != nullptr;
  if (!status_.loaded) return;
  status_.cluster_id = storage.record().cluster_id();
  status_.promised_epoch = Epoch(storage.record().promised_epoch());
  status_.writer_epoch = storage.outline().last().epoch;
  status_.first = storage.outline().base().txid.Next();
  status_.last = storage.outline().last().txid;
}

VoterStatus VoterHost::status() const {
  std::unique_lock lock(mutex_);
  VoterStatus status = status_;
  const bool damaged = damaged_;
  lock.unlock();
  status.committed = copy()->voter.committed();
  status.writes = writes_.Read();
  if (busy_since_.load() <= clock_.Now() - kDiskStallLimit) {
    status.fault = fmt::format("the disk of {} is not answering", directory_);
  } else if (damaged) {
    status.fault = fmt::format("{} is damaged, and waits to be replaced", directory_);
  } else if (!status.loaded && status.fault.empty()) {
    status.fault = fmt::format("{} holds no copy that could be loaded", directory_);
  }
  return status;
}

void VoterHost::Inspect() {
  std::unique_lock turn(turn_);
  busy_since_ = clock_.Now();
  if (copy_->storage.HasVanished()) {
    LogError("files of journal {} have been removed while it was in use", directory_);
    // To the protocol this is a restart.
    auto fresh = std::make_shared<Copy>(disk_, clock_, directory_);
    const std::scoped_lock lock(mutex_);
    copy_.swap(fresh);
  }
  if (copy_->storage.log() != nullptr && clock_.Now() >= next_scrub_) Scrub(turn);
  NoteIdle();
}

void VoterHost::Scrub(std::unique_lock<std::mutex>& turn) {
  const SegmentLog& log = *copy_->storage.log();
  const std::optional<std::uint64_t> segment = log.SegmentAfter(scrubbed_);
  scrubbed_ = segment.value_or(0);
  if (!unread_below_) unread_below_ = log.newest();
  if (!segment || *segment >= *unread_below_) {
    unread_below_ = 0;
    next_scrub_ = clock_.Now() + kScrubPause;
  }
  if (!segment) return;

  // Appends then wait only for a read from memory.
  turn.unlock();
  std::ignore = ReadWholeFile(disk_, NumberedPath(directory_, kSegmentPrefix, *segment));
  turn.lock();
  if (copy_->storage.log() == nullptr) return;
  const Result<void> checked = copy_->storage.log()->Check(*segment);
  if (checked) return;
  LogError("{}", checked.error().message());
  const Code code = checked.error().code();
  if (code == Code::kChecksum || code == Code::kNotFound) copy_->voter.NoteRot();
}

}  // namespace weft::journal
