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
  return copy_->voter.Handle(request);
}

void VoterHost::Inspect() {
  std::unique_lock turn(turn_);
  if (copy_->storage.HasVanished()) {
    LogError("files of journal {} have been removed while it was in use", directory_);
    // To the protocol this is a restart.
    auto fresh = std::make_shared<Copy>(disk_, clock_, directory_);
    const std::scoped_lock lock(mutex_);
    copy_.swap(fresh);
  }
  if (copy_->storage.log() != nullptr && clock_.Now() >= next_scrub_) Scrub(turn);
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
