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
  std::list<Scan> outdated;
  {
    const std::scoped_lock lock(mutex_);
    context_.settings = settings;
    // Those that were told to stop before may hang in their disks.
    for (auto scan = scans_.begin(); scan != scans_.end();) {
      const auto current = scan++;
      if (current->thread.request_stop()) outdated.splice(outdated.end(), scans_, current);
    }
  }
  outdated.clear();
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
  // One that hangs in its disk is left to end when it can.
  scans_.remove_if([](const Scan& scan) { return scan.ended.load(); });
  for (Scan& scan : scans_) {
    if (scan.disk_id == change.disk_id) scan.thread.request_stop();
  }
  if (change.kind != DiskChange::Kind::kJoined) return;
  for (const std::string& pool : pools_) Start(pool, change.disk_id);
}

void Scanner::Start(const std::string& pool, const std::string& disk_id) {
  const bool running = std::ranges::any_of(scans_, [&](const Scan& scan) {
    return scan.pool == pool && scan.disk_id == disk_id &&
           !scan.thread.get_stop_token().stop_requested();
  });
  if (running || !context_.settings.enabled) return;
  Scan& scan = scans_.emplace_back();
  scan.pool = pool;
  scan.disk_id = disk_id;
  try {
    scan.thread = std::jthread([context = context_, &scan](const std::stop_token& stop) {
      NameThisThread("scanner");
      GiveWayToCalls();
      ScanDisk(context, scan.pool, scan.disk_id, stop);
      scan.ended = true;
    });
  } catch (const std::system_error& failure) {
    scans_.pop_back();
    LogError("No thread can be started to scan disk {}: {}", disk_id, failure.what());
  }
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
  const auto check = [this, name] {
    // The checker announces damage.
    std::ignore = context_.checker.Check(name, [this](std::size_t /*bytes*/) -> Result<void> {
      if (stopping_) return Stopped();
      right_of_way_.Yield();
      return {};
    });
  };
  if (!repeated && suspects_.TrySubmit(check)) recent_.push_back({name, now + kSuspicionLife});
}

}  // namespace weft::datanode
