#include "datanode/store/packs.h"

#include <algorithm>
#include <condition_variable>

namespace weft::datanode {
namespace {

constexpr std::string_view kPackHeader("WEFTPACK\0\0\0\1", 12);

/// A pack is compacted once one part in this many is garbage.
constexpr std::uint64_t kBytesPerGarbageByte = 5;

constexpr std::chrono::seconds kPatienceWithDepartures(5);

Regions RecordRegions(const Region& record, std::uint64_t record_bytes, const Content& content) {
  const std::uint64_t data_start = record.start + record_bytes - content.length;
  return {.data = {record.file, data_start},
          .sums = {record.file, data_start - content.sums_bytes()}};
}

}  // namespace

/// A pack that this process started, for as long as it is current or has pending records.
class Packs::Appendable {
 public:
  Appendable(std::uint64_t id, std::shared_ptr<File> file) : id_(id), file_(std::move(file)) {}

  std::uint64_t id() const { return id_; }
  const std::shared_ptr<File>& file() const { return file_; }

  bool failed() const {
    const std::scoped_lock lock(mutex_);
    return !outcome_;
  }

  /// Waits for a sync that begins after this call does. A failure is final: the kernel reports lost
  /// writes only once.
  Result<void> Sync() {
    std::unique_lock lock(mutex_);
    const std::uint64_t needed = begun_ + 1;
    while (succeeded_ < needed) {
      RETURN_IF_ERROR(outcome_);
      if (begun_ > succeeded_) {
        sync_ended_.wait(lock);
        continue;
      }
      ++begun_;
      lock.unlock();
      Result<void> outcome = file_->Sync();
      lock.lock();
      if (outcome) ++succeeded_;
      outcome_ = std::move(outcome);
      sync_ended_.notify_all();
    }
    return {};
  }

