#include "weft/file_system.h"

#include "client/attribute_operations.h"
#include "client/block_reader.h"
#include "client/file_checksum.h"
#include "client/login.h"
#include "client/operations.h"
#include "client/quota_wire.h"
#include "client/read/file_blocks.h"
#include "client/read/input_stream.h"
#include "client/session.h"
#include "client/striping.h"
#include "client/write/output_stream.h"
#include "common/host.h"
#include "common/nameservice.h"
#include "hadoop/client_namenode.pb.h"
#include "wire/convert.h"

namespace weft {
namespace {

using client::CallKind;

std::uint64_t TimeOrUnchanged(std::optional<FileTime> time) {
  return static_cast<std::uint64_t>(time ? time->time_since_epoch().count() : -1);
}

client::Login LoginOf(const ConnectOptions& options) {
  if (!options.user.empty()) return {options.user, options.real_user};
  if (!options.real_user.empty()) return {HadoopUserName(), options.real_user};
  return client::DefaultLogin();
}

BlockLocation LocationFrom(const hadoop::LocatedBlock& from) {
  BlockLocation block{.block_id = static_cast<std::int64_t>(from.b().block_id()),
                      .generation_stamp = from.b().generation_stamp(),
                      .offset = from.offset(),
                      .length = from.b().num_bytes(),
                      .corrupt = from.corrupt()};
  for (int i = 0; i < from.locs_size(); ++i) {
    const hadoop::DatanodeInfo& node = from.locs(i);
    block.replicas.push_back(
        {.address = wire::TransferAddress(node.id()).ToString(),
         .host_name = node.id().host_name(),
         .rack = node.location(),
         .index = i < std::ssize(from.block_indices()) ? client::IndexAt(from, i) : 0,
         .storage_type = i < from.storage_types_size()
                             ? static_cast<StorageType>(from.storage_types(i))
                             : StorageType::kDisk});
  }
  return block;
}

}  // namespace

Result<FileSystem> FileSystem::Connect(const Config& config, const ConnectOptions& options) {
  const Uri uri = Uri::Parse(options.uri);
  if (!options.uri.empty() && uri.scheme != "hdfs") {
    return Fail(Code::kInvalidArgument, "{} is not an hdfs:// URI", options.uri);
  }
  ASSIGN_OR_RETURN(const Nameservice nameservice, FindNameservice(config, uri.authority));
  std::string authority = uri.authority;
  if (authority.empty()) authority = Uri::Parse(config.GetString("fs.defaultFS", "")).authority;
  if (authority.empty()) authority = nameservice.name_nodes.front().address.ToString();
  ASSIGN_OR_RETURN(const auto failover, client::NameNodeSettings::From(config, nameservice));
  ASSIGN_OR_RETURN(auto settings, client::FileSettings::From(config));
  ASSIGN_OR_RETURN(auto transfer, client::MakeTransferContext(config, "weft_" + RandomUuid()));
  transfer->verifies_checksums = options.verify_checksums;
  const auto [user, real_user] = LoginOf(options);
  return FileSystem(std::make_shared<client::Session>(
      std::move(transfer), std::move(settings), "hdfs://" + authority, nameservice.Addresses(),
      failover, user, real_user));
}

Result<std::unique_ptr<OutputStream>> FileSystem::Create(std::string_view path,
                                                         const CreateOptions& options) const {
  ASSIGN_OR_RETURN(const std::string absolute, Resolve(path));
  return client::CreateFile(session_, absolute, options);
}

Result<std::unique_ptr<InputStream>> FileSystem::Open(std::string_view path) const {
  ASSIGN_OR_RETURN(std::string absolute, Resolve(path));
  return client::OpenForReading(session_, std::move(absolute));
}

Result<FileStatus> FileSystem::Stat(std::string_view path) const {
  return client::Perform<client::StatOperation>(*session_, path);
}

Result<std::vector<FileStatus>> FileSystem::List(std::string_view path) const {
  return client::Perform<client::ListOperation>(*session_, path);
}

Result<ContentSummary> FileSystem::Summarize(std::string_view path) const {
  ASSIGN_OR_RETURN(const Usage usage, GetUsage(path));
  return usage.summary;
}

Result<Usage> FileSystem::GetUsage(std::string_view path) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  ASSIGN_OR_RETURN(const auto response, session_->namenode.Call<hadoop::GetContentSummaryResponse>(
                                            "getContentSummary", request, CallKind::kRead));
  const hadoop::ContentSummary& summary = response.summary();
  return Usage{.summary = {.length = summary.length(),
                           .files = summary.file_count(),
                           .directories = summary.directory_count(),
                           .stored_bytes = summary.space_consumed()},
               .in_snapshots = {.length = summary.snapshot_length(),
                                .files = summary.snapshot_file_count(),
                                .directories = summary.snapshot_directory_count(),
                                .stored_bytes = summary.snapshot_space_consumed()},
               .name_quota = client::QuotaIfSet(summary.quota()),
               .space_quota_bytes = client::QuotaIfSet(summary.space_quota()),
               .types = client::TypeUsagesFrom(summary.type_quotas()),
               .policy_name = summary.erasure_coding_policy()};
}

