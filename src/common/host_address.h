#pragma once

#include <string_view>

#include "common/address.h"

namespace weft {

/// An entry of a list of hosts. As Address::Parse, but in lower case, the port is 0 unless it is
/// given, and an IPv6 address without a port needs no brackets.
Result<Address> ParseHostAddress(std::string_view text);

}  // namespace weft
