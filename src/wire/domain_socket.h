#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "wire/socket.h"

// The Unix domain socket of `dfs.domain.socket.path`.
namespace weft::wire {

/// That of the DataNode whose data port is `port`.
std::string SocketPathOf(std::string_view pattern, std::uint16_t port);

/// Refuses a path at which another user could put a socket of their own, and so pose as the
/// DataNode. The rules are Hadoop's.
Result<void> CheckSocketPath(const std::string& path);

/// Checks the path, replaces a socket that is there, and lets every user connect.
Result<Fd> ListenAtPath(const std::string& path);

/// Never waits. The peer's host is the path, and its port is 0.
Result<Socket> ConnectToPath(const std::string& path, Duration timeout);

bool IsDomainSocket(const Socket& socket);

}  // namespace weft::wire
