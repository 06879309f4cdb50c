#include "client/read/local/local_node.h"

#include <array>

#include "client/read/local/slots.h"
#include "wire/data_transfer.h"
#include "wire/domain_socket.h"

namespace weft::client {
namespace {

struct PassedFiles {
  std::uint8_t byte = 0;
  std::vector<Fd> files;
};

/// What follows a response of success.
Result<PassedFiles> ReceiveFiles(wire::Socket& socket, std::size_t count) {
  PassedFiles passed;
  RETURN_IF_ERROR(socket.Receive({{&passed.byte, 1}}));
  passed.files = socket.TakeDescriptors();
  if (passed.files.size() != count) {
    return Fail(Code::kIo, "{} of {} descriptors arrived", passed.files.size(), count);
  }
  return passed;
}

/// None if the DataNode refuses.
Result<std::vector<Fd>> RequestFiles(wire::Socket& socket,
                                     const hadoop::OpRequestShortCircuitFds& request) {
  RETURN_IF_ERROR(wire::SendOp(socket, wire::Op::kRequestShortCircuitFds, request));
  hadoop::BlockOpResponse response;
  RETURN_IF_ERROR(wire::ReceiveMessage(socket, response));
  if (response.status() != hadoop::SUCCESS) return std::vector<Fd>();
  ASSIGN_OR_RETURN(PassedFiles passed, ReceiveFiles(socket, 2));
  constexpr std::array<std::uint8_t, 1> kReceipt{};
  if (passed.byte == 1) RETURN_IF_ERROR(socket.Send({kReceipt}));
  return std::move(passed.files);
}

/// Null if the DataNode refuses; otherwise it has taken the connection.
Result<std::shared_ptr<ClientSegment>> RequestSegment(std::optional<wire::Socket>& socket,
                                                      const std::string& client_name) {
  hadoop::OpRequestShortCircuitShm request;
  request.set_client_name(client_name);
  RETURN_IF_ERROR(wire::SendOp(*socket, wire::Op::kRequestShortCircuitShm, request));
  hadoop::ShmResponse response;
  RETURN_IF_ERROR(wire::ReceiveMessage(*socket, response));
  if (response.status() != hadoop::SUCCESS || !response.has_id()) return nullptr;
  ASSIGN_OR_RETURN(const PassedFiles passed, ReceiveFiles(*socket, 1));
  ASSIGN_OR_RETURN(wire::SlotSegment slots, wire::SlotSegment::Map(passed.files.front().get()));
  return std::make_shared<ClientSegment>(response.id(), std::move(slots),
                                         *std::exchange(socket, std::nullopt));
}

/// A refusal means that the slot was never registered, which is as good.
Result<void> SendRelease(wire::Socket& socket, const hadoop::ShmSlot& slot) {
  hadoop::OpReleaseShortCircuitFds request;
  *request.mutable_slot() = slot;
  RETURN_IF_ERROR(wire::SendOp(socket, wire::Op::kReleaseShortCircuitFds, request));
  hadoop::ShmResponse response;
  return wire::ReceiveMessage(socket, response);
}

}  // namespace

std::optional<wire::Socket> LocalNode::Connect() {
  std::optional<wire::Socket> idle = context_.connections.Take(address_);
  return idle ? std::move(idle) : ConnectAnew();
}

std::optional<wire::Socket> LocalNode::ConnectAnew() {
  if (const std::scoped_lock lock(mutex_); context_.clock.Now() < resting_until_) {
    return std::nullopt;
  }
  Result<wire::Socket> socket =
      wire::ConnectToPath(address_.host, context_.settings.slow_read_threshold);
  if (!socket) {
    Rest();
    return std::nullopt;
  }
  socket->ExpectDescriptors();
  return *std::move(socket);
}

void LocalNode::Rest() {
  const std::scoped_lock lock(mutex_);
  resting_until_ = context_.clock.Now() + context_.settings.local.rest_after_failure;
}

bool LocalNode::Run(const Exchange& exchange) {
  for (const bool anew : {false, true}) {
    std::optional<wire::Socket> socket = anew ? ConnectAnew() : context_.connections.Take(address_);
    if (!socket) continue;
    const Result<void> outcome = exchange(socket);
    if (outcome) {
      if (socket) context_.connections.Put(*std::move(socket));
      return true;
    }
    // A healthy node hangs up on a connection that has been idle.
    if (anew || outcome.error().code() != Code::kUnreachable) {
      Rest();
      break;
    }
  }
  return false;
}

std::unique_ptr<HeldSlot> LocalNode::TakeSlot() {
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(segments_, [](const auto& segment) { return !segment->connected(); });
    for (const std::shared_ptr<ClientSegment>& segment : segments_) {
      if (std::unique_ptr<HeldSlot> slot = segment->Take()) return slot;
    }
    if (segments_.size() >= kMaxSegments) return nullptr;
  }
  std::shared_ptr<ClientSegment> segment;
  Run([&](std::optional<wire::Socket>& socket) -> Result<void> {
    ASSIGN_OR_RETURN(segment, RequestSegment(socket, context_.client_name));
    return {};
  });
  if (!segment) return nullptr;
  const std::scoped_lock lock(mutex_);
  return segments_.emplace_back(std::move(segment))->Take();
}

std::shared_ptr<LocalReplica> LocalNode::Borrow(const hadoop::BaseHeader& block) {
  std::unique_ptr<HeldSlot> slot = TakeSlot();
  hadoop::OpRequestShortCircuitFds request;
  *request.mutable_header() = block;
  request.set_max_version(wire::kShortCircuitVersion);
  request.set_supports_receipt_verification(true);
  if (slot) *request.mutable_slot() = slot->name();
  std::vector<Fd> files;
  Run([&](std::optional<wire::Socket>& socket) -> Result<void> {
    ASSIGN_OR_RETURN(files, RequestFiles(*socket, request));
    return {};
  });
  if (files.empty()) return nullptr;
  const Result<ec::ChecksumSpec> checksum = LocalReplica::ChecksumIn(files[1]);
  if (!checksum) return nullptr;
  return std::make_shared<LocalReplica>(std::move(files[0]), std::move(files[1]), *checksum,
                                        std::move(slot));
}

void LocalNode::ReleaseSlots() {
  std::unique_lock lock(mutex_);
  // Closing a segment releases all its slots at once.
  std::erase_if(segments_, [](const auto& segment) {
    return !segment->has_held_slots() || !segment->connected();
  });
  const std::vector<std::shared_ptr<ClientSegment>> segments = segments_;
  lock.unlock();
  for (const std::shared_ptr<ClientSegment>& segment : segments) {
    for (const hadoop::ShmSlot& slot : segment->Dropped()) {
      if (!Run([&](auto& socket) { return SendRelease(*socket, slot); })) return;
      segment->Recycle(slot);
    }
  }
}

}  // namespace weft::client
