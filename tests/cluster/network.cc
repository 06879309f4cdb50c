#include "cluster/network.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <filesystem>

#include "common/bytes.h"
#include "support/results.h"
#include "wire/socket.h"
#include "wire/socket_address.h"

namespace weft::test {
namespace {

constexpr const char* kAdvertisedHost = "127.0.0.1";
constexpr const char* kBoundHost = "127.0.0.2";
constexpr int kStopCheckMillis = 50;

Fd NewRelaySocket() {
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  wire::TuneSocket(fd.get(), true);
  return fd;
}

Result<Fd> ListenAt(const Address& address) {
  ASSIGN_OR_RETURN(const wire::SocketAddress local, wire::Resolve(address));
  Fd fd = NewRelaySocket();
  const int on = 1;
  setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(fd.get(), local.get(), local.size()) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    return SystemError(errno, "listening on " + address.ToString());
  }
  return fd;
}

/// What a descriptor of the dialling end of a connection links to, in /proc.
std::optional<std::string> SocketLink(const sockaddr_in& from, std::uint16_t to) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question{.header = {.nlmsg_len = sizeof question,
                        .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                        .nlmsg_flags = NLM_F_REQUEST},
             .body = {.sdiag_family = AF_INET,
                      .sdiag_protocol = IPPROTO_TCP,
                      .id = {.idiag_sport = from.sin_port,
                             .idiag_dport = htons(to),
                             .idiag_src = {from.sin_addr.s_addr},
                             .idiag_dst = {htonl(INADDR_LOOPBACK)},
                             .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  INVARIANT(send(kernel.get(), &question, sizeof question, 0) > 0, "the kernel has no sock_diag");
  recv(kernel.get(), &answer, sizeof answer, 0);
  if (answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || answer.body.idiag_inode == 0) {
    return std::nullopt;
  }
  return fmt::format("socket:[{}]", answer.body.idiag_inode);
}

bool HoldsSocket(pid_t pid, const std::string& link) {
  std::error_code gone;
  std::error_code closed;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", pid), gone), end;
       !gone && entry != end; entry.increment(gone)) {
    if (std::filesystem::read_symlink(*entry, closed) == link) return true;
  }
  return false;
}

/// Nothing if the dialler has hung up already.
std::optional<std::string> Dialler(const cli::LocalCluster& cluster, const sockaddr_in& from,
                                   std::uint16_t to) {
  const auto link = SocketLink(from, to);
  if (!link) return std::nullopt;
  for (const std::string& name : cluster.daemons()) {
    const auto pid = cluster.Pid(name);
    if (pid && HoldsSocket(*pid, *link)) return name;
  }
  return SocketLink(from, to) ? std::optional(kClients) : std::nullopt;
}

}  // namespace

Network::Network(cli::LocalCluster cluster)
    : cluster_(std::move(cluster)), wake_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  // A DataNode advertises the address that it binds, but its host name is the relay's.
  Must(cli::AmendSiteFiles(cluster_.conf_directory(),
                           {{"dfs.client.use.datanode.hostname", "true"}}));
  for (const std::string& name : cluster_.daemons()) {
    const Address bound{kBoundHost, Must(cluster_.EndpointOf(name)).port};
    cli::SiteSettings moved = {{"dfs.namenode.rpc-bind-host", kBoundHost},
                               {"dfs.journalnode.rpc-bind-host", kBoundHost},
                               {"dfs.datanode.use.datanode.hostname", "true"}};
    if (name.starts_with("dn")) moved["dfs.datanode.address"] = bound.ToString();
    Must(cli::AmendSiteFiles(cluster_.HomeOf(name) + "/conf", moved));
    entrances_.push_back({name, bound, Must(ListenAt({kAdvertisedHost, bound.port}))});
  }
  acceptor_ = std::jthread([this](const std::stop_token& stop) { AcceptUntil(stop); });
  relay_ = std::jthread([this](const std::stop_token& stop) { RelayUntil(stop); });
}

void Network::Cut(const Names& from, const Names& to) {
  const std::lock_guard lock(mutex_);
  for (const std::string& sender : from) {
    for (const std::string& receiver : to) {
      if (sender != receiver) cuts_.emplace(sender, receiver);
    }
  }
}

void Network::Separate(const Names& one, const Names& other) {
  Cut(one, other);
  Cut(other, one);
}

