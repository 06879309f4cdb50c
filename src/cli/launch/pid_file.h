#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "common/clock.h"
#include "common/fd.h"
#include "common/result.h"

namespace weft::cli {

/// A daemon keeps its pid file locked for as long as it lives. So a file left by `kill -9` is known
/// to be stale, even while the process is a zombie or after its pid has been reused.
class PidFile {
 public:
  /// Writes this process's pid. kAlreadyExists while another daemon holds the file.
  static Result<std::unique_ptr<PidFile>> Claim(const std::string& path);

  /// Removes the file.
  ~PidFile();

  /// Call now and then. It writes the file again if that has gone, as old ones in /tmp do; else the
  /// daemon could be neither seen nor stopped.
  void Renew();

 private:
  PidFile(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  const std::string path_;
  Fd fd_;
  bool failing_ = false;
};

/// The daemon that a pid file names, seen from outside.
class WatchedDaemon {
 public:
  /// kNotFound if there is no pid file.
  static Result<WatchedDaemon> Of(const std::string& pid_file);

  /// Nothing once it has ended.
  std::optional<pid_t> pid() const;

  /// Does nothing once it has ended.
  Result<void> Signal(int signal) const;

  /// Whether it ends within `patience`.
  bool AwaitEnd(Duration patience) const;

  /// Leaves a file that a daemon holds or is just taking.
  Result<void> RemovePidFileIfStale() const;

 private:
  WatchedDaemon(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  std::string path_;
  Fd fd_;
};

}  // namespace weft::cli
