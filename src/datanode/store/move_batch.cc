#include "datanode/store/move_batch.h"

#include <fcntl.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "datanode/store/verify.h"

namespace weft::datanode {
namespace {

// Enough to share syncs well. All of a batch's blocks are locked for two syncs.
constexpr std::size_t kMaxBatchReplicas = 256;
constexpr std::uint64_t kMaxBatchBytes = 16 * kMiB;
// Each keeps two files open.
constexpr std::size_t kMaxBatchOwnFiles = 16;

// Long runs keep a spinning disk from seeking between the moves that share it.
constexpr std::uint64_t kMoveWindowBytes = 8 * kMiB;
// Slower than a spinning disk that does not seek.
constexpr std::chrono::milliseconds kSlowWindow(100);
constexpr std::chrono::milliseconds kArrivalPollPeriod(5);

/// The kernel's own read-ahead takes half the CPU of a fetch on request, but goes in short runs. So
/// whole windows are requested only once the copy has proved slow.
class ReadAhead {
 public:
  explicit ReadAhead(const ReplicaReader& reader) : file_(reader.file()) {
    ::posix_fadvise(file_.descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
  }

  /// The window before `offset` has been copied.
  void Reach(std::uint64_t offset) {
    const auto now = std::chrono::steady_clock::now();
    slow_ = slow_ || now - std::exchange(reached_, now) > kSlowWindow;
    if (!slow_) return;
    for (const std::uint64_t window : {offset, offset + kMoveWindowBytes}) {
      ::posix_fadvise(file_.descriptor, static_cast<off_t>(file_.offset + window), kMoveWindowBytes,
                      POSIX_FADV_WILLNEED);
    }
  }

 private:
  const ReplicaReader::FileRange file_;
  std::chrono::steady_clock::time_point reached_ = std::chrono::steady_clock::now();
  bool slow_ = false;
};

}  // namespace

MoveBatch::MoveBatch(DiskSet& disks, std::shared_ptr<Volume> from, std::shared_ptr<Volume> to)
    : disks_(disks), from_(std::move(from)), to_(std::move(to)), target_(*to_->parts_) {}

MoveBatch::~MoveBatch() {
  arrivals_.clear();  // The reclaimer passes over what is still claimed.
  target_.has_garbage = true;
  ReleaseRoom();
}

void MoveBatch::ReleaseRoom() { target_.space.ResizeUnfinished(std::exchange(held_bytes_, 0), 0); }

Result<std::vector<BlockKey>> MoveBatch::Blocks(const BlockKey& after, std::size_t limit) {
  return from_->Blocks(after, limit);
}

Result<std::optional<MoveBatch::Original>> MoveBatch::Open(const BlockKey& block) {
  // Outside the lock, which a reader would wait for.
  ASSIGN_OR_RETURN(const auto twin, to_->Find(block));
  if (twin) return std::nullopt;
  const auto held = disks_.commons().locks.Lock(block, from_->health());
  ASSIGN_OR_RETURN(const auto found, from_->Find(block));
  if (!found || !found->row.finalized) return std::nullopt;
  ASSIGN_OR_RETURN(auto reader, from_->Read(*found));
  if (found->row.packed) from_->parts_->packs.NoteDeparture(found->row.packed->pack);
  return Original{block, found->row, std::move(reader)};
}

Result<void> MoveBatch::RequireDisks() const {
  RETURN_IF_ERROR(from_->health()->RequireService());
  RETURN_IF_ERROR(to_->health()->RequireService());
  if (!to_->draining()) return {};
  return Fail(Code::kNotFound, "disk {} is being removed", to_->health()->directory());
}

Result<void> MoveBatch::Copy(const Original& original, const Pacer& pace) {
  const Content& content = original.row.content;
  Arrival arrival{.block = original.block,
                  .row = {.stamp = original.row.stamp, .finalized = true, .content = content}};
  const Pacer admit = [&](std::size_t bytes) -> Result<void> {
    RETURN_IF_ERROR(pace(bytes));
    RETURN_IF_ERROR(RequireDisks());
    RETURN_IF_ERROR(target_.space.Claim(bytes));
    target_.space.ResizeUnfinished(0, bytes);
    held_bytes_ += bytes;
    return {};
  };
  RETURN_IF_ERROR(Slot::Fits(content.checksum, content.length)
                      ? CopyToPack(original, admit, arrival)
                      : CopyToFiles(original, admit, arrival));
  bytes_ += content.stored_bytes();
  if (arrival.own_files) ++with_own_files_;
  arrivals_.push_back(std::move(arrival));
  return {};
}

Result<void> MoveBatch::CopyToPack(const Original& original, const Pacer& pace, Arrival& arrival) {
  const ReplicaLabel label{arrival.block, arrival.row.stamp, arrival.row.content};
  const auto add = [&](std::uint64_t /*offset*/, ByteView data, ByteView sums) -> Result<void> {
    INVARIANT(data.size() == label.content.length, "small blk_{} came in parts", label.block.id);
    RETURN_IF_ERROR(pace(data.size() + sums.size()));
    ASSIGN_OR_RETURN(Packs::Pending record, target_.packs.Add(label, data, sums));
    arrival.row.packed = arrival.record.emplace(std::move(record)).place();
    return {};
  };
  RETURN_IF_ERROR(ReadVerified(*original.reader, label.content, add));
  return label.content.length == 0 ? add(0, {}, {}) : Result<void>();
}

Result<void> MoveBatch::CopyToFiles(const Original& original, const Pacer& pace, Arrival& arrival) {
  const Content& content = arrival.row.content;
  ReadAhead read_ahead(*original.reader);
  ASSIGN_OR_RETURN(auto fresh, target_.loose.Create(arrival.block, content.checksum));
  arrival.row.edition = fresh.claim.key().edition;
  const Regions& files = arrival.own_files.emplace(std::move(fresh)).files;
  std::uint64_t window = 0;
  const auto write = [&](std::uint64_t offset, ByteView data, ByteView sums) -> Result<void> {
    RETURN_IF_ERROR(pace(data.size() + sums.size()));
    RETURN_IF_ERROR(files.data.Write(offset, data));
    RETURN_IF_ERROR(files.sums.Write(content.checksum.SumsBytes(offset), sums));
    const std::uint64_t end = offset + data.size();
    if (end - window < kMoveWindowBytes && end < content.length) return {};
    files.data.file->StartWriteback(window, end - window);
    window = end;
    read_ahead.Reach(end);
    return {};
  };
  return ReadVerified(*original.reader, content, write);
}

bool MoveBatch::full() const {
  return arrivals_.size() >= kMaxBatchReplicas || bytes_ >= kMaxBatchBytes ||
         with_own_files_ >= kMaxBatchOwnFiles;
}

Result<void> MoveBatch::SyncCopies() {
  std::set<std::uint64_t> synced_packs;
  std::set<std::filesystem::path> synced_folders;
  for (const Arrival& arrival : arrivals_) {
    if (const auto& own = arrival.own_files) {
      const std::filesystem::path path = target_.files.PathsOf(own->claim.key()).front();
      const bool with_names = synced_folders.insert(path.parent_path()).second;
      RETURN_IF_ERROR(target_.files.Sync(own->claim.key(), own->files, with_names));
    } else if (arrival.record && synced_packs.insert(arrival.record->place().pack).second) {
      RETURN_IF_ERROR(arrival.record->Sync());
    }
  }
  return {};
}

Result<bool> MoveBatch::IsStillWanted(const Arrival& arrival) {
  ASSIGN_OR_RETURN(const auto now, from_->Find(arrival.block));
  return now && now->row.finalized && now->row.stamp == arrival.row.stamp &&
         now->row.content == arrival.row.content;
}

Result<MoveBatch::Tally> MoveBatch::FinishWhen(const std::function<bool()>& may_arrive,
                                               const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (arrivals_.empty() || may_arrive()) return Finish();
    RETURN_IF_ERROR(RequireDisks());
    std::this_thread::sleep_for(kArrivalPollPeriod);
  }
  return Fail(Code::kRetryLater, "the move was stopped");
}

Result<MoveBatch::Tally> MoveBatch::Finish() {
  if (arrivals_.empty()) return Tally();
  RETURN_IF_ERROR(SyncCopies());
  RETURN_IF_ERROR(RequireDisks());
  std::set<BlockKey> blocks;
  for (const Arrival& arrival : arrivals_) blocks.insert(arrival.block);
  auto held = disks_.commons().locks.LockAll(std::move(blocks), from_->health());
  std::vector<ReplicaIndex::Change> unchanged;
  for (const Arrival& arrival : arrivals_) {
    ASSIGN_OR_RETURN(const bool wanted, IsStillWanted(arrival));
    if (wanted) unchanged.push_back({arrival.block, arrival.row});
  }
  RETURN_IF_ERROR(held.Use(to_->health()));
  std::vector<ReplicaIndex::Change> rows;
  for (ReplicaIndex::Change& change : unchanged) {
    ASSIGN_OR_RETURN(const auto twin, to_->Find(change.block));
    if (!twin) rows.push_back(std::move(change));
  }
  if (rows.empty()) return Tally();
  Result<Tally> moved = Switch(rows, held);
  if (!moved) disks_.LookForTwins();
  return moved;
}

Result<MoveBatch::Tally> MoveBatch::Switch(const std::vector<ReplicaIndex::Change>& rows,
                                           BlockLocks::Held& held) {
  RETURN_IF_ERROR(target_.index->Commit(rows, ReplicaIndex::Durability::kSynced));
  ReleaseRoom();
  Tally tally;
  std::map<BlockKey, GenerationStamp> originals;
  for (const auto& [block, row] : rows) {
    RETURN_IF_ERROR(to_->Announce(block.pool, row->Info(block.id)));
    originals.emplace(block, row->stamp);
    ++tally.replicas;
    tally.bytes += row->content.stored_bytes();
  }
  RETURN_IF_ERROR(RequireDisks());
  RETURN_IF_ERROR(held.Use(from_->health()));
  RETURN_IF_ERROR(from_->Delete(originals, Volume::Successor::kOnAnotherDisk));
  return tally;
}

}  // namespace weft::datanode
