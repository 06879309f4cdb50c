#include "cli/shell/format.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cwchar>
#include <cwctype>

#include "cli/shell/utf8_locale.h"

namespace weft::cli {

std::string FormatSize(std::uint64_t bytes, bool human) {
  return human ? FormatWithPrefix(bytes, "", 1) : fmt::to_string(bytes);
}

std::string DescribeBytes(std::uint64_t bytes) {
  return fmt::format("{} ({})", bytes, FormatBytes(bytes));
}

std::string FormatPercent(std::uint64_t part, std::uint64_t whole, int if_empty) {
  const double percent =
      whole == 0 ? if_empty : 100 * static_cast<double>(part) / static_cast<double>(whole);
  return FormatDecimal(percent, 2) + '%';
}

std::string FormatColumns(const std::vector<std::vector<std::string>>& rows,
                          std::string_view alignments, std::string_view gap) {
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
      text += last ? "\n" : gap;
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
