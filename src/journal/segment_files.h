#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/disk.h"

// The names in the directory of one copy of a journal.
namespace weft::journal {

inline constexpr std::string_view kSegmentPrefix = "segment-";
inline constexpr std::string_view kSparePrefix = "spare-";
inline constexpr std::string_view kSetAsidePrefix = "damaged-";

std::string NumberedName(std::string_view prefix, std::uint64_t number);
std::string NumberedPath(const std::string& directory, std::string_view prefix,
                         std::uint64_t number);

/// In rising order.
Result<std::vector<std::uint64_t>> ListNumbered(Disk& disk, const std::string& directory,
                                                std::string_view prefix);

}  // namespace weft::journal
