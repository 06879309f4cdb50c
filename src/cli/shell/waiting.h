#pragma once

#include <functional>

#include "client/backoff.h"
#include "common/result.h"

namespace weft::cli {

/// Asks, at first quickly, until `holds` says yes or `limit` has passed.
inline Result<bool> HoldsWithin(Duration limit, const std::function<Result<bool>()>& holds) {
  client::Backoff backoff(SystemClock(), limit);
  while (true) {
    ASSIGN_OR_RETURN(const bool held, holds());
    if (held || !backoff.Pause()) return held;
  }
}

}  // namespace weft::cli
