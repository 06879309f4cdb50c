#include "common/text_file.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "common/disk.h"

namespace weft {

Result<std::string> ReadTextFile(const std::string& path) {
  ASSIGN_OR_RETURN(std::string text, ReadWholeFile(LocalDisk(), path));
  return CleanText(std::move(text), path);
}

Result<std::string> CleanText(std::string text, const std::string& path) {
  constexpr std::size_t kMaxTextBytes = 16 * kMiB;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.size() > kMaxTextBytes) {
    return Fail(Code::kInvalidArgument, "{} has {} bytes, past the limit of {}", path, text.size(),
                kMaxTextBytes);
  }
  if (text.find('\0') != std::string::npos) {
    return Fail(Code::kInvalidArgument, "{} has zero bytes in it: save it as UTF-8 text", path);
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::vector<WordLine> WordLines(std::string_view text) {
  std::vector<WordLine> lines;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    ++number;
    std::vector<std::string> words =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\f"), absl::SkipEmpty());
    if (!words.empty()) lines.push_back({.number = number, .words = std::move(words)});
  }
  return lines;
}

}  // namespace weft
