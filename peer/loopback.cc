// Preloaded into other people's servers: a bind to every address becomes one to loopback.
// MapReduce's application master and shuffle handler have no setting for that.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace {

int SystemBind(int socket, const void* address, socklen_t length) {
  return static_cast<int>(syscall(SYS_bind, socket, address, length));
}

int BindV4(int socket, sockaddr_in address) {
  if (address.sin_addr.s_addr == htonl(INADDR_ANY)) {
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  }
  return SystemBind(socket, &address, sizeof address);
}

int BindV6(int socket, sockaddr_in6 address) {
  // As ::ffff:127.0.0.1, since Java serves IPv4 clients from an IPv6 socket.
  constexpr in6_addr kMappedLoopback{{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 0, 0, 1}}};
  constexpr in6_addr kMappedAny{{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0, 0, 0, 0}}};
  if (IN6_IS_ADDR_UNSPECIFIED(&address.sin6_addr) ||
      std::memcmp(&address.sin6_addr, &kMappedAny, sizeof kMappedAny) == 0) {
    address.sin6_addr = kMappedLoopback;
  }
  return SystemBind(socket, &address, sizeof address);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int bind(int socket, const sockaddr* address, socklen_t length) noexcept {
  if (length >= sizeof(sockaddr_in) && address->sa_family == AF_INET) {
    return BindV4(socket, *reinterpret_cast<const sockaddr_in*>(address));
  }
  if (length >= sizeof(sockaddr_in6) && address->sa_family == AF_INET6) {
    return BindV6(socket, *reinterpret_cast<const sockaddr_in6*>(address));
  }
  return SystemBind(socket, address, length);
}
