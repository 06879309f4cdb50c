#pragma once

#include <string_view>

// See proto/hadoop/operator_calls.proto.
namespace weft::wire {

inline constexpr std::string_view kGetGroupsProtocol =
    "org.apache.hadoop.tools.GetUserMappingsProtocol";
inline constexpr std::string_view kRefreshGroupsProtocol =
    "org.apache.hadoop.security.RefreshUserMappingsProtocol";

}  // namespace weft::wire
