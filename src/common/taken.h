#pragma once

#include "weft/result.h"

namespace weft {

/// Whether a create or an append was refused because the file is open, or still being closed.
constexpr bool HasOtherWriter(Code refusal) {
  return refusal == Code::kAlreadyBeingCreated || refusal == Code::kRecoveryInProgress;
}

/// Whether a create was refused because something has that name.
constexpr bool IsNameTaken(Code refusal) {
  return refusal == Code::kAlreadyExists || HasOtherWriter(refusal);
}

}  // namespace weft
