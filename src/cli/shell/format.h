#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/byte_text.h"
#include "common/local_time.h"
#include "weft/types.h"

// Values as Hadoop's commands print them. Scripts parse these.
namespace weft::cli {

/// `1536`, or if `human`, `1.5 K`.
std::string FormatSize(std::uint64_t bytes, bool human);

/// `1536 (1.50 KB)`.
std::string DescribeBytes(std::uint64_t bytes);

/// `12.50%`; `if_empty` is the percentage when `whole` is zero.
std::string FormatPercent(std::uint64_t part, std::uint64_t whole, int if_empty);

/// Lines of cells, with `gap` between. `alignments` has a `<` or `>` for each column.
std::string FormatColumns(const std::vector<std::vector<std::string>>& rows,
                          std::string_view alignments, std::string_view gap = "  ");

/// `rwxr-xr-t`.
std::string FormatMode(std::uint16_t mode);

/// With `?` for each character that a terminal would not simply show.
std::string HideUnprintable(std::string_view text);

}  // namespace weft::cli
