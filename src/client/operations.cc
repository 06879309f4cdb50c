#include "client/operations.h"

#include "client/status_decoder.h"

namespace weft::client {
namespace {

Error NoSuchPath(std::string_view path) { return Fail(Code::kNotFound, "{} does not exist", path); }

}  // namespace

Result<void> StatOperation::Prepare(const Session& session, std::string_view path) {
  ASSIGN_OR_RETURN(*request_.mutable_src(), session.Resolve(path));
  return {};
}

Progress<FileStatus> StatOperation::Read() {
  if (!response_.has_fs()) return NoSuchPath(request_.src());
  return DecodeStatus(response_.fs(), request_.src());
}

Result<void> ListOperation::Prepare(const Session& session, std::string_view path) {
  ASSIGN_OR_RETURN(*request_.mutable_src(), session.Resolve(path));
  request_.set_start_after("");
  request_.set_need_location(false);
  return {};
}

Progress<std::vector<FileStatus>> ListOperation::Read() {
  if (!response_.has_dir_list()) return NoSuchPath(request_.src());
  ASSIGN_OR_RETURN(const auto after, DecodeListing(response_.dir_list(), request_.src(), entries_));
  if (!after) return std::move(entries_);
  request_.set_start_after(*after);
  return std::nullopt;
}

Result<void> MkdirsOperation::Prepare(const Session& session, std::string_view path,
                                      std::uint16_t mode, bool create_parents) {
  ASSIGN_OR_RETURN(*request_.mutable_src(), session.Resolve(path));
  request_.mutable_masked()->set_perm(mode & ~session.settings.umask);
  request_.mutable_unmasked()->set_perm(mode);
  request_.set_create_parent(create_parents);
  return {};
}

Progress<void> MkdirsOperation::Read() const {
  if (!response_.result()) return Fail(Code::kIo, "the NameNode did not create {}", request_.src());
  return Result<void>();
}

Result<void> CreateEmptyOperation::Prepare(const Session& session, std::string_view path,
                                           const CreateOptions& options) {
  ASSIGN_OR_RETURN(std::string absolute, session.Resolve(path));
  ASSIGN_OR_RETURN(create_, CreateRequestFor(session, std::move(absolute), options));
  return {};
}

Exchange CreateEmptyOperation::exchange() {
  if (complete_) return {"complete", *complete_, completed_, CallKind::kRepeatable};
  return {"create", create_, created_, CallKind::kAtMostOnce};
}

Progress<void> CreateEmptyOperation::Read() {
  if (!complete_) {
    complete_ = CompleteRequestFor(create_.src(), created_.fs().file_id(), create_.client_name());
    return std::nullopt;
  }
  // With no block, there is no DataNode's report to wait for.
  if (!completed_.result()) return Fail(Code::kIo, "the NameNode did not close {}", create_.src());
  return Result<void>();
}

Result<void> RenameOperation::Prepare(const Session& session, std::string_view from,
                                      std::string_view to, bool overwrite, bool to_trash) {
  ASSIGN_OR_RETURN(*request_.mutable_src(), session.Resolve(from));
  ASSIGN_OR_RETURN(*request_.mutable_dst(), session.Resolve(to));
  request_.set_overwrite_dest(overwrite);
  if (to_trash) request_.set_move_to_trash(true);
  return {};
}

Result<void> DeleteOperation::Prepare(const Session& session, std::string_view path,
                                      bool recursive) {
  ASSIGN_OR_RETURN(*request_.mutable_src(), session.Resolve(path));
  if (request_.src() == "/") return Fail(Code::kInvalidArgument, "the root cannot be deleted");
  request_.set_recursive(recursive);
  return {};
}

Progress<void> DeleteOperation::Read() const {
  if (!response_.result()) return NoSuchPath(request_.src());
  return Result<void>();
}

Result<void> CheckReplication(int replication) {
  if (replication >= 1 && replication <= INT16_MAX) return {};
  return Fail(Code::kInvalidArgument, "a file cannot have {} replicas", replication);
}

Result<hadoop::CreateRequest> CreateRequestFor(const Session& session, std::string path,
                                               const CreateOptions& options) {
  const FileSettings& settings = session.settings;
  const std::uint64_t block_bytes = options.block_bytes.value_or(settings.block_bytes);
  if (block_bytes == 0 || block_bytes % settings.checksum.chunk_bytes != 0) {
    return Fail(Code::kInvalidArgument,
                "the block size, {}, is not a positive multiple of dfs.bytes-per-checksum, {}",
                block_bytes, settings.checksum.chunk_bytes);
  }
  const int replication = options.replication.value_or(settings.replication);
  RETURN_IF_ERROR(CheckReplication(replication));
  if (options.replicate && !options.ec_policy.empty()) {
    return Fail(Code::kInvalidArgument, "a file cannot be both replicated and coded as {}",
                options.ec_policy);
  }
  hadoop::CreateRequest request;
  request.set_src(std::move(path));
  request.set_client_name(session.transfer->client_name);
  request.mutable_masked()->set_perm(options.mode & ~settings.umask);
  request.mutable_unmasked()->set_perm(options.mode);
  request.set_create_flag(hadoop::CREATE | (options.overwrite ? hadoop::OVERWRITE : 0) |
                          (options.replicate ? hadoop::SHOULD_REPLICATE : 0));
  request.set_create_parent(options.create_parents);
  request.set_replication(replication);
  request.set_block_size(block_bytes);
  if (!options.ec_policy.empty()) request.set_ec_policy_name(options.ec_policy);
  if (!options.storage_policy.empty()) request.set_storage_policy(options.storage_policy);
  return request;
}

hadoop::CompleteRequest CompleteRequestFor(const std::string& path, std::uint64_t file_id,
                                           const std::string& client_name) {
  hadoop::CompleteRequest request;
  request.set_src(path);
  request.set_file_id(file_id);
  request.set_client_name(client_name);
  return request;
}

}  // namespace weft::client