void Network::Heal(const std::string& name, const Names& others) {
  const auto heals = [&](const std::string& one, const std::string& other) {
    return one == name && (others.empty() || std::ranges::count(others, other) > 0);
  };
  const std::lock_guard lock(mutex_);
  std::erase_if(cuts_, [&](const auto& cut) {
    return heals(cut.first, cut.second) || heals(cut.second, cut.first);
  });
  eventfd_write(wake_.get(), 1);
}

void Network::Break(const std::string& name, const Names& others) {
  const auto joins = [&](const End& one, const End& other) {
    return one.owner == name && std::ranges::count(others, other.owner) > 0;
  };
  const std::lock_guard lock(mutex_);
  connections_.remove_if(
      [&](const Connection& ends) { return joins(ends[0], ends[1]) || joins(ends[1], ends[0]); });
  eventfd_write(wake_.get(), 1);
}

void Network::AcceptUntil(const std::stop_token& stop) {
  std::vector<pollfd> watched;
  watched.reserve(entrances_.size());
  for (const Entrance& entrance : entrances_) watched.push_back({entrance.listener.get(), POLLIN});
  while (!stop.stop_requested()) {
    poll(watched.data(), watched.size(), kStopCheckMillis);
    for (std::size_t i = 0; i < watched.size(); ++i) {
      if (watched[i].revents != 0) Admit(entrances_[i]);
    }
  }
}

void Network::Admit(const Entrance& entrance) {
  sockaddr_in peer{};
  socklen_t size = sizeof peer;
  Fd inbound(accept4(entrance.listener.get(), reinterpret_cast<sockaddr*>(&peer), &size,
                     SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!inbound.valid() || !cluster_.Pid(entrance.daemon)) return;
  const auto dialler = Dialler(cluster_, peer, entrance.bound.port);
  if (!dialler) return;
  Fd outbound = NewRelaySocket();
  const wire::SocketAddress target = Must(wire::Resolve(entrance.bound));
  if (connect(outbound.get(), target.get(), target.size()) != 0 && errno != EINPROGRESS) return;

  const std::lock_guard lock(mutex_);
  connections_.push_back(
      {End{*dialler, std::move(inbound)}, End{entrance.daemon, std::move(outbound)}});
  eventfd_write(wake_.get(), 1);
}

bool Network::IsCut(const End& from, const End& to) const {
  return !cuts_.empty() && cuts_.contains({from.owner, to.owner});
}

bool Network::Forward(End& from, const End& to) {
  if (from.unsent.empty()) {
    std::array<char, 64 * kKiB> bytes;
    const ssize_t count = recv(from.socket.get(), bytes.data(), bytes.size(), 0);
    if (count <= 0) return count < 0 && errno == EAGAIN;
    from.unsent.assign(bytes.data(), count);
  }
  const ssize_t sent = send(to.socket.get(), from.unsent.data(), from.unsent.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    from.unsent.erase(0, sent);
  } else if (errno != EAGAIN) {
    // The sender hears of it from the other direction, unless that is cut.
    from.unsent.clear();
  }
  return true;
}

void Network::RelayUntil(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    std::vector<pollfd> watched = {{wake_.get(), POLLIN}};
    const auto awaited = [](const End& from, const End& to) {
      return from.unsent.empty() ? pollfd{from.socket.get(), POLLIN}
                                 : pollfd{to.socket.get(), POLLOUT};
    };
    for (const auto& [near, far] : connections_) {
      if (!IsCut(near, far)) watched.push_back(awaited(near, far));
      if (!IsCut(far, near)) watched.push_back(awaited(far, near));
    }
    lock.unlock();
    poll(watched.data(), watched.size(), kStopCheckMillis);
    eventfd_t wakes = 0;
    eventfd_read(wake_.get(), &wakes);
    std::erase_if(watched, [](const pollfd& entry) { return entry.revents == 0; });
    lock.lock();

    const auto ends = [&](End& from, const End& to) {
      return std::ranges::count(watched, awaited(from, to).fd, &pollfd::fd) > 0 &&
             !IsCut(from, to) && !Forward(from, to);
    };
    connections_.remove_if(
        [&](Connection& both) { return ends(both[0], both[1]) || ends(both[1], both[0]); });
  }
}

}  // namespace weft::test
