#include "datanode/transfer/dispatcher.h"

#include <chrono>
#include <type_traits>

#include "common/log.h"
#include "datanode/transfer/short_circuit.h"
#include "datanode/transfer/status.h"

namespace weft::datanode {
namespace {

// Closing with unread input resets the connection, which can overtake the error just sent.
constexpr std::chrono::seconds kLingerPatience{2};

template <typename Request>
const hadoop::BaseHeader& BaseOf(const Request& request) {
  if constexpr (requires { request.header().base_header(); }) {
    return request.header().base_header();
  } else {
    return request.header();
  }
}

Outcome RespondWithChecksum(wire::Socket& socket,
                            Result<hadoop::OpBlockChecksumResponse> checksum) {
  if (!checksum) return Failure{checksum.error()};
  hadoop::BlockOpResponse response;
  response.set_status(hadoop::SUCCESS);
  *response.mutable_checksum_response() = *std::move(checksum);
  return wire::SendMessage(socket, response) ? Ending::kReusable : Ending::kClose;
}

void ReportFailure(wire::Socket& socket, const Failure& failure, const std::string& subject) {
  LogWarning("{} from {} failed: {}", subject, socket.peer().ToString(), failure.error.message());
  if (!failure.responded) {
    hadoop::BlockOpResponse response;
    response.set_status(StatusOf(failure.error));
    response.set_first_bad_link(failure.bad_link);
    response.set_message(failure.error.message());
    if (!wire::SendMessage(socket, response)) return;
  }
  socket.Linger(kLingerPatience);
}

// Returns whether the connection can take another operation.
bool ConcludeOperation(wire::Socket& socket, const Outcome& outcome, const std::string& subject) {
  if (const auto* failure = std::get_if<Failure>(&outcome)) {
    ReportFailure(socket, *failure, subject);
    return false;
  }
  return std::get<Ending>(outcome) == Ending::kReusable;
}

}  // namespace

bool Dispatcher::Serve(wire::Socket& socket) {
  std::string subject = "A request";
  const Outcome outcome = Dispatch(socket, subject);
  return ConcludeOperation(socket, outcome, subject);
}

bool Dispatcher::Resume(wire::Socket& socket, const hadoop::OpWriteBlock& request, Fd mirror) {
  NoteWriter(socket, true);
  const Outcome outcome = ResumeWrite(context_, socket, request, std::move(mirror));
  NoteWriter(socket, false);
  return ConcludeOperation(socket, outcome,
                           "The resumed write of " + client::BlockName(BaseOf(request).block()));
}

Outcome Dispatcher::Dispatch(wire::Socket& socket, std::string& subject) {
  const Result<wire::Op> op = wire::ReceiveOp(socket);
  if (!op && op.error().code() == Code::kUnreachable) return Ending::kClose;
  if (!op) return Failure{op.error()};

  const int code = static_cast<int>(*op);
  const auto position = static_cast<std::size_t>(code - static_cast<int>(wire::Op::kWriteBlock));
  if (position >= kOpNames.size()) {
    return Failure{Fail(Code::kProtocol, "unknown data-transfer operation {}", code)};
  }
  subject = kOpNames[position];
  const LatencyMeter::Start start = LatencyMeter::Now();
  Outcome outcome = DispatchOp(*op, socket, subject);
  context_.meters.operations[position].RecordSince(start, std::holds_alternative<Ending>(outcome));
  return outcome;
}

Outcome Dispatcher::DispatchOp(wire::Op op, wire::Socket& socket, std::string& subject) {
  switch (op) {
    case wire::Op::kWriteBlock:
      return AdmitAndRun<hadoop::OpWriteBlock>(socket, subject);
    case wire::Op::kTransferBlock:
      return AdmitAndRun<hadoop::OpTransferBlock>(socket, subject);
    case wire::Op::kReadBlock:
      return AdmitAndRun<hadoop::OpReadBlock>(socket, subject);
    case wire::Op::kBlockChecksum:
      return AdmitAndRun<hadoop::OpBlockChecksum>(socket, subject);
    case wire::Op::kBlockGroupChecksum:
      return AdmitAndRun<hadoop::OpBlockGroupChecksum>(socket, subject);
    case wire::Op::kRequestShortCircuitFds:
      return AdmitAndRun<hadoop::OpRequestShortCircuitFds>(socket, subject);
    case wire::Op::kReleaseShortCircuitFds:
      return ReleaseLoan(context_, socket);
    case wire::Op::kRequestShortCircuitShm:
      return ShareSegment(context_, socket);
    default:
      return Failure{Fail(Code::kUnsupported, "this DataNode does not support {}", subject)};
  }
}

template <typename Request>
Outcome Dispatcher::AdmitAndRun(wire::Socket& socket, std::string& subject) {
  Request request;
  if (const Result<void> received = wire::ReceiveMessage(socket, request); !received) {
    return Failure{received.error().While("reading the request")};
  }
  const hadoop::BaseHeader& header = BaseOf(request);
  subject += " of " + client::BlockName(header.block());
  const Result<void> admitted = gate_.Admit({
      .caller_ip = socket.peer().host,
      .block = header.block(),
      .token = header.token(),
      .mode =
          std::is_same_v<Request, hadoop::OpWriteBlock> ? AccessMode::kWrite : AccessMode::kRead,
  });
  if (!admitted) return Failure{admitted.error()};
  return Run(socket, request);
}

Outcome Dispatcher::Run(wire::Socket& socket, const hadoop::OpWriteBlock& request) {
  NoteWriter(socket, true);
  Outcome outcome = WriteBlock(context_, socket, request);
  NoteWriter(socket, false);
  return outcome;
}

Outcome Dispatcher::Run(wire::Socket& socket, const hadoop::OpTransferBlock& request) {
  return NoteFailedRead(BaseOf(request).block(), TransferBlock(context_, socket, request));
}

Outcome Dispatcher::Run(wire::Socket& socket, const hadoop::OpReadBlock& request) {
  return NoteFailedRead(BaseOf(request).block(), ReadBlock(context_, socket, request));
}

Outcome Dispatcher::NoteFailedRead(const hadoop::ExtendedBlock& block, Outcome outcome) const {
  const auto* failure = std::get_if<Failure>(&outcome);
  if (failure == nullptr || !failure->bad_link.empty()) return outcome;
  const Code code = failure->error.code();
  if (code == Code::kIo || code == Code::kNotFound || code == Code::kChecksum) {
    context_.on_failed_read(NameOf(block));
  }
  return outcome;
}

Outcome Dispatcher::Run(wire::Socket& socket, const hadoop::OpBlockChecksum& request) {
  return RespondWithChecksum(socket, BlockChecksum(context_, request));
}

Outcome Dispatcher::Run(wire::Socket& socket, const hadoop::OpBlockGroupChecksum& request) {
  return RespondWithChecksum(socket, BlockGroupChecksum(context_, request));
}

Outcome Dispatcher::Run(wire::Socket& socket, const hadoop::OpRequestShortCircuitFds& request) {
  return LendReplica(context_, socket, request);
}

void Dispatcher::NoteWriter(const wire::Socket& socket, bool writing) {
  const std::scoped_lock lock(mutex_);
  if (writing) {
    writers_.insert(&socket);
  } else {
    writers_.erase(&socket);
  }
  writers_changed_.notify_all();
}

void Dispatcher::EvictWriters() {
  const std::scoped_lock lock(mutex_);
  for (const wire::Socket* socket : writers_) socket->Shutdown();
}

void Dispatcher::AwaitWriters(Duration patience) {
  std::unique_lock lock(mutex_);
  writers_changed_.wait_for(lock, patience, [this] { return writers_.empty(); });
}

}  // namespace weft::datanode
