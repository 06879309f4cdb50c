#include "datanode/server/keeper.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "common/process.h"
#include "common/text.h"
#include "common/thread_pool.h"
#include "daemon/abstract_socket.h"
#include "wire/poll.h"

namespace weft::datanode {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kKeeperWord = "keep-connections";
constexpr int kKeeperListenerFd = 3;
constexpr timeval kKeeperCallLimit{.tv_sec = 2, .tv_usec = 0};
constexpr milliseconds kHangUpCheckPeriod{100};

// One message: a record, with a descriptor or two.
struct KeeperMessage {
  KeeperMessage(char* bytes, std::size_t size) : piece{bytes, size} {}

  iovec piece;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> control{};
  msghdr header{.msg_iov = &piece,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

Result<Fd> KeeperSocket(const std::string& uuid, int (*attach)(int, const sockaddr*, socklen_t)) {
  Fd fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &kKeeperCallLimit, sizeof kKeeperCallLimit);
  RETURN_IF_ERROR(AttachToAbstractName(fd, "weft-datanode-" + uuid, attach));
  return fd;
}

// Also bounds the calls on it.
bool IsOurOwn(const Fd& connection) {
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO}) {
    setsockopt(connection.get(), SOL_SOCKET, option, &kKeeperCallLimit, sizeof kKeeperCallLimit);
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

Result<void> SendWrite(const Fd& connection, PausedWrite& write) {
  const std::array descriptors{write.upstream.get(), write.mirror.get()};
  const std::size_t bytes = (write.mirror.valid() ? 2 : 1) * sizeof(int);
  KeeperMessage message(write.record.data(), write.record.size());
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(bytes);
  std::memcpy(CMSG_DATA(rights), descriptors.data(), bytes);
  message.header.msg_controllen = CMSG_SPACE(bytes);
  if (sendmsg(connection.get(), &message.header, MSG_NOSIGNAL) >= 0) return {};
  return SystemError(errno, "passing a connection on");
}

// Each that has gone is forgotten, since whoever has it may read on, and so outdate its record.
Result<void> SendWrites(const Fd& connection, std::vector<PausedWrite>& writes) {
  for (; !writes.empty(); writes.pop_back()) {
    if (writes.back().upstream.valid()) RETURN_IF_ERROR(SendWrite(connection, writes.back()));
  }
  return {};
}

// Up to the connection's end, or its failure.
std::vector<PausedWrite> ReceiveWrites(const Fd& connection) {
  std::vector<PausedWrite> writes;
  std::string buffer(kMaxPausedWriteBytes, '\0');
  while (true) {
    KeeperMessage message(buffer.data(), buffer.size());
    const ssize_t size = recvmsg(connection.get(), &message.header, MSG_CMSG_CLOEXEC);
    if (size <= 0) return writes;
    std::array descriptors{-1, -1};
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&message.header)) {
      std::memcpy(descriptors.data(), CMSG_DATA(rights),
                  std::min(sizeof descriptors, rights->cmsg_len - CMSG_LEN(0)));
    }
    writes.push_back({buffer.substr(0, size), Fd(descriptors[0]), Fd(descriptors[1])});
  }
}

Result<void> SpawnKeeper(const Fd& listener, Duration patience) {
  const Fd nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  // By this name even after an upgrade has replaced the file.
  RETURN_IF_ERROR(Spawn(
      {"/proc/self/exe", std::string(kKeeperWord), std::to_string(patience / milliseconds(1))},
      {.outputs = {nowhere.get(), nowhere.get(), listener.get()},
       .ties = SpawnOptions::Ties::kOwnSession}));
  return {};
}

// The first to connect brings the writes, and the second takes them.
void Keep(Duration patience) {
  const Instant deadline = SystemClock().Now() + patience;
  std::optional<std::vector<PausedWrite>> writes;
  while (SystemClock().Now() < deadline && (!writes || !writes->empty())) {
    if (wire::PollOne(kKeeperListenerFd, POLLIN, kHangUpCheckPeriod)) {
      const Fd visitor(accept(kKeeperListenerFd, nullptr, nullptr));
      if (!IsOurOwn(visitor)) continue;
      if (writes && SendWrites(visitor, *writes)) return;
      if (!writes) writes = ReceiveWrites(visitor);
    } else if (writes) {
      std::erase_if(*writes, [](const PausedWrite& write) {
        return wire::PollOne(write.upstream.get(), POLLRDHUP, Duration::zero());
      });
    }
  }
}

}  // namespace

Result<void> LeaveWithKeeper(const std::string& uuid, std::vector<PausedWrite> writes,
                             Duration patience) {
  ASSIGN_OR_RETURN(const Fd listener, KeeperSocket(uuid, bind));
  if (listen(listener.get(), SOMAXCONN) != 0) return SystemError(errno, "listening for a keeper");
  ASSIGN_OR_RETURN(const Fd connection, KeeperSocket(uuid, connect));
  RETURN_IF_ERROR(SpawnKeeper(listener, patience));
  return SendWrites(connection, writes);
}

std::vector<PausedWrite> TakeFromKeeper(const std::string& uuid) {
  const Result<Fd> connection = KeeperSocket(uuid, connect);
  if (!connection || !IsOurOwn(*connection)) return {};
  return ReceiveWrites(*connection);
}

std::optional<int> RunIfKeeper(std::span<const std::string> words) {
  if (words.size() != 2 || words[0] != kKeeperWord) return std::nullopt;
  NameThisThread("weft-keeper");
  Keep(milliseconds(ParseInteger<std::int64_t>(words[1]).value_or(0)));
  return 0;
}

}  // namespace weft::datanode
