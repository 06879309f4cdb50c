#include "common/own_address.h"

#include <netdb.h>
#include <sys/socket.h>

#include <memory>

#include "common/fd.h"

namespace weft {

// Only an address of this host's can be bound.
bool IsOwnAddress(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (const addrinfo* at = found; at != nullptr; at = at->ai_next) {
    const Fd probe(socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (probe.valid() && bind(probe.get(), at->ai_addr, at->ai_addrlen) == 0) return true;
  }
  return false;
}

}  // namespace weft
