#include "client/session.h"
#include "common/log.h"
#include "datanode/webhdfs/transfers.h"
#include "hadoop/client_namenode.pb.h"

namespace weft::datanode {
namespace {

// What is being received, and the packet or parity that is being filled.
constexpr std::size_t kLeastUploadBytes = kMiB;
// With the packets that await their acknowledgement, or a stripe of RS-6-3.
constexpr std::size_t kMostUploadBytes = 9 * kMiB;

std::size_t UploadMemory(const HttpExchange& exchange) {
  // A short stripe is padded to the height of its first cell.
  const std::uint64_t body = std::min(exchange.body_bytes().value_or(kMiB), kMiB);
  return kLeastUploadBytes + ((kMostUploadBytes - kLeastUploadBytes) / kMiB * body);
}

/// A file that a request writes. The client that holds its lease serves other requests too, and
/// would keep it open for good, so a failure must let go of it.
class WebUpload {
 public:
  WebUpload(const WebTransfer& transfer, FileSystem fs, std::unique_ptr<OutputStream> file)
      : transfer_(transfer),
        fs_(std::move(fs)),
        file_(std::move(file)),
        by_id_(fmt::format("/.reserved/.inodes/{}", file_->inode_id())) {}

  Result<void> ReceiveAndClose() {
    const std::size_t stripe = file_->preferred_write_bytes();
    BufferBudget::Share wide_room;
    if (const std::size_t usual = kMostUploadBytes - kLeastUploadBytes; stripe > usual) {
      ASSIGN_OR_RETURN(wide_room, transfer_.Reserve(stripe - usual));
    }
    RETURN_IF_ERROR(transfer_.exchange.ReadBody(
        [this](std::string_view piece) { return file_->Write(piece); }));
    return file_->Close();
  }

  /// So that a part cannot be taken for the whole.
  Result<void> Remove() {
    ASSIGN_OR_RETURN(const bool held, StillHeld());
    return held ? fs_.Delete(by_id_) : Result<void>();
  }

  /// With what has been stored.
  Result<void> Release() {
    if (file_->Close()) return {};
    ASSIGN_OR_RETURN(const bool held, StillHeld());
    if (held) RETURN_IF_ERROR(fs_.RecoverLease(by_id_));
    return {};
  }

  /// `let_go` is what one of those two gave.
  Error Failure(const Error& cause, const Result<void>& let_go) const {
    Error failure = cause;
    if (!let_go) {
      transfer_.clients.Retire(fs_);
      failure = Fail(cause.code(), "{}; the file stays open: {}", cause.message(),
                     let_go.error().message());
    }
    LogWarning("the WebHDFS upload of {} failed: {}", transfer_.parameters.path(),
               failure.message());
    return failure;
  }

 private:
  /// Otherwise the file is closed, gone or another writer's.
  Result<bool> StillHeld() const {
    client::Session& session = *SessionOf(fs_);
    hadoop::FsyncRequest request;
    request.set_src(transfer_.parameters.path());
    request.set_client(session.transfer->client_name);
    request.set_file_id(file_->inode_id());
    const Result<void> held = session.namenode.Run("fsync", request, client::CallKind::kRepeatable);
    if (held) return true;
    const Code code = held.error().code();
    if (code == Code::kLeaseExpired || code == Code::kNotFound) return false;
    return held.error();
  }

  const WebTransfer& transfer_;
  const FileSystem fs_;
  const std::unique_ptr<OutputStream> file_;
  const std::string by_id_;
};

}  // namespace

Result<void> ServeWebCreate(const WebTransfer& transfer) {
  const std::string& path = transfer.parameters.path();
  ASSIGN_OR_RETURN(const auto creation, webhdfs::Creation::From(transfer.parameters));
  const CreateOptions options{
      .overwrite = creation.overwrite,
      .create_parents = creation.create_parents,
      .mode = static_cast<std::uint16_t>(creation.mode | creation.unmasked_mode),
      .replication = creation.replication,
      .block_bytes = creation.block_bytes,
      .replicate = creation.replicate};
  // The library takes the two modes as one and a umask.
  const auto umask = static_cast<std::uint16_t>(options.mode ^ creation.mode);
  ASSIGN_OR_RETURN(const FileSystem fs,
                   transfer.clients.For({.who = transfer.who, .umask = umask}));
  if (creation.must_exist) RETURN_IF_ERROR(fs.Stat(path));
  ASSIGN_OR_RETURN(const auto room, transfer.Reserve(UploadMemory(transfer.exchange)));
  ASSIGN_OR_RETURN(auto file, fs.Create(path, options));
  WebUpload upload(transfer, fs, std::move(file));
  if (const auto stored = upload.ReceiveAndClose(); !stored) {
    return upload.Failure(stored.error(), upload.Remove());
  }
  transfer.exchange.SetStatus(201);
  transfer.exchange.SetHeader("Location", fs.uri() + wire::HttpTarget{.path = path}.ToString());
  return transfer.AnswerNothing();
}

Result<void> ServeWebAppend(const WebTransfer& transfer) {
  ASSIGN_OR_RETURN(const FileSystem fs,
                   transfer.clients.For({.who = transfer.who, .appends = true}));
  ASSIGN_OR_RETURN(const auto room, transfer.Reserve(UploadMemory(transfer.exchange)));
  ASSIGN_OR_RETURN(auto file, fs.Append(transfer.parameters.path()));
  WebUpload upload(transfer, fs, std::move(file));
  if (const auto stored = upload.ReceiveAndClose(); !stored) {
    return upload.Failure(stored.error(), upload.Release());
  }
  return transfer.AnswerNothing();
}

}  // namespace weft::datanode
