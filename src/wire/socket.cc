#include "wire/socket.h"

#include <absl/container/inlined_vector.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include "wire/poll.h"
#include "wire/socket_address.h"

namespace weft::wire {
namespace {

// The kernel's timeout restarts with each call, even one that spent it all after moving a byte. So
// it gets a slice of ours, and slices without progress are counted.
constexpr int kTimeoutSlices = 16;

using Pieces = absl::InlinedVector<iovec, 8>;

void SetSliceOption(int fd, int option, Duration timeout) {
  const auto micros =
      std::max<std::int64_t>(timeout / kTimeoutSlices / std::chrono::microseconds(1), 1);
  const timeval slice{.tv_sec = micros / 1'000'000, .tv_usec = micros % 1'000'000};
  setsockopt(fd, SOL_SOCKET, option, &slice, sizeof slice);
}

/// Runs a blocking transfer until it moves something or ends; -1 with errno set on failure.
template <typename Transfer>
ssize_t UntilProgress(Transfer transfer) {
  for (int idle_slices = 0; idle_slices < kTimeoutSlices;) {
    const ssize_t moved = transfer();
    if (moved >= 0 || (errno != EAGAIN && errno != EINTR)) return moved;
    if (errno == EAGAIN) ++idle_slices;
  }
  errno = ETIMEDOUT;
  return -1;
}

/// Drops `count` bytes from the front.
void Consume(std::span<iovec>& pieces, std::size_t count) {
  while (!pieces.empty() && count >= pieces.front().iov_len) {
    count -= pieces.front().iov_len;
    pieces = pieces.subspan(1);
  }
  if (pieces.empty()) return;
  pieces.front().iov_base = static_cast<char*>(pieces.front().iov_base) + count;
  pieces.front().iov_len -= count;
}

msghdr MessageOf(std::span<iovec> pieces) {
  return {.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
}

struct DescriptorRoom {
  void AttachTo(msghdr& message, std::size_t count) {
    message.msg_control = bytes.data();
    message.msg_controllen = CMSG_SPACE(count * sizeof(int));
  }

  alignas(cmsghdr) std::array<char, CMSG_SPACE(Socket::kMaxDescriptors * sizeof(int))> bytes{};
};

void KeepDescriptors(const msghdr& message, std::vector<Fd>& kept) {
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return;
  for (std::size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header) + at, sizeof number);
    Fd fd(number);
    if (kept.size() < Socket::kMaxDescriptors) kept.push_back(std::move(fd));
  }
}

Error ConnectFailure(int number, const Address& peer) {
  return {number == ETIMEDOUT ? Code::kTimeout : Code::kUnreachable,
          SystemError(number, "connecting to " + peer.ToString()).message()};
}

Result<Socket> FinishConnect(Result<Fd> begun, const Address& peer, Instant deadline,
                             Duration timeout) {
  ASSIGN_OR_RETURN(Fd fd, std::move(begun));
  const bool ended = PollOne(fd.get(), POLLOUT, deadline - SystemClock().Now());
  int failure = ETIMEDOUT;
  socklen_t size = sizeof failure;
  if (ended) getsockopt(fd.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
  if (failure != 0) return ConnectFailure(failure, peer);
  return Socket(std::move(fd), peer, timeout);
}

}  // namespace

Result<Fd> BeginConnect(const Address& peer) {
  ASSIGN_OR_RETURN(const SocketAddress target, Resolve(peer));
  Fd fd(socket(target.get()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return SystemError(errno, "opening a socket");
  TuneSocket(fd.get(), target.IsLoopback());
  if (connect(fd.get(), target.get(), target.size()) != 0 && errno != EINPROGRESS) {
    return ConnectFailure(errno, peer);
  }
  return fd;
}

void SetPeerTimeout(int fd, std::chrono::seconds timeout) {
  const int probe_seconds = std::max(1, static_cast<int>(timeout.count() / 4));
  const auto millis = static_cast<int>(std::chrono::milliseconds(timeout).count());
  setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &probe_seconds, sizeof probe_seconds);
  setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof probe_seconds);
  setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &millis, sizeof millis);
}

void TuneSocket(int fd, bool loopback) {
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  // Loopback has no congestion, and BBR's pacing there costs up to 40%. Reno needs no privilege.
  constexpr std::string_view kUnpaced = "reno";
  if (loopback) setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, kUnpaced.data(), kUnpaced.size());
}

void SetBlocking(int fd) {
  int non_blocking = 0;
  ioctl(fd, FIONBIO, &non_blocking);
}

Result<Socket> Socket::Connect(const Address& peer, Duration timeout) {
  return std::move(ConnectAll({&peer, 1}, timeout).front());
}

std::vector<Result<Socket>> Socket::ConnectAll(std::span<const Address> peers, Duration timeout) {
  std::vector<Result<Fd>> begun;
  begun.reserve(peers.size());
  for (const Address& peer : peers) begun.push_back(BeginConnect(peer));
  const Instant deadline = SystemClock().Now() + timeout;
  std::vector<Result<Socket>> sockets;
  sockets.reserve(peers.size());
  for (std::size_t i = 0; i < peers.size(); ++i) {
    sockets.push_back(FinishConnect(std::move(begun[i]), peers[i], deadline, timeout));
  }
  return sockets;
}

