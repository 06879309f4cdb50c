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

 private:
  PidFile(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  const std::string path_;
  const Fd fd_;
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

 private:
  explicit WatchedDaemon(Fd fd) : fd_(std::move(fd)) {}

  Fd fd_;
};

}  // namespace weft::cli
