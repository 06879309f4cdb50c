#include "datanode/store/tail_logs.h"

#include <array>

#include "common/host.h"
#include "common/log.h"
#include "common/text.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kMaxTailLogs = 64;
constexpr std::size_t kMaxFreeTailLogs = 8;

// A record: the nonce, the count of bytes, the CRC32C of the replica up to their end, the bytes.
constexpr std::size_t kTailCountAt = 8;
constexpr std::size_t kTailCrcAt = 12;
constexpr std::size_t kTailHeaderBytes = 16;

}  // namespace

TailLogName TailLog::Renew() {
  nonce_.reset();
  const std::string random = RandomBytes(sizeof(std::uint64_t));
  return {.number = number_, .nonce = LoadBigEndian<std::uint64_t>(AsBytes(random).data())};
}

void TailLog::Start(const TailLogName& name) {
  nonce_ = name.nonce;
  end_ = 0;
}

bool TailLog::Add(const Region& data, const Content& from, const Content& to) {
  const std::uint64_t count = to.length - from.length;
  if (!nonce_ || count > kMaxRecordBytes || end_ + kTailHeaderBytes + count > kBytes) return false;
  std::vector<std::uint8_t> record(kTailHeaderBytes + count);
  StoreBigEndian(*nonce_, record.data());
  StoreBigEndian(static_cast<std::uint32_t>(count), &record[kTailCountAt]);
  StoreBigEndian(to.crc32c, &record[kTailCrcAt]);
  const MutableBytes bytes = MutableBytes(record).subspan(kTailHeaderBytes);
  if (!data.Read(from.length, bytes) || ec::Crc32c(bytes, from.crc32c) != to.crc32c) return false;
  if (!file_->WriteAt(end_, record)) return false;
  end_ += record.size();
  return true;
}

Result<Content> TailLog::Replay(const TailLogName& name, const Regions& files,
                                const Content& from) const {
  std::vector<std::uint8_t> log(kBytes);
  RETURN_IF_ERROR(file_->ReadAt(0, log));
  std::vector<std::uint8_t> recorded;
  std::uint32_t crc32c = from.crc32c;
  for (ByteView rest = log; rest.size() >= kTailHeaderBytes;) {
    const auto count = LoadBigEndian<std::uint32_t>(&rest[kTailCountAt]);
    if (LoadBigEndian<std::uint64_t>(rest.data()) != name.nonce) break;
    if (count > rest.size() - kTailHeaderBytes) break;
    const ByteView bytes = rest.subspan(kTailHeaderBytes, count);
    crc32c = ec::Crc32c(bytes, crc32c);
    if (crc32c != LoadBigEndian<std::uint32_t>(&rest[kTailCrcAt])) break;
    recorded.insert(recorded.end(), bytes.begin(), bytes.end());
    rest = rest.subspan(kTailHeaderBytes + count);
  }
  // Even if the files seem to have them: after a failed sync, that may be only the page cache.
  return Rewrite(files, from, recorded);
}

std::string TailLogs::PathOf(std::uint64_t number) const {
  return fmt::format("{}/{}", directory_, number);
}

Result<void> TailLogs::KeepOnly(const std::set<std::uint64_t>& numbers) {
  ASSIGN_OR_RETURN(const auto names, disk_.List(directory_));
  for (const std::string& name : names) {
    const auto number = ParseInteger<std::uint64_t>(name);
    if (number && !numbers.contains(*number)) RETURN_IF_ERROR(disk_.Remove(PathOf(*number)));
  }
  count_ = numbers.size();
  if (!numbers.empty()) next_number_ = *numbers.rbegin() + 1;
  return {};
}

Result<TailLog> TailLogs::Open(std::uint64_t number) {
  ASSIGN_OR_RETURN(auto file, disk_.Open(PathOf(number), OpenMode::kReadWrite));
  return TailLog(number, std::move(file));
}

std::optional<TailLog> TailLogs::Take() {
  std::unique_lock lock(mutex_);
  if (!free_.empty()) {
    TailLog log = std::move(free_.back());
    free_.pop_back();
    return log;
  }
  if (count_ >= kMaxTailLogs) return std::nullopt;
  ++count_;
  const std::uint64_t number = next_number_++;
  lock.unlock();
  Result<TailLog> log = Create(number);
  if (log) return *std::move(log);
  Discard(number);
  return std::nullopt;
}

Result<TailLog> TailLogs::Create(std::uint64_t number) {
  ASSIGN_OR_RETURN(auto file, disk_.Open(PathOf(number), OpenMode::kCreateNew));
  // A page at a time, or the kernel keeps them in large folios, which are dear to write back.
  static constexpr std::array<std::uint8_t, 4 * kKiB> kZeroPage{};
  for (std::uint64_t at = 0; at < TailLog::kBytes; at += kZeroPage.size()) {
    RETURN_IF_ERROR(file->WriteAt(at, kZeroPage));
  }
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(disk_.SyncDirectory(directory_));
  return TailLog(number, std::move(file));
}

void TailLogs::Recycle(TailLog log) {
  log.Renew();
  std::unique_lock lock(mutex_);
  if (free_.size() < kMaxFreeTailLogs) {
    free_.push_back(std::move(log));
    return;
  }
  lock.unlock();
  Discard(log.number());
}

void TailLogs::Discard(std::uint64_t number) {
  if (const auto removed = disk_.Remove(PathOf(number)); !removed) {
    LogWarning("{}", removed.error().message());
  }
  const std::scoped_lock lock(mutex_);
  --count_;
}

}  // namespace weft::datanode
