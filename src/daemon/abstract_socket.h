#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <string>

#include "common/fd.h"
#include "common/result.h"

namespace weft {

/// Calls `attach`, which is bind or connect, for a Unix socket's name that is no file. Like a port,
/// such a name belongs to a network namespace, and goes with the socket that is bound to it.
inline Result<void> AttachToAbstractName(const Fd& socket, const std::string& name,
                                         int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  if (attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0) return {};
  return SystemError(errno, "using the socket @" + name);
}

}  // namespace weft
