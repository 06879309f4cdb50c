#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "datanode/store/records.h"

// The keys of a disk's index. See docs/formats/datanode-disk.md.
namespace weft::datanode::index_keys {

// The first byte of a key names its table.
inline constexpr std::string_view kRowTable = "r";
inline constexpr std::string_view kUnfinishedTable = "w";
inline constexpr std::string_view kLooseTable = "x";
inline constexpr std::string_view kMemberTable = "m";
inline constexpr std::string_view kProbeKey = "p";
inline constexpr std::string_view kCounterTable = "c";
inline constexpr std::string_view kReplicasCounter = "cn";
inline constexpr std::string_view kBytesCounter = "cb";
inline constexpr std::string_view kPackCounters = "cp";

std::string PoolPrefix(std::string_view table, std::string_view pool);
std::string WithNumber(std::string_view prefix, std::uint64_t number);
std::uint64_t LastNumber(std::string_view key);
std::string_view WithoutLastNumber(std::string_view key);
std::string KeyOf(std::string_view table, const BlockKey& block);
BlockKey BlockOf(std::string_view key);
std::string LooseKey(const FileKey& files);
std::string MemberKey(const PackPlace& place);

}  // namespace weft::datanode::index_keys
