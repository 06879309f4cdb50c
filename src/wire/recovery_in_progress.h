#pragma once

#include <string_view>

namespace weft::wire {

/// A kAlreadyBeingCreated error whose message has these words, as both of Hadoop's do, is sent as
/// the exception below. Java's applications wait and try again after that one.
inline constexpr std::string_view kRecoveryInProgress = "recovery is in progress";
inline constexpr std::string_view kRecoveryInProgressException =
    "org.apache.hadoop.hdfs.protocol.RecoveryInProgressException";

}  // namespace weft::wire
