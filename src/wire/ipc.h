#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/result.h"

// What both ends of Hadoop IPC know.
namespace weft::wire {

inline constexpr std::string_view kClientProtocol =
    "org.apache.hadoop.hdfs.protocol.ClientProtocol";
inline constexpr std::string_view kClientDatanodeProtocol =
    "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol";
inline constexpr std::uint64_t kProtocolVersion = 1;

inline constexpr std::string_view kIpcMagic = "hrpc";
inline constexpr std::uint8_t kIpcVersion = 9;
inline constexpr std::size_t kMaxIpcFrameBytes = 128 * kMiB;

inline constexpr std::int32_t kUnknownCallId = -1;
inline constexpr std::int32_t kContextCallId = -3;
inline constexpr std::int32_t kPingCallId = -4;
inline constexpr std::int32_t kSaslCallId = -33;

/// Appends `message` behind its varint length.
void AppendDelimited(const google::protobuf::MessageLite& message, std::string& to);

/// Parses such a message off the front of `bytes`.
Result<void> TakeDelimited(std::string_view& bytes, google::protobuf::MessageLite& message);

/// Parses all of `bytes`; a missing required field is an error.
Result<void> ParseMessage(std::string_view bytes, google::protobuf::MessageLite& message);

/// A u32 length, then each message delimited.
std::string Frame(std::initializer_list<const google::protobuf::MessageLite*> messages);
void AppendFrame(std::initializer_list<const google::protobuf::MessageLite*> messages,
                 std::string& to);

/// The Java class that stock clients expect for a failure.
std::string_view ExceptionClassOf(Code code);
Code CodeOfException(std::string_view java_class);

}  // namespace weft::wire
