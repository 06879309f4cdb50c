#pragma once

#include <cstdint>

#include "hadoop/data_transfer.pb.h"

namespace weft::wire {

/// What an ack says of the pipeline's `node`, which must be among its replies. As Java reads it,
/// the flags, where present, outrank the replies.
inline hadoop::Status StatusOfNode(const hadoop::PipelineAck& ack, int node) {
  constexpr std::uint32_t kFlagStatusMask = 0xF;
  if (node >= ack.flag_size()) return ack.reply(node);
  const auto status = static_cast<int>(ack.flag(node) & kFlagStatusMask);
  return hadoop::Status_IsValid(status) ? static_cast<hadoop::Status>(status) : hadoop::ERROR;
}

}  // namespace weft::wire
