#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"

// The files in which operators list hosts.
namespace weft {

/// UTF-8 of at most 16 MiB. It comes without a byte order mark, and with `\n` between its lines.
Result<std::string> ReadTextFile(const std::string& path);

/// The same, of bytes from elsewhere; `path` is for errors.
Result<std::string> CleanText(std::string text, const std::string& path);

struct WordLine {
  int number = 0;
  std::vector<std::string> words;
};

/// The lines that have any words before a `#`.
std::vector<WordLine> WordLines(std::string_view text);

}  // namespace weft
