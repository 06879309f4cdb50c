#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "common/result.h"
#include "weft/config.h"
#include "weft/file_system.h"

namespace weft::cli {

/// Buffered. RunTool fails the command if its output could not be written.
void Print(std::string_view text);
/// Whether Print has met a pipe that nobody reads any more, as `head` leaves it.
bool ReaderHasLeft();
/// Whether all that was printed is written, or is no longer wanted.
bool FlushOutput();

template <typename... Args>
void PrintLine(fmt::format_string<Args...> format, Args&&... args) {
  Print(fmt::format(format, std::forward<Args>(args)...) + '\n');
}

/// Writes to standard error, after all that was printed before.
void PrintToStderr(std::string_view text);

/// One line on standard error, with control characters escaped.
void Warn(std::string_view message);

/// Draws `text` on the terminal's last line, from which all other output first wipes it. Empty text
/// only wipes.
void ShowStatusLine(std::string_view text);

/// A path as the user typed it, split from the cluster that it is in.
struct Location {
  const FileSystem* fs = nullptr;
  std::string prefix;  ///< `hdfs://` and the authority, if the user gave a URI.
  std::string path;
};

/// One run of a subcommand: its settings, its connections and its exit code.
class Shell {
 public:
  /// `name` leads each error message.
  Shell(const Config& config, std::string_view name, int failure_exit_code)
      : config_(config), name_(name), failure_exit_code_(failure_exit_code) {}

  const Config& config() const { return config_; }
  int exit_code() const { return exit_code_; }
  void set_exit_code(int code) { exit_code_ = code; }

  /// Takes a path or an `hdfs://` URI. The FileSystem lives as long as the Shell.
  Result<Location> Locate(std::string_view text);
  /// That of `fs.defaultFS`.
  Result<Admin> DefaultAdmin();

  /// Shows a failure, if it is one, and makes the run end with the failure code.
  void Report(const Result<void>& outcome);
  /// Marks `error`, which must end the run, as a mistake in the command line of `hdfs dfs`.
  Error Misuse(Error error);

  /// Reads will not check checksums. Call it before Locate.
  void IgnoreChecksums() { verify_checksums_ = false; }

 private:
  const Config& config_;
  std::string name_;
  int failure_exit_code_;
  int exit_code_ = 0;
  bool verify_checksums_ = true;
  std::map<std::string, FileSystem, std::less<>> by_authority_;
};

}  // namespace weft::cli
