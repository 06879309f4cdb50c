#include "cli/shell/format.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <cwchar>
#include <cwctype>

#include "cli/shell/utf8_locale.h"
#include "common/bytes.h"

namespace weft::cli {
namespace {

// Java rounds a half up, where fmt rounds it to even.
std::string Decimal(double value, int places) {
  const double scale = std::pow(10, places);
  return fmt::format("{:.{}f}", std::round(value * scale) / scale, places);
}

std::string WithBinaryPrefix(std::uint64_t count, std::string_view unit, int places) {
  if (count < kKiB) return fmt::format("{}{}{}", count, unit.empty() ? "" : " ", unit);
  constexpr std::string_view kPrefixes = "KMGTPE";
  std::size_t index = 0;
  std::uint64_t step = kKiB;
  for (; count / step >= kKiB; step *= kKiB) ++index;

  std::string number =
      count % step == 0 ? fmt::to_string(count / step)
                        : Decimal(static_cast<double>(count) / static_cast<double>(step), places);
  if (number.starts_with("1024")) {
    number = Decimal(1, places);
    ++index;
  }
  return fmt::format("{} {}{}", number, kPrefixes[index], unit);
}

}  // namespace

std::string FormatSize(std::uint64_t bytes, bool human) {
  return human ? WithBinaryPrefix(bytes, "", 1) : fmt::to_string(bytes);
}

std::string FormatBytes(std::uint64_t bytes) { return WithBinaryPrefix(bytes, "B", 2); }

std::string DescribeBytes(std::uint64_t bytes) {
  return fmt::format("{} ({})", bytes, FormatBytes(bytes));
}

std::string FormatPercent(std::uint64_t part, std::uint64_t whole, int if_empty) {
  const double percent =
      whole == 0 ? if_empty : 100 * static_cast<double>(part) / static_cast<double>(whole);
  return Decimal(percent, 2) + '%';
}

std::string FormatColumns(const std::vector<std::vector<std::string>>& rows,
                          std::string_view alignments) {
  std::vector<std::size_t> widths(alignments.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      const bool last = i + 1 == row.size();
      if (alignments[i] == '>') text += padding;
      text += row[i];
      if (alignments[i] == '<' && !last) text += padding;
      text += last ? "\n" : "  ";
    }
  }
  return text;
}

std::string FormatMode(std::uint16_t mode) {
  std::string text = "rwxrwxrwx";
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((mode & (0400U >> i)) == 0) text[i] = '-';
  }
  if ((mode & S_ISVTX) != 0) text.back() = text.back() == 'x' ? 't' : 'T';
  return text;
}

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

std::string HideUnprintable(std::string_view text) {
  const Utf8Locale utf8;
  std::string shown;
  while (!text.empty()) {
    wchar_t character = 0;
    std::mbstate_t state{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): safe with a state of its own.
    const std::size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    const bool decoded = length > 0 && length <= text.size();
    shown += decoded && std::iswprint(character) != 0 ? text.substr(0, length) : "?";
    text.remove_prefix(decoded ? length : 1);
  }
  return shown;
}

}  // namespace weft::cli
