#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <ctime>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "common/fd.h"
#include "common/result.h"
#include "common/thread_pool.h"
#include "weft/config.h"

namespace weft::cli {

/// A NameNode's hdfs-audit.log. Lines that come close together share a write, on a thread of its
/// own. Thread-safe.
class AuditFile {
 public:
  /// Null unless HDFS_AUDIT_LOGGER, or `-Dhdfs.audit.logger` among the NameNode's options, asks for
  /// one.
  static Result<std::unique_ptr<AuditFile>> OpenIfWanted(const std::string& log_directory,
                                                         const Config& config);

  /// Without a file, it writes to standard error.
  AuditFile(Fd file, bool debug);
  /// Writes all that it has been given.
  ~AuditFile();

  /// Adds the time and the line's end. Waits while a MiB has yet to be written.
  void Add(std::string_view line);
  /// Neither waits for the disk.
  bool IsFull() const;
  std::uint64_t lost_lines() const { return lost_lines_; }
  /// Whether the logger's level is DEBUG or finer.
  bool debug() const { return debug_; }

 private:
  void WriteUntilStopped();

  const Fd file_;
  const bool debug_;
  std::unique_ptr<PeriodicTask> rotation_;

  std::atomic<std::uint64_t> lost_lines_ = 0;

  mutable std::mutex mutex_;  // Guards the fields from here to stopping_.
  std::condition_variable changed_;
  std::string unwritten_;
  std::time_t second_ = 0;
  std::string second_text_;
  bool stopping_ = false;

  std::thread writer_;
};

}  // namespace weft::cli
