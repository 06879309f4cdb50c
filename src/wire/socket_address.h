#pragma once

#include <sys/socket.h>

#include "common/address.h"
#include "common/result.h"

namespace weft::wire {

/// An IP address and port in the kernel's form.
class SocketAddress {
 public:
  SocketAddress(const sockaddr* address, socklen_t size);

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }

  /// With the host in numbers.
  Address Numeric() const;
  bool IsLoopback() const;

 private:
  sockaddr_storage storage_{};
  socklen_t size_;
};

/// Prefers IPv4, as Hadoop does. May wait on DNS.
Result<SocketAddress> Resolve(const Address& address);

}  // namespace weft::wire
