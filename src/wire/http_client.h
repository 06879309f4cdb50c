#pragma once

#include <functional>
#include <string_view>

#include "common/address.h"
#include "common/clock.h"
#include "wire/http_target.h"

namespace weft::wire {

/// Hands `take` the body of a GET as it arrives. Fails on any status but 200, on a body that is cut
/// short, and when the server is silent for `patience`.
Result<void> HttpGet(const Address& server, const HttpTarget& target, Duration patience,
                     const std::function<Result<void>(std::string_view)>& take);

}  // namespace weft::wire