Socket::Socket(Fd fd, Address peer, Duration timeout)
    : fd_(std::move(fd)),
      peer_(std::move(peer)),
      ahead_(std::make_unique_for_overwrite<std::array<std::uint8_t, kReadAheadBytes>>()) {
  SetBlocking(fd_.get());
  SetTimeout(timeout);
}

void Socket::SetTimeout(Duration timeout) const {
  SetSliceOption(fd_.get(), SO_SNDTIMEO, timeout);
  SetReceiveTimeout(timeout);
}

void Socket::SetReceiveTimeout(Duration timeout) const {
  SetSliceOption(fd_.get(), SO_RCVTIMEO, timeout);
}

Error Socket::Failure(int number, std::string_view activity) const {
  const std::string what = fmt::format("{} {}", activity, peer_.ToString());
  if (number == 0) return Fail(Code::kUnreachable, "{}: the connection was closed", what);
  return {number == ETIMEDOUT ? Code::kTimeout : Code::kUnreachable,
          SystemError(number, what).message()};
}

Result<void> Socket::Send(std::initializer_list<ByteView> parts, bool more) {
  Pieces storage;
  for (const ByteView part : parts) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): iovec has no const form.
    if (!part.empty()) storage.push_back({const_cast<std::uint8_t*>(part.data()), part.size()});
  }
  const int flags = MSG_NOSIGNAL | (more ? MSG_MORE : 0);
  for (std::span<iovec> pieces(storage.data(), storage.size()); !pieces.empty();) {
    const msghdr message = MessageOf(pieces);
    const ssize_t sent = UntilProgress([&] { return sendmsg(fd_.get(), &message, flags); });
    if (sent < 0) return Failure(errno, "sending to");
    Consume(pieces, sent);
  }
  return {};
}

Result<void> Socket::SendFile(int file, std::uint64_t offset, std::size_t length) {
  auto position = static_cast<off_t>(offset);
  while (length > 0) {
    const ssize_t sent =
        UntilProgress([&] { return sendfile(fd_.get(), file, &position, length); });
    if (sent < 0 && errno == EIO) return SystemError(EIO, "reading a file to send");
    if (sent < 0) return Failure(errno, "sending to");
    if (sent == 0) return Fail(Code::kIo, "the file to send ends at byte {}", position);
    length -= sent;
  }
  return {};
}

Result<void> Socket::SendDescriptors(std::uint8_t byte, std::span<const int> descriptors) {
  INVARIANT(descriptors.size() <= kMaxDescriptors, "{} descriptors", descriptors.size());
  iovec piece{&byte, 1};
  msghdr message = MessageOf({&piece, 1});
  DescriptorRoom room;
  room.AttachTo(message, descriptors.size());
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  if (UntilProgress([&] { return sendmsg(fd_.get(), &message, MSG_NOSIGNAL); }) < 0) {
    return Failure(errno, "passing descriptors to");
  }
  return {};
}

MutableBytes Socket::TakeBuffered(MutableBytes into) {
  const std::size_t count = std::min(into.size(), ahead_end_ - ahead_begin_);
  std::copy_n(ahead_->data() + ahead_begin_, count, into.data());
  ahead_begin_ += count;
  return into.subspan(count);
}

Result<void> Socket::Receive(std::initializer_list<MutableBytes> parts) {
  Pieces storage;
  std::size_t wanted = 0;
  for (const MutableBytes part : parts) {
    const MutableBytes rest = TakeBuffered(part);
    if (!rest.empty()) storage.push_back({rest.data(), rest.size()});
    wanted += rest.size();
  }
  // Waiting for everything saves calls on a large read; reading ahead saves them on a small one.
  const bool read_ahead = wanted < kReadAheadBytes;
  if (read_ahead) storage.push_back({ahead_->data(), ahead_->size()});
  const int flags = MSG_CMSG_CLOEXEC | (read_ahead ? 0 : MSG_WAITALL);
  for (std::span<iovec> pieces(storage.data(), storage.size()); wanted > 0;) {
    msghdr message = MessageOf(pieces);
    DescriptorRoom room;
    if (expects_descriptors_) room.AttachTo(message, kMaxDescriptors);
    const ssize_t received = UntilProgress([&] { return recvmsg(fd_.get(), &message, flags); });
    if (received <= 0) return Failure(received == 0 ? 0 : errno, "receiving from");
    KeepDescriptors(message, descriptors_);
    const std::size_t used = std::min<std::size_t>(received, wanted);
    ahead_begin_ = 0;
    ahead_end_ = received - used;
    wanted -= used;
    Consume(pieces, used);
  }
  return {};
}

bool Socket::WaitReadable(Duration patience) const {
  return has_buffered() || PollOne(fd_.get(), POLLIN, patience);
}

void Socket::Linger(Duration patience) {
  shutdown(fd_.get(), SHUT_WR);
  ahead_begin_ = ahead_end_;
  const Instant deadline = SystemClock().Now() + patience;
  for (Duration left = patience; left > Duration::zero() && WaitReadable(left);
       left = deadline - SystemClock().Now()) {
    if (recv(fd_.get(), nullptr, kMiB, MSG_TRUNC | MSG_DONTWAIT) <= 0) return;
  }
}

void Socket::Shutdown() const { shutdown(fd_.get(), SHUT_RDWR); }

}  // namespace weft::wire
