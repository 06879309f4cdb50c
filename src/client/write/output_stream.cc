#include "client/write/output_stream.h"

#include <algorithm>
#include <mutex>

#include "client/operations.h"
#include "client/write/block_writer.h"
#include "common/copy.h"
#include "hadoop/client_namenode.pb.h"
#include "wire/convert.h"

namespace weft::client {
namespace {

/// Cuts the caller's bytes into a BlockWriter's units, and remembers how the file ended.
class FileOutputStream final : public OutputStream {
 public:
  FileOutputStream(std::string path, std::unique_ptr<OpenFile> file,
                   std::unique_ptr<BlockWriter> writer)
      : path_(std::move(path)),
        unit_bytes_(writer->unit_bytes()),
        file_(std::move(file)),
        writer_(std::move(writer)) {}

  Result<void> Write(ByteView bytes) override {
    const std::scoped_lock lock(mutex_);
    if (!writer_) {
      RETURN_IF_ERROR(outcome_);
      return Fail(Code::kInvalidArgument, "writing {}: the stream is closed", path_);
    }
    const Result<void> written = WriteUnits(bytes);
    return written ? written : End(written);
  }

  Result<void> Close() override {
    const std::scoped_lock lock(mutex_);
    return writer_ ? End(Finish()) : outcome_;
  }

  std::size_t preferred_write_bytes() const override { return unit_bytes_; }

 private:
  Result<void> WriteUnits(ByteView bytes) {
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), unit_bytes_ - gathered_));
      bytes = bytes.subspan(part.size());
      if (part.size() == unit_bytes_) {
        RETURN_IF_ERROR(writer_->Write(part));
        continue;
      }
      CopyTo(part, writer_->NextUnit().subspan(gathered_));
      gathered_ += part.size();
      if (gathered_ == unit_bytes_) RETURN_IF_ERROR(WriteGathered());
    }
    return {};
  }

  Result<void> WriteGathered() {
    return writer_->Write(writer_->NextUnit().first(std::exchange(gathered_, 0)));
  }

  Result<void> Finish() {
    if (gathered_ > 0) RETURN_IF_ERROR(WriteGathered());
    RETURN_IF_ERROR(writer_->EndBlock());
    return file_->Complete();
  }

  /// Lets go of the DataNodes and the lease.
  Result<void> End(const Result<void>& outcome) {
    writer_.reset();
    file_.reset();
    if (!outcome) outcome_ = outcome.error().While("writing " + path_);
    return outcome_;
  }

  const std::string path_;
  const std::size_t unit_bytes_;
  std::mutex mutex_;  // Guards all below, and is what makes callers take turns.
  std::unique_ptr<OpenFile> file_;
  std::unique_ptr<BlockWriter> writer_;  // Null once the stream has ended.
  std::size_t gathered_ = 0;
  Result<void> outcome_;
};

Result<std::unique_ptr<BlockWriter>> WriterFor(OpenFile& file, const hadoop::FileStatus& status) {
  if (status.has_file_encryption_info()) {
    return Fail(Code::kUnsupported, "this client cannot write in an encryption zone");
  }
  if (!status.has_ec_policy()) return MakeReplicatedWriter(file);
  ASSIGN_OR_RETURN(const EcPolicy policy, wire::FromWire(status.ec_policy()));
  return MakeStripedWriter(file, policy);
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
  auto file = std::make_unique<OpenFile>(session, path, created.fs());
  Result<std::unique_ptr<BlockWriter>> writer = WriterFor(*file, created.fs());
  if (!writer) {
    // Only the reply tells which policy applies. If closing fails too, the lease will expire.
    static_cast<void>(file->Complete());
    return writer.error().While("creating " + path);
  }
  return std::make_unique<FileOutputStream>(path, std::move(file), *std::move(writer));
}

}  // namespace weft::client
