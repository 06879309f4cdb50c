#include "datanode/store/disk_set.h"

#include <algorithm>
#include <tuple>

#include "common/log.h"
#include "common/text.h"
#include "daemon/memory.h"
#include "datanode/store/errand.h"
#include "datanode/store/twins.h"

namespace weft::datanode {
namespace {

constexpr int kTicksToClose = 20;

const std::string& DirectoryOf(const std::shared_ptr<Volume>& volume) {
  return volume->health()->directory();
}

auto PlaceAmong(const std::vector<StorageDirectory>& directories, const std::string& path) {
  return std::ranges::find(directories, path, &StorageDirectory::path);
}

}  // namespace

bool DiskSet::Opened::AwaitClosed() const {
  for (int tick = 0; tick < kTicksToClose; ++tick) {
    if (closed.wait_for(DiskHealth::kTick) == std::future_status::ready) return true;
    if (health->stalling()) break;
  }
  return false;
}

Result<std::unique_ptr<DiskSet>> DiskSet::Open(const Config& config, Disk& disk) {
  ASSIGN_OR_RETURN(const auto directories, StorageDirectories(config, kDataDirectoriesKey, "data"));
  ASSIGN_OR_RETURN(const auto settings, StoreSettings::From(config, directories.size()));
  auto disks = std::make_unique<DiskSet>(config, settings, disk);
  const bool expendable = settings.RequireEnough(directories.size() - 1, 1).ok();
  ASSIGN_OR_RETURN(auto candidates, disks->Claim(directories, expendable));
  const Result<void> admitted = disks->Admit(std::move(candidates), directories);
  if (admitted) return disks;
  if (directories.size() == 1) return admitted.error();

  const auto volumes = disks->volumes();
  const auto enough = settings.RequireEnough(volumes->size(), directories.size() - volumes->size());
  if (!enough) return admitted.error().While(enough.error().message());
  LogError("going on without a disk: {}", admitted.error().message());
  const std::scoped_lock lock(disks->mutex_);
  for (const StorageDirectory& directory : directories)
    disks->failed_directories_.insert(directory.path);
  for (const auto& volume : *volumes) disks->failed_directories_.erase(DirectoryOf(volume));
  return disks;
}

DiskSet::DiskSet(Config config, StoreSettings settings, Disk& disk)
    : config_(std::move(config)), settings_(settings), disk_(disk) {
  patrol_.emplace("disk-patrol", DiskHealth::kTick, [this] { Patrol(); });
}

DiskSet::~DiskSet() {
  {
    const std::scoped_lock lock(commons_->listener_mutex, mutex_);
    commons_->listener = nullptr;
    commons_->disk_listener = nullptr;
    volumes_ = std::make_shared<Volumes>();
    twins_stop_.request_stop();
  }
  for (const Opened& opened : opened_) {
    if (opened.AwaitClosed()) continue;
    opened.health->Leave("the DataNode has stopped");
    LogWarning("not waiting for disk {} to close", opened.health->directory());
  }
}

std::shared_ptr<const Volumes> DiskSet::volumes() const {
  const std::scoped_lock lock(mutex_);
  return volumes_;
}

Result<std::shared_ptr<Volume>> DiskSet::WithId(const std::string& disk_id) const {
  const auto all = volumes();
  const auto volume = std::ranges::find(*all, disk_id, &Volume::disk_id);
  if (volume != all->end()) return *volume;
  return Fail(Code::kNotFound, "this DataNode has no disk {}", Printable(disk_id));
}

std::vector<DiskStatus> DiskSet::Statuses() const {
  using State = DiskStatus::State;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Volumes> working = volumes_;
  const std::set<std::string> failed = failed_directories_;
  lock.unlock();
  std::vector<DiskStatus> statuses;
  for (const auto& volume : *working) {
    const DiskHealth& health = *volume->health();
    statuses.push_back({.state = health.stalling() ? State::kStalled : State::kWorking,
                        .usage = volume->Usage(),
                        .syncs = health.syncs.Read()});
  }
  for (const std::string& directory : failed) {
    statuses.push_back({.state = State::kFailed, .usage = {.directory = directory}});
  }
  return statuses;
}

void DiskSet::SetDiskListener(DiskListener listener) {
  const std::scoped_lock lock(commons_->listener_mutex, mutex_);
  commons_->disk_listener = std::move(listener);
  if (fatal_ && commons_->disk_listener) commons_->disk_listener(*fatal_);
}

Result<void> DiskSet::SetDirectories(const std::string& value) {
  Config wanted = config_;
  RETURN_IF_ERROR(wanted.Set(kDataDirectoriesKey, value));
  if (wanted.GetList(kDataDirectoriesKey).empty()) {
    return Fail(Code::kInvalidArgument, "{} names no directory", kDataDirectoriesKey);
  }
  ASSIGN_OR_RETURN(const auto directories, StorageDirectories(wanted, kDataDirectoriesKey, "data"));

  const std::scoped_lock reconfiguring(reconfiguring_);
  std::vector<StorageDirectory> arriving = directories;
  Volumes leaving;
  for (const auto before = volumes(); const auto& volume : *before) {
    const auto kept = PlaceAmong(arriving, DirectoryOf(volume));
    if (kept == arriving.end()) {
      leaving.push_back(volume);
    } else if (kept->type == volume->storage_type()) {
      arriving.erase(kept);
    } else {
      return Fail(Code::kInvalidArgument, "{} is in service as {}; remove it before making it {}",
                  kept->path, volume->storage_type(), kept->type);
    }
  }
  ASSIGN_OR_RETURN(auto candidates, Claim(arriving, /*expendable=*/true));
  Result<void> admitted = Admit(std::move(candidates), directories);
  if (!admitted && volumes()->size() <= leaving.size()) {
    return admitted.error().While("no disk would be left, so none is removed");
  }
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(failed_directories_, [&](const std::string& path) {
      return PlaceAmong(directories, path) == directories.end();
    });
  }
  Remove(std::move(leaving));
  return admitted;
}

