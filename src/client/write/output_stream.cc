#include "client/write/output_stream.h"

#include <atomic>
#include <mutex>

#include "client/operations.h"
#include "client/write/block_writer.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/rewriting.pb.h"
#include "wire/convert.h"

namespace weft::client {
namespace {

/// Makes callers take turns at a BlockWriter, and remembers how the file ended.
class FileOutputStream final : public OutputStream {
 public:
  FileOutputStream(std::unique_ptr<OpenFile> file, std::unique_ptr<BlockWriter> writer,
                   std::uint64_t length)
      : path_(file->path()),
        inode_id_(file->inode_id()),
        unit_bytes_(writer->unit_bytes()),
        length_(length),
        file_(std::move(file)),
        writer_(std::move(writer)) {}

  Result<void> Write(ByteView bytes) override {
    const std::scoped_lock lock(mutex_);
    RETURN_IF_ERROR(CheckOpen());
    if (const Result<void> written = writer_->Write(bytes); !written) return End(written);
    length_ += bytes.size();
    return {};
  }

  Result<void> Flush() override { return FlushWith({}); }

  Result<void> Sync(const SyncOptions& options) override {
    return FlushWith({.to_disk = true, .update_length = options.update_length});
  }

  Result<void> Close() override {
    const std::scoped_lock lock(mutex_);
    if (!writer_) return outcome_;
    const Result<void> finished = writer_->Finish();
    return End(finished ? file_->Complete() : finished);
  }

  std::vector<std::string> CurrentPipeline() override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> addresses;
    if (!flushing()) return addresses;
    for (const Target& target : flushing()->targets()) {
      addresses.push_back(wire::TransferAddress(target.node.id()).ToString());
    }
    return addresses;
  }

  std::uint64_t Tell() const override { return length_; }
  std::uint64_t inode_id() const override { return inode_id_; }
  std::size_t preferred_write_bytes() const override { return unit_bytes_; }

 private:
  FlushingWriter* flushing() const { return dynamic_cast<FlushingWriter*>(writer_.get()); }

  Result<void> CheckOpen() const {
    if (writer_) return {};
    RETURN_IF_ERROR(outcome_);
    return Fail(Code::kInvalidArgument, "writing {}: the stream is closed", path_);
  }

  Result<void> FlushWith(FlushOptions options) {
    const std::scoped_lock lock(mutex_);
    RETURN_IF_ERROR(CheckOpen());
    if (!flushing()) {
      return Fail(Code::kUnsupported,
                  "{} is erasure-coded, so only closing it makes its bytes safe; a file that must "
                  "be flushed has to be created with replicas",
                  path_);
    }
    const Result<void> flushed = flushing()->Flush(options);
    return flushed ? flushed : End(flushed);
  }

  /// Lets go of the DataNodes and the lease.
  Result<void> End(const Result<void>& outcome) {
    writer_.reset();
    if (!outcome) outcome_ = file_->Diagnose(outcome.error()).While("writing " + path_);
    file_.reset();
    return outcome_;
  }

  const std::string path_;
  const std::uint64_t inode_id_;
  const std::size_t unit_bytes_;
  std::atomic<std::uint64_t> length_;
  std::mutex mutex_;  // Guards all below, and is what makes callers take turns.
  std::unique_ptr<OpenFile> file_;
  std::unique_ptr<BlockWriter> writer_;  // Null once the stream has ended.
  Result<void> outcome_;
};

Result<std::unique_ptr<BlockWriter>> WriterFor(OpenFile& file, const hadoop::FileStatus& status,
                                               std::optional<hadoop::LocatedBlock> partial) {
  if (status.has_file_encryption_info()) {
    return Fail(Code::kUnsupported, "this client cannot write in an encryption zone");
  }
  if (!status.has_ec_policy()) return MakeReplicatedWriter(file, std::move(partial));
  ASSIGN_OR_RETURN(const EcPolicy policy, wire::FromWire(status.ec_policy()));
  return MakeStripedWriter(file, policy);
}

Result<std::unique_ptr<OutputStream>> StreamFor(std::unique_ptr<OpenFile> file,
                                                const hadoop::FileStatus& status,
                                                std::optional<hadoop::LocatedBlock> partial) {
  Result<std::unique_ptr<BlockWriter>> writer = WriterFor(*file, status, std::move(partial));
  if (!writer) {
    // Only the reply tells which policy applies. If closing fails too, the lease will expire.
    static_cast<void>(file->Complete());
    return writer.error().While("opening " + file->path());
  }
  return std::make_unique<FileOutputStream>(std::move(file), *std::move(writer), status.length());
}

}  // namespace

Result<std::unique_ptr<OutputStream>> CreateFile(const std::shared_ptr<Session>& session,
                                                 const std::string& path,
                                                 const CreateOptions& options) {
  ASSIGN_OR_RETURN(const auto request, CreateRequestFor(*session, path, options));
  ASSIGN_OR_RETURN(const auto created, session->namenode.Call<hadoop::FileStatusResponse>(
                                           "create", request, CallKind::kAtMostOnce));
  // A striped file's block size is rounded down to whole cells.
  if (!created.fs().has_ec_policy() && created.fs().blocksize() != request.block_size()) {
    return Fail(Code::kProtocol, "the NameNode gave {} blocks of {} bytes, not {}", path,
                created.fs().blocksize(), request.block_size());
  }
  return StreamFor(std::make_unique<OpenFile>(session, path, created.fs()), created.fs(), {});
}

Result<std::unique_ptr<OutputStream>> AppendToFile(const std::shared_ptr<Session>& session,
                                                   const std::string& path,
                                                   const AppendOptions& options) {
  hadoop::AppendRequest request;
  request.set_src(path);
  request.set_client_name(session->transfer->client_name);
  request.set_flag(hadoop::APPEND | (options.new_block ? hadoop::NEW_BLOCK : 0));
  const auto opened =
      session->namenode.Call<hadoop::AppendResponse>("append", request, CallKind::kAtMostOnce);
  // Apache's NameNode must be told that a striped file is to get a new group.
  if (!opened && opened.error().code() == Code::kUnsupported && !options.new_block) {
    return AppendToFile(session, path, {.new_block = true});
  }
  RETURN_IF_ERROR(opened);
  const hadoop::FileStatus& status = opened->stat();
  if (status.blocksize() == 0) {
    return Fail(Code::kProtocol, "the NameNode gave no block size for {}", path);
  }
  auto file = std::make_unique<OpenFile>(session, path, status);
  std::optional<hadoop::LocatedBlock> partial;
  if (opened->has_block()) {
    const hadoop::LocatedBlock& last = opened->block();
    file->FinishBlock(last.b());
    if (!last.locs().empty() && last.b().num_bytes() < status.blocksize()) partial = last;
  }
  return StreamFor(std::move(file), status, std::move(partial));
}

}  // namespace weft::client
