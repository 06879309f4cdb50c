#include "datanode/transfer/short_circuit.h"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <cerrno>

#include "common/read_up_to.h"
#include "datanode/transfer/gate.h"
#include "datanode/transfer/loans.h"
#include "datanode/transfer/status.h"
#include "ec/meta_header.h"
#include "wire/data_transfer.h"
#include "wire/domain_socket.h"

namespace weft::datanode {
namespace {

/// No larger replica lies in a pack.
constexpr std::uint64_t kMaxCopiedReplicaBytes = 256 * kKiB;

/// Of the data, and of the checksums.
using LentFiles = std::array<Fd, 2>;

Loans::Slot SlotFrom(const hadoop::ShmSlot& slot) {
  return {{slot.shm_id().hi(), slot.shm_id().lo()}, slot.slot_index()};
}

Result<void> RequireLoans(const OperationContext& context, const wire::Socket& socket) {
  if (context.loans != nullptr && wire::IsDomainSocket(socket)) return {};
  return Fail(Code::kUnsupported, "short-circuit reads need the socket of dfs.domain.socket.path");
}

Result<Fd> DuplicateFd(int descriptor) {
  Fd copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy.valid()) return SystemError(errno, "copying a descriptor");
  return copy;
}

bool IsReadOnlyOfSize(int descriptor, std::uint64_t size) {
  return (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY && SizeOfFile(descriptor) == size;
}

/// A client takes the files at their word, whereas the index overrules them after a crash.
Result<void> RequireFilesMatchIndex(const ReplicaReader& replica) {
  const std::uint64_t length = replica.info().length;
  const ec::ChecksumSpec spec = replica.checksum();
  const int sums = replica.sums_file().descriptor;
  const std::uint64_t last_chunk = RoundDown(length, spec.chunk_bytes);
  std::string known(spec.SumsBytes(length - last_chunk), '\0');
  std::string stored = known;
  RETURN_IF_ERROR(replica.ReadSums(last_chunk, AsMutableBytes(known)));
  const auto position = static_cast<off_t>(ec::kMetaHeaderBytes + spec.SumsBytes(last_chunk));
  if (IsReadOnlyOfSize(replica.file().descriptor, length) &&
      IsReadOnlyOfSize(sums, ec::kMetaHeaderBytes + spec.SumsBytes(length)) &&
      pread(sums, stored.data(), stored.size(), position) == std::ssize(stored) &&
      stored == known) {
    return {};
  }
  return Fail(Code::kUnsupported, "its files differ from the index");
}

Result<LentFiles> OwnFilesOf(const ReplicaReader& replica) {
  // The lock stays with the client's descriptor, and keeps a truncation from cutting this file.
  if (flock(replica.file().descriptor, LOCK_SH | LOCK_NB) != 0) {
    return SystemError(errno, "locking its file");
  }
  RETURN_IF_ERROR(RequireFilesMatchIndex(replica));
  LentFiles files;
  ASSIGN_OR_RETURN(files[0], DuplicateFd(replica.file().descriptor));
  ASSIGN_OR_RETURN(files[1], DuplicateFd(replica.sums_file().descriptor));
  return files;
}

/// A pack holds other users' bytes too. A refusal would do, but Hadoop's client logs each one and
/// never frees its slot.
Result<LentFiles> CopyOfPacked(const ReplicaReader& replica, Loans& loans,
                               const std::optional<Loans::Slot>& slot) {
  const std::uint64_t length = replica.info().length;
  if (!slot || length > kMaxCopiedReplicaBytes)
    return Fail(Code::kUnsupported, "it lies in a pack");
  std::string meta = ec::MetaHeaderOf(replica.checksum());
  meta.resize(meta.size() + replica.checksum().SumsBytes(length));
  RETURN_IF_ERROR(loans.ChargeCopy(*slot, length + meta.size()));
  std::string data(length, '\0');
  RETURN_IF_ERROR(replica.Read(0, AsMutableBytes(data)));
  RETURN_IF_ERROR(replica.ReadSums(0, AsMutableBytes(meta).subspan(ec::kMetaHeaderBytes)));
  LentFiles files;
  ASSIGN_OR_RETURN(files[0], wire::MakeSealedFile(AsBytes(data), /*writable=*/false));
  ASSIGN_OR_RETURN(files[1], wire::MakeSealedFile(AsBytes(meta), /*writable=*/false));
  return files;
}

Result<LentFiles> FilesToLend(const OperationContext& context,
                              const hadoop::OpRequestShortCircuitFds& request,
                              const std::optional<Loans::Slot>& slot) {
  if (request.max_version() < wire::kShortCircuitVersion) {
    return Fail(Code::kUnsupported, "the client does not know the files' format");
  }
  const ReplicaName name = NameOf(request.header().block());
  // First, so that no change goes unnoticed.
  if (slot) RETURN_IF_ERROR(context.loans->Register(*slot, name.id));
  ASSIGN_OR_RETURN(const auto replica, context.store.Read(name));
  if (replica->info().state != ReplicaState::kFinalized) {
    return Fail(Code::kUnsupported, "it is being written");
  }
  const bool packed = replica->file().descriptor == replica->sums_file().descriptor;
  return packed ? CopyOfPacked(*replica, *context.loans, slot) : OwnFilesOf(*replica);
}

Result<void> PassFiles(wire::Socket& socket, const LentFiles& files, bool with_receipt) {
  RETURN_IF_ERROR(
      socket.SendDescriptors(with_receipt ? 1 : 0, std::array{files[0].get(), files[1].get()}));
  std::array<std::uint8_t, 1> receipt{};
  return with_receipt ? socket.Receive({receipt}) : Result<void>();
}

Outcome AnswerAboutSlots(wire::Socket& socket, const Result<void>& outcome) {
  hadoop::ShmResponse response;
  response.set_status(outcome ? hadoop::SUCCESS : StatusOf(outcome.error()));
  if (!outcome) response.set_error(outcome.error().message());
  return wire::SendMessage(socket, response) ? Ending::kReusable : Ending::kClose;
}

Result<Loans::NewSegment> SegmentFor(const OperationContext& context, const wire::Socket& socket) {
  RETURN_IF_ERROR(RequireLoans(context, socket));
  ASSIGN_OR_RETURN(Fd connection, DuplicateFd(socket.descriptor()));
  return context.loans->OpenSegment(std::move(connection));
}

}  // namespace

Outcome LendReplica(const OperationContext& context, wire::Socket& socket,
                    const hadoop::OpRequestShortCircuitFds& request) {
  if (const Result<void> possible = RequireLoans(context, socket); !possible) {
    return Failure{possible.error()};
  }
  const auto slot = request.has_slot() ? std::optional(SlotFrom(request.slot())) : std::nullopt;
  const Result<LentFiles> files = FilesToLend(context, request, slot);
  hadoop::BlockOpResponse response;
  // On any other refusal, Hadoop's client gives up the socket for ten minutes.
  response.set_status(files ? hadoop::SUCCESS : hadoop::ERROR_UNSUPPORTED);
  response.set_short_circuit_access_version(wire::kShortCircuitVersion);
  if (!files) {
    response.set_message(
        files.error().While(client::BlockName(request.header().block())).message());
  }
  const bool answered =
      wire::SendMessage(socket, response) &&
      (!files || PassFiles(socket, *files, request.supports_receipt_verification()));
  if (slot && !(files && answered)) std::ignore = context.loans->Release(*slot);
  return answered ? Ending::kReusable : Ending::kClose;
}

Outcome ReleaseLoan(const OperationContext& context, wire::Socket& socket) {
  hadoop::OpReleaseShortCircuitFds request;
  if (const Result<void> received = wire::ReceiveMessage(socket, request); !received) {
    return Failure{received.error().While("reading the request")};
  }
  const Result<void> possible = RequireLoans(context, socket);
  return AnswerAboutSlots(socket,
                          possible ? context.loans->Release(SlotFrom(request.slot())) : possible);
}

Outcome ShareSegment(const OperationContext& context, wire::Socket& socket) {
  hadoop::OpRequestShortCircuitShm request;
  if (const Result<void> received = wire::ReceiveMessage(socket, request); !received) {
    return Failure{received.error().While("reading the request")};
  }
  const Result<Loans::NewSegment> segment = SegmentFor(context, socket);
  if (!segment) return AnswerAboutSlots(socket, segment.error());
  hadoop::ShmResponse response;
  response.set_status(hadoop::SUCCESS);
  response.mutable_id()->set_hi(segment->id.first);
  response.mutable_id()->set_lo(segment->id.second);
  if (!wire::SendMessage(socket, response) ||
      !socket.SendDescriptors(0, std::array{segment->memory.get()})) {
    socket.Shutdown();
  }
  return Ending::kClose;
}

}  // namespace weft::datanode