 private:
  const std::uint64_t id_;
  const std::shared_ptr<File> file_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable sync_ended_;
  std::uint64_t begun_ = 0;
  std::uint64_t succeeded_ = 0;
  Result<void> outcome_;
};

Packs::Pending::Pending(Packs& packs, std::shared_ptr<Appendable> pack, PackPlace place)
    : packs_(packs), pack_(std::move(pack)), place_(place) {}

Packs::Pending::~Pending() {
  if (!pack_) return;
  const std::scoped_lock lock(packs_.entries_mutex_);
  *packs_.entries_[place_.pack].settled_bytes += place_.bytes;
}

Result<void> Packs::Pending::Sync() const { return pack_->Sync(); }

Region Packs::Pending::region() const { return {pack_->file(), place_.offset}; }

Packs::Packs(Disk& disk, std::string directory, ReplicaIndex& index, std::uint64_t max_pack_bytes)
    : disk_(disk),
      directory_(std::move(directory)),
      index_(index),
      max_pack_bytes_(max_pack_bytes) {
  for (const auto& [pack, live_bytes] : index_.LiveBytesByPack()) {
    entries_[pack] = {};
    next_pack_ = pack + 1;
  }
}

std::string Packs::PathOf(std::uint64_t pack) const {
  return fmt::format("{}/{}.pack", directory_, pack);
}

Result<std::shared_ptr<Packs::Appendable>> Packs::StartPack() {
  // An index put back from a backup lacks the later packs. To note one would make it garbage.
  std::uint64_t pack = 0;
  for (bool taken = true; taken;) {
    pack = next_pack_++;
    ASSIGN_OR_RETURN(taken, disk_.Exists(PathOf(pack)));
  }
  RETURN_IF_ERROR(index_.NotePack(pack));
  {
    const std::scoped_lock lock(entries_mutex_);
    entries_[pack].settled_bytes = 0;
  }
  ASSIGN_OR_RETURN(auto file, disk_.Open(PathOf(pack), OpenMode::kCreateNew));
  RETURN_IF_ERROR(file->WriteAt(0, AsBytes(kPackHeader)));
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  auto appendable = std::make_shared<Appendable>(pack, std::move(file));
  const std::scoped_lock lock(entries_mutex_);
  entries_[pack].appendable = appendable;
  return appendable;
}

Result<Packs::Pending> Packs::Reserve(std::uint64_t bytes) {
  const std::scoped_lock lock(append_mutex_);
  if (!current_ || current_end_ + bytes > max_pack_bytes_ || current_->failed()) {
    ASSIGN_OR_RETURN(current_, StartPack());
    current_end_ = kPackHeader.size();
  }
  const PackPlace place{.pack = current_->id(), .offset = current_end_, .bytes = bytes};
  current_end_ += bytes;
  return Pending(*this, current_, place);
}

Result<Packs::Pending> Packs::Add(const ReplicaLabel& label, const Regions& from) {
  const std::string head = EncodeLabel(label);
  ASSIGN_OR_RETURN(Pending record, Reserve(head.size() + label.content.stored_bytes()));
  RETURN_IF_ERROR(record.region().Write(0, AsBytes(head)));
  const Regions to = RecordRegions(record.region(), record.place().bytes, label.content);
  RETURN_IF_ERROR(CopyContent(from, to, label.content));
  return record;
}

Result<Packs::Pending> Packs::Add(const ReplicaLabel& label, ByteView data, ByteView sums) {
  std::string record = EncodeLabel(label);
  record.reserve(record.size() + sums.size() + data.size());
  record.append(AsText(sums)).append(AsText(data));
  return AddRecord(record);
}

Result<std::string> Packs::ReadRecord(const PackPlace& record) {
  ASSIGN_OR_RETURN(const auto file, disk_.Open(PathOf(record.pack), OpenMode::kRead));
  std::string bytes(record.bytes, '\0');
  RETURN_IF_ERROR(file->ReadAt(record.offset, AsMutableBytes(bytes)));
  return bytes;
}

Result<Packs::Pending> Packs::AddRecord(std::string_view record) {
  ASSIGN_OR_RETURN(Pending copy, Reserve(record.size()));
  RETURN_IF_ERROR(copy.region().Write(0, AsBytes(record)));
  return copy;
}

Result<Regions> Packs::Open(const PackPlace& record, const Content& content) {
  ASSIGN_OR_RETURN(auto file, disk_.Open(PathOf(record.pack), OpenMode::kRead));
  return RecordRegions({std::move(file), record.offset}, record.bytes, content);
}

void Packs::NoteDeparture(std::uint64_t pack) {
  const std::scoped_lock lock(entries_mutex_);
  const auto entry = entries_.find(pack);
  if (entry == entries_.end()) return;
  entry->second.emptied_until = std::chrono::steady_clock::now() + kPatienceWithDepartures;
}

bool Packs::IsBeingEmptied(std::uint64_t pack) {
  const std::scoped_lock lock(entries_mutex_);
  const auto entry = entries_.find(pack);
  return entry != entries_.end() && std::chrono::steady_clock::now() < entry->second.emptied_until;
}

// One that cannot be measured shows no garbage, and so stays until nothing in it is live.
std::uint64_t Packs::MeasurePack(std::uint64_t pack) {
  const auto file = disk_.Open(PathOf(pack), OpenMode::kRead);
  const Result<std::uint64_t> size = file ? (*file)->Size() : file.error();
  if (!size) return 0;
  const std::scoped_lock lock(entries_mutex_);
  return entries_[pack].settled_bytes.emplace(*size - std::min(*size, kPackHeader.size()));
}

std::vector<std::uint64_t> Packs::Wasteful() {
  // Sizes before live bytes, so that a record committed meanwhile is not taken for garbage.
  std::unique_lock lock(entries_mutex_);
  const std::map<std::uint64_t, Entry> entries = entries_;
  lock.unlock();
  std::map<std::uint64_t, std::uint64_t> live_bytes = index_.LiveBytesByPack();

  std::vector<std::uint64_t> wasteful;
  for (const auto& [pack, entry] : entries) {
    const std::uint64_t settled = entry.settled_bytes ? *entry.settled_bytes : MeasurePack(pack);
    const std::uint64_t live = live_bytes[pack];
    const bool abandoned = live == 0 && entry.appendable.expired();
    if (abandoned || (settled > live && (settled - live) * kBytesPerGarbageByte >= settled)) {
      wasteful.push_back(pack);
    }
  }
  std::ranges::sort(wasteful, {}, [&](std::uint64_t pack) { return live_bytes[pack]; });
  return wasteful;
}

bool Packs::Seal(std::uint64_t pack) {
  const std::scoped_lock append_lock(append_mutex_);
  if (current_ && current_->id() == pack) current_.reset();
  const std::scoped_lock entries_lock(entries_mutex_);
  return entries_[pack].appendable.expired();
}

Result<void> Packs::Remove(std::uint64_t pack) {
  // A commit that failed could surface after a crash and refer to the pack; a synced one buries it.
  RETURN_IF_ERROR(index_.NotePack(pack));
  RETURN_IF_ERROR(disk_.Remove(PathOf(pack)));
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  RETURN_IF_ERROR(index_.ForgetPack(pack));
  const std::scoped_lock lock(entries_mutex_);
  entries_.erase(pack);
  return {};
}

}  // namespace weft::datanode
