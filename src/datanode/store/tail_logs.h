#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "datanode/store/records.h"

namespace weft::datanode {

/// A file that makes one replica's small hsyncs durable. It is written over and never grows, so one
/// cheap sync takes the place of three dear ones: of the data, the checksums and the row.
class TailLog {
 public:
  static constexpr std::uint64_t kBytes = 512 * kKiB;
  /// From here on, to write the bytes twice costs more than it saves.
  static constexpr std::uint64_t kMaxRecordBytes = 64 * kKiB;

  TailLog(std::uint64_t number, std::shared_ptr<File> file)
      : number_(number), file_(std::move(file)) {}

  std::uint64_t number() const { return number_; }

  /// Stops taking records, and returns a name under which the log is empty.
  TailLogName Renew();
  /// Takes records again, now that a durable row has that name.
  void Start(const TailLogName& name);
  bool started() const { return nonce_.has_value(); }

  /// Records the bytes that `to` has more than `from`, unsynced. False if it cannot.
  bool Add(const Region& data, const Content& from, const Content& to);
  Result<void> Sync() { return file_->Sync(); }

  /// Writes what was recorded after `from` into the replica's files, and returns that content.
  Result<Content> Replay(const TailLogName& name, const Regions& files, const Content& from) const;

 private:
  std::uint64_t number_;
  std::shared_ptr<File> file_;
  std::optional<std::uint64_t> nonce_;
  std::uint64_t end_ = 0;
};

/// One disk's tail logs. Thread-safe.
class TailLogs {
 public:
  TailLogs(Disk& disk, std::string directory) : disk_(disk), directory_(std::move(directory)) {}

  /// Removes all but the logs that rows name. Call it first.
  Result<void> KeepOnly(const std::set<std::uint64_t>& numbers);
  Result<TailLog> Open(std::uint64_t number);

  /// Nothing if all are taken, or none can be made.
  std::optional<TailLog> Take();
  /// For a log that no durable row names.
  void Recycle(TailLog log);

 private:
  std::string PathOf(std::uint64_t number) const;
  Result<TailLog> Create(std::uint64_t number);
  void Discard(std::uint64_t number);

  Disk& disk_;
  const std::string directory_;
  std::mutex mutex_;  // Guards all below.
  std::vector<TailLog> free_;
  std::size_t count_ = 0;
  std::uint64_t next_number_ = 0;
};

}  // namespace weft::datanode