Result<void> FileSystem::CheckAccess(std::string_view path, Access access) const {
  hadoop::CheckAccessRequest request;
  ASSIGN_OR_RETURN(*request.mutable_path(), Resolve(path));
  request.set_mode(static_cast<hadoop::CheckAccessRequest::FsAction>(access));
  return session_->namenode.Run("checkAccess", request, CallKind::kRead);
}

Result<void> FileSystem::Mkdirs(std::string_view path, std::uint16_t mode,
                                bool create_parents) const {
  return client::Perform<client::MkdirsOperation>(*session_, path, mode, create_parents);
}

Result<void> FileSystem::Rename(std::string_view from, std::string_view to, bool overwrite) const {
  return client::Perform<client::RenameOperation>(*session_, from, to, overwrite);
}

Result<void> FileSystem::RenameToTrash(std::string_view from, std::string_view to) const {
  return client::Perform<client::RenameOperation>(*session_, from, to, /*overwrite=*/false,
                                                  /*to_trash=*/true);
}

Result<bool> FileSystem::Move(std::string_view from, std::string_view to) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::RenameRequest>(from));
  ASSIGN_OR_RETURN(*request.mutable_dst(), Resolve(to));
  return session_->namenode.Ask("rename", request, CallKind::kAtMostOnce);
}

Result<void> FileSystem::Delete(std::string_view path, bool recursive) const {
  return client::Perform<client::DeleteOperation>(*session_, path, recursive);
}

Result<void> FileSystem::SetOwner(std::string_view path, std::string_view owner,
                                  std::string_view group) const {
  return client::Perform<client::SetOwnerOperation>(*session_, path, owner, group);
}

Result<void> FileSystem::SetPermission(std::string_view path, std::uint16_t mode) const {
  return client::Perform<client::SetPermissionOperation>(*session_, path, mode);
}

Result<void> FileSystem::SetTimes(std::string_view path, std::optional<FileTime> modified,
                                  std::optional<FileTime> accessed) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::SetTimesRequest>(path));
  request.set_mtime(TimeOrUnchanged(modified));
  request.set_atime(TimeOrUnchanged(accessed));
  return session_->namenode.Run("setTimes", request, CallKind::kRepeatable);
}

Result<std::optional<FileChecksum>> FileSystem::Checksum(std::string_view path,
                                                         std::optional<ChecksumMode> mode,
                                                         std::uint64_t length) const {
  ASSIGN_OR_RETURN(const std::string absolute, Resolve(path));
  return client::ChecksumOfFile(*session_, absolute,
                                mode.value_or(session_->settings.checksum_mode), length);
}

Result<std::vector<BlockLocation>> FileSystem::Locate(std::string_view path, std::uint64_t offset,
                                                      std::uint64_t length) const {
  ASSIGN_OR_RETURN(const std::string absolute, Resolve(path));
  ASSIGN_OR_RETURN(const auto located, client::LocateBlocks(*session_, absolute, offset, length));
  std::vector<BlockLocation> blocks;
  for (const hadoop::LocatedBlock& block : located.blocks()) blocks.push_back(LocationFrom(block));
  // The block being written has no length yet, so a NameNode may leave it out of the range.
  const hadoop::LocatedBlock& last = located.last_block();
  const bool unlisted = located.has_last_block() && !located.is_last_block_complete() &&
                        (blocks.empty() || blocks.back().offset < last.offset());
  if (unlisted && (offset >= last.offset() || length > last.offset() - offset)) {
    blocks.push_back(LocationFrom(last));
  }
  return blocks;
}

Result<ServerDefaults> FileSystem::GetServerDefaults() const {
  ASSIGN_OR_RETURN(const auto response, session_->namenode.Call<hadoop::GetServerDefaultsResponse>(
                                            "getServerDefaults", hadoop::Empty(), CallKind::kRead));
  const hadoop::FsServerDefaults& defaults = response.server_defaults();
  return ServerDefaults{.block_bytes = defaults.block_size(),
                        .replication = static_cast<int>(defaults.replication()),
                        .checksum_type = static_cast<ChecksumType>(defaults.checksum_type()),
                        .chunk_bytes = defaults.bytes_per_checksum(),
                        .trash_interval = std::chrono::minutes(defaults.trash_interval())};
}

Result<void> FileSystem::Msync() const { return session_->namenode.Msync(); }

Admin FileSystem::admin() const { return {session_, {session_, &session_->namenode}}; }

std::vector<NameNodeAdmin> FileSystem::AdminOfEachNameNode() const {
  const client::NameNodeSettings settings{
      .retry_window = session_->namenode.settings().retry_window,
      .resend_limit = session_->namenode.settings().resend_limit,
      .pinned = true};
  std::vector<NameNodeAdmin> admins;
  for (const Address& address : session_->addresses) {
    auto namenode = std::make_shared<client::NameNode>(
        session_->transfer->clock, std::span(&address, 1), user(), settings, session_->real_user);
    admins.push_back({address.ToString(), Admin(session_, std::move(namenode))});
  }
  return admins;
}

const std::string& FileSystem::uri() const { return session_->uri; }
const std::string& FileSystem::user() const { return session_->user; }
const std::string& FileSystem::home_directory() const { return session_->home; }

Result<std::string> FileSystem::Resolve(std::string_view path) const {
  return session_->Resolve(path);
}

}  // namespace weft