Result<std::vector<Candidate>> DiskSet::Claim(const std::vector<StorageDirectory>& directories,
                                              bool expendable) {
  std::vector<Candidate> candidates;
  for (const StorageDirectory& directory : directories) {
    ASSIGN_OR_RETURN(const Reserve reserve, Reserve::From(config_, directory));
    const auto health = std::make_shared<DiskHealth>(directory.path, settings_.check_timeout);
    health->SetKeepsOthersWaiting(expendable);
    candidates.push_back({.disk = std::make_shared<MonitoredDisk>(disk_, health),
                          .storage_type = directory.type,
                          .reserve = reserve});
    if (const auto free = AwaitClosed(directory.path); !free)
      candidates.back().failure = free.error();
    const std::scoped_lock lock(mutex_);
    watched_.push_back(health);
  }
  RETURN_IF_ERROR(ClaimDirectories(candidates, identity_));
  return candidates;
}

// A call that hangs on the old disk could wake and touch a new one that is mounted in its place.
Result<void> DiskSet::AwaitClosed(const std::string& directory) {
  const auto opened = std::ranges::find(
      opened_, directory, [](const Opened& each) { return each.health->directory(); });
  if (opened != opened_.end() ? !opened->AwaitClosed() : HangsInOpening(directory)) {
    return Fail(Code::kRetryLater, "{} is still held by a call from when it was last in use",
                directory);
  }
  if (opened != opened_.end()) opened_.erase(opened);
  return {};
}

bool DiskSet::HangsInOpening(const std::string& directory) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(watched_, [&](const std::weak_ptr<DiskHealth>& watched) {
    const auto health = watched.lock();
    return health && health->directory() == directory && health->abandoned_errands > 0;
  });
}

