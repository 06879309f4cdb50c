#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>

#include "common/address.h"
#include "common/fd.h"

namespace weft::test {

/// A port that the system has picked. Bound but not listening, it stays free for a daemon.
class HeldPort {
 public:
  HeldPort() {
    const int on = 1;
    sockaddr_in bound{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&bound);
    socklen_t size = sizeof bound;
    if (setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(socket_.get(), generic, size) != 0 ||
        getsockname(socket_.get(), generic, &size) != 0) {
      throw std::runtime_error("no free port");
    }
    address_ = {.host = "127.0.0.1", .port = ntohs(bound.sin_port)};
  }

  const Address& address() const { return address_; }

 private:
  Fd socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  Address address_;
};

}  // namespace weft::test
