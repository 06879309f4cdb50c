#include "cli/launch/audit_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "cli/launch/java_options.h"
#include "cli/launch/log_rotation.h"
#include "common/bytes.h"
#include "common/disk.h"
#include "common/host.h"
#include "common/log.h"

namespace weft::cli {
namespace {

constexpr std::size_t kMaxUnwrittenAuditBytes = kMiB;
// After a write, so that a busy NameNode does not wake the thread for each line.
constexpr std::chrono::milliseconds kAuditWritePause{5};

/// What a log4j setting, `LEVEL,APPENDER,...`, asks for.
struct AuditLogger {
  bool to_file = false;
  bool to_console = false;
  bool debug = false;
};

Result<AuditLogger> ChosenAuditLogger() {
  constexpr std::string_view kOption = "-Dhdfs.audit.logger=";
  std::string origin = "HDFS_AUDIT_LOGGER";
  std::string setting = EnvironmentVariable(origin).value_or("");
  for (const auto& [word, variable] : JavaOptionsOf("namenode")) {
    if (!word.starts_with(kOption)) continue;
    origin = "hdfs.audit.logger in " + variable;
    setting = word.substr(kOption.size());
  }
  std::vector<std::string> words = absl::StrSplit(absl::AsciiStrToUpper(setting), ',');
  for (std::string& word : words) absl::StripAsciiWhitespace(&word);
  if (words.size() == 1 && words.front().empty()) return AuditLogger();

  constexpr auto kLevels = std::to_array<std::string_view>(
      {"ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"});
  const auto* const level = std::ranges::find(kLevels, words.front());
  if (level == kLevels.end()) {
    return Fail(Code::kInvalidArgument,
                "{} is \"{}\", not a level and an appender such as INFO,RFAAUDIT", origin, setting);
  }
  const auto* const info = std::ranges::find(kLevels, "INFO");
  AuditLogger logger{.debug = level < info};
  if (level > info) return logger;
  // Weft reads no log4j.properties. Whoever names an appender of their own wants the lines.
  for (const std::string& appender : std::span(words).subspan(1)) {
    if (appender.empty() || appender == "NULLAPPENDER") continue;
    (appender == "CONSOLE" ? logger.to_console : logger.to_file) = true;
  }
  return logger;
}

/// Leaves in `lines` what it could not write.
Result<void> WriteAuditLines(int file, std::string_view& lines) {
  while (!lines.empty()) {
    const ssize_t written = write(file, lines.data(), lines.size());
    if (written < 0 && errno != EINTR) return SystemError(errno, "writing the audit log");
    if (written > 0) lines.remove_prefix(written);
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<AuditFile>> AuditFile::OpenIfWanted(const std::string& log_directory,
                                                           const Config& config) {
  ASSIGN_OR_RETURN(const AuditLogger logger, ChosenAuditLogger());
  if (!logger.to_file) {
    return logger.to_console ? std::make_unique<AuditFile>(Fd(), logger.debug) : nullptr;
  }
  const std::string path = log_directory + "/hdfs-audit.log";
  const Result<void> made = LocalDisk().CreateDirectories(log_directory);
  Result<Fd> file = made ? OpenLog(path) : made.error();
  if (!file) {
    return file.error().While(
        fmt::format("cannot keep the audit log in {} (HADOOP_LOG_DIR)", log_directory));
  }
  auto audit = std::make_unique<AuditFile>(*std::move(file), logger.debug);
  ASSIGN_OR_RETURN(audit->rotation_, KeepRotatingLog(path, config, audit->file_.get()));
  return audit;
}

AuditFile::AuditFile(Fd file, bool debug)
    : file_(std::move(file)), debug_(debug), writer_([this] { WriteUntilStopped(); }) {}

AuditFile::~AuditFile() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  writer_.join();
}

void AuditFile::Add(std::string_view line) {
  const std::int64_t now_ms = SystemClock().UnixMillis();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return unwritten_.size() < kMaxUnwrittenAuditBytes; });
  if (const std::time_t second = now_ms / 1000; std::exchange(second_, second) != second) {
    second_text_ = fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::localtime(second));
  }
  const bool was_empty = unwritten_.empty();
  unwritten_ +=
      fmt::format("{},{:03} INFO FSNamesystem.audit: {}\n", second_text_, now_ms % 1000, line);
  lock.unlock();
  if (was_empty) changed_.notify_all();
}

bool AuditFile::IsFull() const {
  const std::scoped_lock lock(mutex_);
  return unwritten_.size() >= kMaxUnwrittenAuditBytes;
}

void AuditFile::WriteUntilStopped() {
  NameThisThread("audit");
  std::string lines;
  bool failing = false;
  bool torn = false;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || !unwritten_.empty(); });
    if (unwritten_.empty()) return;
    lines.clear();
    lines.swap(unwritten_);
    lock.unlock();
    changed_.notify_all();
    // Half a line would swallow the next, and seem to end with that one's fields.
    const std::size_t opening = torn ? 1 : 0;
    lines.insert(0, opening, '\n');
    std::string_view left = lines;
    const Result<void> written = WriteAuditLines(file_.valid() ? file_.get() : STDERR_FILENO, left);
    const std::size_t done = lines.size() - left.size();
    if (done > 0) torn = lines[done - 1] != '\n';
    lost_lines_ += std::ranges::count(left.substr(done == 0 ? opening : 0), '\n');
    if (!written && !failing) LogError("lines are being lost: {}", written.error().message());
    if (written && failing) {
      LogWarning("the audit log is being written again; {} lines have been lost", lost_lines());
    }
    failing = !written;
    std::this_thread::sleep_for(kAuditWritePause);
    lock.lock();
  }
}

}  // namespace weft::cli
