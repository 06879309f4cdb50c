#include "datanode/worker/scanner.h"

#include <algorithm>
#include <chrono>
#include <system_error>

#include "common/log.h"
#include "common/pace.h"
#include "datanode/worker/throttle.h"

namespace weft::datanode {
namespace {

// A reader that keeps failing for reasons of its own must not keep the disk busy.
constexpr std::chrono::minutes kSuspicionLife{10};
constexpr std::size_t kMaxRecentSuspicions = 1024;
constexpr std::size_t kMaxUnjudgedSuspects = 1024;

}  // namespace

Scanner::~Scanner() {
  stopping_ = true;
  for (Scan& scan : scans_) scan.thread.request_stop();
}

void Scanner::AddPool(const std::string& pool) {
  std::unique_lock lock(mutex_);
  if (!pools_.insert(pool).second) return;
  lock.unlock();
  StartAll();
}

void Scanner::SetSettings(const ScanSettings& settings) {
  std::unique_lock lock(mutex_);
  context_.settings = settings;
  for (Scan& scan : scans_) scan.run.request_stop();
  lock.unlock();
  StartAll();
}

void Scanner::StartAll() {
  const std::vector<DiskUsage> disks = context_.store.Usage();
  const std::scoped_lock lock(mutex_);
  for (const std::string& pool : pools_) {
    for (const DiskUsage& disk : disks) Start(pool, disk.disk_id);
  }
}

void Scanner::NoteDisk(const DiskChange& change) {
  const std::scoped_lock lock(mutex_);
  for (Scan& scan : scans_) {
    if (scan.disk_id == change.disk_id) scan.thread.request_stop();
  }
  if (change.kind != DiskChange::Kind::kJoined) return;
  for (const std::string& pool : pools_) Start(pool, change.disk_id);
}

void Scanner::Start(const std::string& pool, const std::string& disk_id) {
  // One that hangs in its disk is left to end when it can.
  scans_.remove_if([](const Scan& scan) { return scan.ended; });
  const bool running = std::ranges::any_of(scans_, [&](const Scan& scan) {
    return scan.pool == pool && scan.disk_id == disk_id &&
           !scan.thread.get_stop_token().stop_requested();
  });
  if (running || !context_.settings.enabled) return;
  Scan& scan = scans_.emplace_back();
  scan.pool = pool;
  scan.disk_id = disk_id;
  try {
    scan.thread = std::jthread([this, &scan](const std::stop_token& stop) { Run(scan, stop); });
  } catch (const std::system_error& failure) {
    scans_.pop_back();
    LogError("No thread can be started to scan disk {}: {}", disk_id, failure.what());
  }
}

void Scanner::Run(Scan& scan, const std::stop_token& stop) {
  NameThisThread("scanner");
  GiveWayToCalls();
  std::unique_lock lock(mutex_);
  while (context_.settings.enabled && !stop.stop_requested()) {
    const ScanContext context = context_;
    std::stop_source run = scan.run = std::stop_source();
    const std::stop_callback end_run(stop, [&run] { run.request_stop(); });
    lock.unlock();
    ScanDisk(context, scan.pool, scan.disk_id, run.get_token());
    lock.lock();
    if (!run.stop_requested()) break;  // Its disk has left.
  }
  scan.ended = true;
}

void Scanner::Suspect(const ReplicaName& name) {
  const Instant now = context_.clock.Now();
  const std::scoped_lock lock(mutex_);
  while (!recent_.empty() &&
         (recent_.front().expiry <= now || recent_.size() >= kMaxRecentSuspicions)) {
    recent_.pop_front();
  }
  const bool repeated = std::ranges::any_of(recent_, [&](const Suspicion& earlier) {
    return earlier.name.id == name.id && earlier.name.stamp == name.stamp &&
           earlier.name.pool == name.pool;
  });
  if (repeated || !CheckSoon(name)) return;
  recent_.push_back({name, now + kSuspicionLife});
  if (unjudged_.size() >= kMaxUnjudgedSuspects) unjudged_.erase(unjudged_.begin());
  unjudged_.emplace(name.pool, name.id);
}

void Scanner::NoteChange(const ReplicaChange& change) {
  const ReplicaInfo& replica = change.replica;
  if (replica.state == ReplicaState::kBeingWritten) return;
  const std::scoped_lock lock(mutex_);
  if (unjudged_.empty() || !unjudged_.contains({change.pool, replica.id})) return;
  if (replica.state == ReplicaState::kDeleted ||
      !CheckSoon({change.pool, replica.id, replica.stamp})) {
    unjudged_.erase({change.pool, replica.id});
  }
}

bool Scanner::CheckSoon(const ReplicaName& name) {
  return locating_.TrySubmit([this, name] {
    if (stopping_) return;
    const Result<std::string> disk_id = context_.store.DiskOf(name);
    const bool pending = disk_id ? checking_.TrySubmit(*disk_id, [this, name] { Check(name); })
                                 : disk_id.error().code() == Code::kRetryLater;
    if (!pending) Dismiss(name);
  });
}

void Scanner::Check(const ReplicaName& name) {
  if (stopping_) return;
  // The checker announces damage.
  const auto finding = context_.checker.Check(name, [this](std::size_t /*bytes*/) -> Result<void> {
    if (stopping_) return Stopped();
    right_of_way_.Yield();
    return {};
  });
  if (finding || finding.error().code() != Code::kRetryLater) Dismiss(name);
}

void Scanner::Dismiss(const ReplicaName& name) {
  const std::scoped_lock lock(mutex_);
  unjudged_.erase({name.pool, name.id});
}

}  // namespace weft::datanode
