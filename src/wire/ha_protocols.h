#pragma once

#include <string_view>

namespace weft::wire {

/// See proto/hadoop/ha_service.proto.
inline constexpr std::string_view kHaServiceProtocol = "org.apache.hadoop.ha.HAServiceProtocol";
/// See proto/weft/ha.proto.
inline constexpr std::string_view kWeftHaProtocol = "weft.HaProtocol";

}  // namespace weft::wire
