#include "cli/shell/shell.h"

#include <absl/strings/str_replace.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <mutex>

#include "cli/shell/tool.h"
#include "common/address.h"
#include "common/text.h"

namespace weft::cli {
namespace {

constexpr const char* kWipeRestOfLine = "\x1b[K";

constinit std::mutex terminal_mutex;  // Guards status_line_shown, and keeps writes apart.
constinit bool status_line_shown = false;
constinit std::atomic<bool> reader_has_left = false;

/// Takes the result of a write to standard output.
void NoteWrite(bool succeeded) {
  if (!succeeded && errno == EPIPE) reader_has_left = true;
}

std::unique_lock<std::mutex> TakeClearTerminal() {
  std::unique_lock lock(terminal_mutex);
  if (std::exchange(status_line_shown, false)) std::fputs(kWipeRestOfLine, stderr);
  return lock;
}

}  // namespace

void ShowStatusLine(std::string_view text) {
  const std::scoped_lock lock(terminal_mutex);
  if (!std::exchange(status_line_shown, !text.empty()) && text.empty()) return;
  // The cursor goes back, so that whatever comes next starts its own line.
  std::fputs(fmt::format("{}{}\r", text, kWipeRestOfLine).c_str(), stderr);
}

void Print(std::string_view text) {
  const auto lock = TakeClearTerminal();
  NoteWrite(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

bool ReaderHasLeft() { return reader_has_left; }

bool FlushOutput() {
  NoteWrite(std::fflush(stdout) == 0);
  return std::ferror(stdout) == 0 || reader_has_left;
}

void PrintToStderr(std::string_view text) {
  const auto lock = TakeClearTerminal();
  FlushOutput();
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void Warn(std::string_view message) { PrintToStderr(Printable(message) + '\n'); }

Result<Location> Shell::Locate(std::string_view text) {
  Uri uri = Uri::Parse(text);
  if (!uri.scheme.empty() && uri.scheme != "hdfs") {
    return Fail(Code::kUnsupported, "`{}': Only hdfs:// is supported here", text);
  }
  // Hadoop takes the first name for a host and fails, which has saved many a `-rm -r /$UNSET/*`.
  if (text.starts_with("//") && text.size() > 2 && text[2] != '/') {
    return Fail(Code::kInvalidPath, "`{}': A path cannot start with two slashes", text);
  }
  const std::string prefix = uri.scheme.empty() ? "" : "hdfs://" + uri.authority;
  auto known = by_authority_.find(uri.authority);
  if (known == by_authority_.end()) {
    ASSIGN_OR_RETURN(FileSystem fs,
                     FileSystem::Connect(config_, {.uri = uri.authority.empty() ? "" : prefix,
                                                   .verify_checksums = verify_checksums_}));
    known = by_authority_.emplace(uri.authority, std::move(fs)).first;
  }
  if (uri.path.empty()) uri.path = known->second.home_directory();
  return Location{.fs = &known->second, .prefix = prefix, .path = uri.path};
}

Result<Admin> Shell::DefaultAdmin() {
  ASSIGN_OR_RETURN(const Location root, Locate("/"));
  return root.fs->admin();
}

void Shell::Report(const Result<void>& outcome) {
  if (outcome) return;
  // Apache HDFS starts a new line for each sentence.
  Warn(absl::StrReplaceAll(outcome.error().While(name_).message(), {{".\n", ". "}}));
  if (exit_code_ == 0) exit_code_ = failure_exit_code_;
}

Error Shell::Misuse(Error error) {
  if (!name_.starts_with('-')) name_ = fmt::format("-{}", name_);
  exit_code_ = kExitMinusOne;
  return error;
}

}  // namespace weft::cli
