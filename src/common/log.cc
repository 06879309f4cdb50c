#include "common/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>

#include "common/text.h"

namespace weft {
namespace {

// Room for two of the longest paths. A message may quote a request of any size.
constexpr std::size_t kMaxLoggedBytes = 64 * 1024UL;

std::atomic<LogLevel>& Threshold() {
  static std::atomic<LogLevel> level = LogLevel::kOff;
  return level;
}

spdlog::logger& Logger() {
  // Never destroyed: threads may log while the process exits.
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("weft", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%d %H:%M:%S,%e %l: %v");
    return made;
  }();
  return *logger;
}

spdlog::level::level_enum SpdlogLevel(LogLevel level) {
  if (level == LogLevel::kInfo) return spdlog::level::info;
  return level == LogLevel::kWarning ? spdlog::level::warn : spdlog::level::err;
}

}  // namespace

void SetLogLevel(LogLevel level) { Threshold() = level; }

void Log(LogLevel level, std::string_view message) {
  if (level < Threshold()) return;
  std::string line = Printable(message.substr(0, kMaxLoggedBytes));
  if (message.size() > kMaxLoggedBytes) line += "...";
  Logger().log(SpdlogLevel(level), spdlog::string_view_t(line));
}

}  // namespace weft
