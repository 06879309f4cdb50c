#pragma once

#include <absl/functional/function_ref.h>

#include "wire/data_transfer.h"

namespace weft::wire {

/// ReceivePacketHeader for a caller that does its own receiving. `fill` is asked for no byte beyond
/// the header.
Result<PacketHeader> ReadPacketHeader(absl::FunctionRef<Result<void>(MutableBytes)> fill);

}  // namespace weft::wire
