#pragma once

#include <string>

namespace weft {

/// Whether a name or an IP address is one of this host's. May wait on DNS.
bool IsOwnAddress(const std::string& host);

}  // namespace weft
