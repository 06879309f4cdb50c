#include "datanode/transfer/inlet.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "wire/packet_header.h"
#include "wire/poll.h"

namespace weft::datanode {
namespace {

// A busy writer's next packet is awaited in the receiving call, which saves a poll but which no
// handover can end. So that call is brief, and only a longer silence is polled through.
constexpr timeval kBriefWait{.tv_sec = 0, .tv_usec = 100'000};
constexpr int kNoAlarm = -1;

}  // namespace

Inlet::Inlet(wire::Socket& socket, const Handover* handover, Duration patience)
    : socket_(socket), handover_(handover), patience_(patience) {
  // What came behind the request.
  std::size_t count = 0;
  while (socket_.has_buffered() && socket_.Receive({MutableBytes(&memory_.at(count), 1)})) ++count;
  ahead_ = ByteView(memory_).first(count);
  setsockopt(socket_.descriptor(), SOL_SOCKET, SO_RCVTIMEO, &kBriefWait, sizeof kBriefWait);
}

Inlet::~Inlet() { socket_.SetReceiveTimeout(patience_); }

Result<std::optional<wire::PacketHeader>> Inlet::NextHeader() {
  while (ahead_.empty()) {
    if (handover_ != nullptr && handover_->begun()) return std::nullopt;
    const int alarm = handover_ == nullptr ? kNoAlarm : handover_->alarm();
    ASSIGN_OR_RETURN(const std::size_t count, ReceiveOrAwait(memory_, 0, alarm));
    ahead_ = ByteView(memory_).first(count);
  }
  ASSIGN_OR_RETURN(const wire::PacketHeader header,
                   wire::ReadPacketHeader([this](MutableBytes into) { return Fill(into); }));
  return header;
}

Result<void> Inlet::Fill(MutableBytes into) {
  const std::size_t taken = std::min(into.size(), ahead_.size());
  std::ranges::copy(ahead_.first(taken), into.begin());
  ahead_ = ahead_.subspan(taken);
  for (into = into.subspan(taken); !into.empty();) {
    ASSIGN_OR_RETURN(const std::size_t count, ReceiveOrAwait(into, MSG_WAITALL, kNoAlarm));
    into = into.subspan(count);
  }
  return {};
}

// Zero if it had to wait, which bytes or `alarm` have ended.
Result<std::size_t> Inlet::ReceiveOrAwait(MutableBytes into, int flags, int alarm) {
  const ssize_t count = recv(socket_.descriptor(), into.data(), into.size(), flags);
  if (count > 0) return static_cast<std::size_t>(count);
  if (count == 0) return Failure(Code::kUnreachable, 0);
  if (errno != EAGAIN && errno != EINTR) return Failure(Code::kUnreachable, errno);
  std::array<pollfd, 2> watched{{{.fd = socket_.descriptor(), .events = POLLIN, .revents = 0},
                                 {.fd = alarm, .events = POLLIN, .revents = 0}}};
  wire::PollAny(watched, patience_ - std::chrono::microseconds(kBriefWait.tv_usec));
  if (watched[0].revents == 0 && watched[1].revents == 0) return Failure(Code::kTimeout, ETIMEDOUT);
  return std::size_t{0};
}

Error Inlet::Failure(Code code, int number) const {
  const std::string what = "receiving from " + socket_.peer().ToString();
  if (number == 0) return Fail(code, "{}: the connection was closed", what);
  return {code, SystemError(number, what).message()};
}

}  // namespace weft::datanode
