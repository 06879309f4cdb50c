#include "wire/socket_address.h"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cstring>
#include <memory>

namespace weft::wire {

SocketAddress::SocketAddress(const sockaddr* address, socklen_t size) : size_(size) {
  INVARIANT(size <= sizeof storage_, "a socket address of {} bytes", size);
  std::memcpy(&storage_, address, size);
}

Address SocketAddress::Numeric() const {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(get(), size_, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  // IPv6 keeps its port in the same place.
  return {.host = host.data(),
          .port = ntohs(reinterpret_cast<const sockaddr_in*>(&storage_)->sin_port)};
}

bool SocketAddress::IsLoopback() const {
  const std::string host = Numeric().host;
  return host.starts_with("127.") || host == "::1";
}

Result<SocketAddress> Resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int failure =
      getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (failure != 0) {
    return Fail(Code::kUnreachable, "looking up {}: {}", address.host, gai_strerror(failure));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return SocketAddress(entry->ai_addr, entry->ai_addrlen);
  }
  return SocketAddress(found->ai_addr, found->ai_addrlen);
}

}  // namespace weft::wire
