#include "common/local_time.h"

#include <array>
#include <ctime>

namespace weft {

std::string FormatTime(FileTime time, const char* pattern) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm local{};
  ::localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &local)};
}

std::optional<FileTime> ParseTime(const std::string& text, const char* pattern) {
  std::tm local{.tm_isdst = -1};
  if (::strptime(text.c_str(), pattern, &local) != text.c_str() + text.size()) return std::nullopt;
  const FileTime time(std::chrono::seconds(std::mktime(&local)));
  // The C library takes one digit for two, and the 31st of a short month.
  if (FormatTime(time, pattern) != text) return std::nullopt;
  return time;
}

}  // namespace weft
