#include "datanode/transfer/handover.h"

#include <fcntl.h>
#include <sys/eventfd.h>

#include "common/format_version.h"

namespace weft::datanode {

Result<hadoop::OpWriteBlock> PausedWrite::Request() const {
  constexpr std::size_t kVersionBytes = sizeof kHandoverVersion;
  hadoop::OpWriteBlock request;
  if (record.size() >= kVersionBytes) {
    const auto version = LoadBigEndian<std::uint32_t>(AsBytes(record).data());
    RETURN_IF_ERROR(CheckVersion("the handover", version, kHandoverVersion));
    if (request.ParseFromString(record.substr(kVersionBytes)) && upstream.valid() &&
        request.targets().empty() != mirror.valid()) {
      return request;
    }
  }
  return Fail(Code::kProtocol, "the handover is incomplete");
}

Handover::Ticket::Ticket(Handover& handover) : handover_(handover) {
  const std::scoped_lock lock(handover_.mutex_);
  ++handover_.tickets_;
}

Handover::Ticket::~Ticket() {
  const std::scoped_lock lock(handover_.mutex_);
  if (--handover_.tickets_ == 0) handover_.ticket_returned_.notify_all();
}

Handover::Handover() : alarm_(eventfd(0, EFD_CLOEXEC)) {}

void Handover::Add(const hadoop::OpWriteBlock& request, wire::Socket& upstream,
                   wire::Socket* mirror) {
  std::string record;
  AppendBigEndian(kHandoverVersion, record);
  request.AppendToString(&record);
  if (record.size() > kMaxPausedWriteBytes) return;
  // Other threads may yet shut the socket down, so its descriptor is given something harmless.
  const auto take = [this](const wire::Socket* socket) {
    if (socket == nullptr) return Fd();
    Fd taken(fcntl(socket->descriptor(), F_DUPFD_CLOEXEC, 0));
    dup3(alarm_.get(), socket->descriptor(), O_CLOEXEC);
    return taken;
  };
  PausedWrite write{
      .record = std::move(record), .upstream = take(&upstream), .mirror = take(mirror)};
  const std::scoped_lock lock(mutex_);
  paused_.push_back(std::move(write));
}

std::vector<PausedWrite> Handover::Collect(Duration patience) {
  begun_ = true;
  eventfd_write(alarm_.get(), 1);
  std::unique_lock lock(mutex_);
  ticket_returned_.wait_for(lock, patience, [this] { return tickets_ == 0; });
  return std::exchange(paused_, {});
}

}  // namespace weft::datanode