/// Brings into service those that can be, and fails with the causes of the rest.
Result<void> DiskSet::Admit(std::vector<Candidate> candidates,
                            const std::vector<StorageDirectory>& all) {
  ASSIGN_OR_RETURN(const std::size_t index_bytes, IndexMemoryBytes(config_, all.size()));
  OpenDirectories(candidates, identity_, commons_, index_bytes);
  Result<void> outcome;
  for (const Candidate& candidate : candidates) {
    if (candidate.failure) {
      outcome = outcome ? *candidate.failure
                        : Fail(outcome.error().code(), "{}; {}", outcome.error().message(),
                               candidate.failure->message());
      continue;
    }
    candidate.disk->health()->SetKeepsOthersWaiting(false);
    opened_.push_back({candidate.volume->health(), candidate.volume->closed()});
    const std::scoped_lock announcing(commons_->listener_mutex);
    {
      const std::scoped_lock lock(mutex_);
      Volumes more = *volumes_;
      more.push_back(candidate.volume);
      std::ranges::stable_sort(
          more, {}, [&](const auto& volume) { return PlaceAmong(all, DirectoryOf(volume)); });
      volumes_ = std::make_shared<Volumes>(std::move(more));
      failed_directories_.erase(candidate.disk->directory());
    }
    if (commons_->disk_listener) commons_->disk_listener({.disk_id = candidate.volume->disk_id()});
  }
  if (!candidates.empty()) LookForTwins();
  return outcome;
}

void DiskSet::Remove(Volumes leaving) {
  const auto deadline = std::chrono::steady_clock::now() + settings_.removal_patience;
  std::vector<std::string> directories;
  for (const auto& volume : leaving) volume->BeginDraining();
  for (const auto& volume : leaving) {
    volume->AwaitWriters(deadline);
    Retire(volume, DiskChange::Kind::kRemoved);
    directories.push_back(DirectoryOf(volume));
  }
  leaving.clear();
  for (const std::string& directory : directories) {
    const Result<void> closed = AwaitClosed(directory);
    if (!closed) LogWarning("{}", closed.error().message());
    const std::scoped_lock lock(mutex_);
    failed_directories_.erase(directory);
  }
}

void DiskSet::Retire(const std::shared_ptr<Volume>& volume, DiskChange::Kind kind) {
  DiskHealth& health = *volume->health();
  DiskChange change{.kind = kind, .disk_id = volume->disk_id()};
  const std::scoped_lock announcing(commons_->listener_mutex);
  health.Leave("it was removed from dfs.datanode.data.dir");
  const Error cause = health.RequireService().error();
  {
    const std::scoped_lock lock(mutex_);
    Volumes fewer = *volumes_;
    if (std::erase(fewer, volume) == 0) return;
    volumes_ = std::make_shared<Volumes>(std::move(fewer));
    if (kind == DiskChange::Kind::kFailed && !volume->draining()) {
      failed_directories_.insert(health.directory());
    }
    const auto enough = settings_.RequireEnough(volumes_->size(), failed_directories_.size());
    if (!enough && (kind == DiskChange::Kind::kFailed || volumes_->empty())) {
      change.too_many_failed = cause.While(enough.error().message());
      fatal_ = change;
    }
  }
  Log(kind == DiskChange::Kind::kFailed ? LogLevel::kError : LogLevel::kInfo, cause.message());
  volume->ExpelWriters();
  if (commons_->disk_listener) commons_->disk_listener(change);
}

void DiskSet::Patrol() {
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(watched_, [](const std::weak_ptr<DiskHealth>& watched) {
      const auto health = watched.lock();
      if (health) health->Tick();
      return !health;
    });
  }
  const auto all = volumes();
  bool calm = true;
  for (const auto& volume : *all) {
    DiskHealth& health = *volume->health();
    calm = calm && health.in_service() && !health.troubled();
    if (!health.in_service()) {
      Retire(volume, DiskChange::Kind::kFailed);
    } else if (health.BeginProbe()) {
      RunUnjoined([volume] { volume->health()->EndProbe(volume->Probe()); });
    }
  }
  // Each search that met a hung disk would keep a thread.
  if (!calm || all->size() < 2 || !twins_wanted_.exchange(false)) return;
  std::unique_lock lock(mutex_);
  if (volumes_ != all) return LookForTwins();
  std::exchange(twins_stop_, {}).request_stop();
  const std::stop_token stop = twins_stop_.get_token();
  lock.unlock();
  RunUnjoined([volumes = std::vector<std::weak_ptr<Volume>>(all->begin(), all->end()),
               commons = commons_, stop] { RemoveTwins(volumes, commons->locks, stop); });
}

}  // namespace weft::datanode
