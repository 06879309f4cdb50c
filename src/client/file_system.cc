#include "weft/file_system.h"

#include "client/block_reader.h"
#include "client/file_checksum.h"
#include "client/read/file_blocks.h"
#include "client/read/input_stream.h"
#include "client/session.h"
#include "client/striping.h"
#include "client/write/output_stream.h"
#include "common/host.h"
#include "common/nameservice.h"
#include "common/site.h"
#include "hadoop/client_namenode.pb.h"
#include "wire/convert.h"

namespace weft {
namespace {

using client::Repeat;

Error NoSuchPath(std::string_view path) { return Fail(Code::kNotFound, "{} does not exist", path); }

std::uint64_t TimeOrUnchanged(std::optional<FileTime> time) {
  return static_cast<std::uint64_t>(time ? time->time_since_epoch().count() : -1);
}

FileType TypeOf(const hadoop::FileStatus& status) {
  if (status.file_type() == hadoop::FileStatus::IS_DIR) return FileType::kDirectory;
  return status.file_type() == hadoop::FileStatus::IS_FILE ? FileType::kFile : FileType::kSymlink;
}

/// `path` is the one that was asked about; a listed entry's name is added to it.
Result<FileStatus> StatusFrom(const hadoop::FileStatus& from, std::string path) {
  constexpr std::uint32_t kModeBits = 01777;
  if (!from.path().empty()) path += (path == "/" ? "" : "/") + from.path();
  FileStatus status{.path = std::move(path),
                    .type = TypeOf(from),
                    .length = from.length(),
                    .mode = static_cast<std::uint16_t>(from.permission().perm() & kModeBits),
                    .has_acl = (from.flags() & hadoop::FileStatus::HAS_ACL) != 0,
                    .owner = from.owner(),
                    .group = from.group(),
                    .modified = FileTime(std::chrono::milliseconds(from.modification_time())),
                    .accessed = FileTime(std::chrono::milliseconds(from.access_time())),
                    .replication = static_cast<int>(from.block_replication()),
                    .block_bytes = from.blocksize(),
                    .inode_id = from.file_id()};
  ASSIGN_OR_RETURN(status.ec_policy, client::PolicyOf(from));
  return status;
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
         .index = i < std::ssize(from.block_indices()) ? client::IndexAt(from, i) : 0});
  }
  return block;
}

template <typename Request>
Result<Request> RenameRequestFor(const client::Session& session, std::string_view from,
                                 std::string_view to) {
  ASSIGN_OR_RETURN(Request request, session.RequestFor<Request>(from));
  ASSIGN_OR_RETURN(*request.mutable_dst(), session.Resolve(to));
  return request;
}

}  // namespace

Result<FileSystem> FileSystem::Connect(const Config& config, const ConnectOptions& options) {
  const Uri uri = Uri::Parse(options.uri);
  if (!options.uri.empty() && uri.scheme != "hdfs") {
    return Fail(Code::kInvalidArgument, "{} is not an hdfs:// URI", options.uri);
  }
  ASSIGN_OR_RETURN(const Nameservice nameservice, FindNameservice(config, uri.authority));
  const std::vector<Address> namenodes = nameservice.Addresses();
  std::string authority = uri.authority;
  if (authority.empty()) authority = Uri::Parse(config.GetString("fs.defaultFS", "")).authority;
  if (authority.empty()) authority = namenodes.front().ToString();
  ASSIGN_OR_RETURN(auto settings, client::FileSettings::From(config));
  ASSIGN_OR_RETURN(auto transfer, client::MakeTransferContext(config, "weft_" + RandomUuid()));
  return FileSystem(std::make_shared<client::Session>(
      std::move(transfer), std::move(settings), "hdfs://" + authority, namenodes,
      options.user.empty() ? HadoopUserName() : options.user));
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
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  ASSIGN_OR_RETURN(const auto response, session_->namenode.Call<hadoop::FileStatusResponse>(
                                            "getFileInfo", request, Repeat::kSafe));
  if (!response.has_fs()) return NoSuchPath(request.src());
  return StatusFrom(response.fs(), request.src());
}

Result<std::vector<FileStatus>> FileSystem::List(std::string_view path) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::GetListingRequest>(path));
  request.set_start_after("");
  request.set_need_location(false);
  std::vector<FileStatus> entries;
  while (true) {
    ASSIGN_OR_RETURN(const auto response, session_->namenode.Call<hadoop::GetListingResponse>(
                                              "getListing", request, Repeat::kSafe));
    if (!response.has_dir_list()) return NoSuchPath(request.src());
    const auto& page = response.dir_list().partial_listing();
    for (const hadoop::FileStatus& entry : page) {
      ASSIGN_OR_RETURN(entries.emplace_back(), StatusFrom(entry, request.src()));
    }
    if (page.empty() || response.dir_list().remaining_entries() == 0) return entries;
    request.set_start_after(page.rbegin()->path());
  }
}

Result<ContentSummary> FileSystem::Summarize(std::string_view path) const {
  ASSIGN_OR_RETURN(const auto request, session_->RequestFor<hadoop::PathRequest>(path));
  ASSIGN_OR_RETURN(const auto response, session_->namenode.Call<hadoop::GetContentSummaryResponse>(
                                            "getContentSummary", request, Repeat::kSafe));
  const hadoop::ContentSummary& summary = response.summary();
  return ContentSummary{.length = summary.length(),
                        .files = summary.file_count(),
                        .directories = summary.directory_count(),
                        .stored_bytes = summary.space_consumed()};
}

Result<void> FileSystem::Mkdirs(std::string_view path, std::uint16_t mode,
                                bool create_parents) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::MkdirsRequest>(path));
  request.mutable_masked()->set_perm(mode & ~session_->settings.umask);
  request.mutable_unmasked()->set_perm(mode);
  request.set_create_parent(create_parents);
  ASSIGN_OR_RETURN(const bool made, session_->namenode.Ask("mkdirs", request, Repeat::kSafe));
  if (!made) return Fail(Code::kIo, "the NameNode did not create {}", request.src());
  return {};
}

Result<void> FileSystem::Rename(std::string_view from, std::string_view to, bool overwrite) const {
  ASSIGN_OR_RETURN(auto request, RenameRequestFor<hadoop::Rename2Request>(*session_, from, to));
  request.set_overwrite_dest(overwrite);
  return session_->namenode.Run("rename2", request, Repeat::kUnsafe);
}

Result<void> FileSystem::RenameToTrash(std::string_view from, std::string_view to) const {
  ASSIGN_OR_RETURN(auto request, RenameRequestFor<hadoop::Rename2Request>(*session_, from, to));
  request.set_overwrite_dest(false);
  request.set_move_to_trash(true);
  return session_->namenode.Run("rename2", request, Repeat::kUnsafe);
}

Result<bool> FileSystem::Move(std::string_view from, std::string_view to) const {
  ASSIGN_OR_RETURN(const auto request,
                   RenameRequestFor<hadoop::RenameRequest>(*session_, from, to));
  return session_->namenode.Ask("rename", request, Repeat::kUnsafe);
}

Result<void> FileSystem::Delete(std::string_view path, bool recursive) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::DeleteRequest>(path));
  if (request.src() == "/") return Fail(Code::kInvalidArgument, "the root cannot be deleted");
  request.set_recursive(recursive);
  ASSIGN_OR_RETURN(const bool deleted, session_->namenode.Ask("delete", request, Repeat::kUnsafe));
  if (!deleted) return NoSuchPath(request.src());
  return {};
}

Result<void> FileSystem::SetOwner(std::string_view path, std::string_view owner,
                                  std::string_view group) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::SetOwnerRequest>(path));
  if (!owner.empty()) *request.mutable_username() = owner;
  if (!group.empty()) *request.mutable_groupname() = group;
  return session_->namenode.Run("setOwner", request, Repeat::kSafe);
}

Result<void> FileSystem::SetPermission(std::string_view path, std::uint16_t mode) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::SetPermissionRequest>(path));
  request.mutable_permission()->set_perm(mode);
  return session_->namenode.Run("setPermission", request, Repeat::kSafe);
}

Result<void> FileSystem::SetTimes(std::string_view path, std::optional<FileTime> modified,
                                  std::optional<FileTime> accessed) const {
  ASSIGN_OR_RETURN(auto request, session_->RequestFor<hadoop::SetTimesRequest>(path));
  request.set_mtime(TimeOrUnchanged(modified));
  request.set_atime(TimeOrUnchanged(accessed));
  return session_->namenode.Run("setTimes", request, Repeat::kSafe);
}

Result<std::optional<FileChecksum>> FileSystem::Checksum(std::string_view path,
                                                         std::optional<ChecksumMode> mode) const {
  ASSIGN_OR_RETURN(const std::string absolute, Resolve(path));
  return client::ChecksumOfFile(*session_, absolute,
                                mode.value_or(session_->settings.checksum_mode));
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
                                            "getServerDefaults", hadoop::Empty(), Repeat::kSafe));
  const hadoop::FsServerDefaults& defaults = response.server_defaults();
  return ServerDefaults{.block_bytes = defaults.block_size(),
                        .replication = static_cast<int>(defaults.replication()),
                        .checksum_type = static_cast<ChecksumType>(defaults.checksum_type()),
                        .chunk_bytes = defaults.bytes_per_checksum(),
                        .trash_interval = std::chrono::minutes(defaults.trash_interval())};
}

const std::string& FileSystem::uri() const { return session_->uri; }
const std::string& FileSystem::user() const { return session_->user; }
const std::string& FileSystem::home_directory() const { return session_->home; }

Result<std::string> FileSystem::Resolve(std::string_view path) const {
  return session_->Resolve(path);
}

}  // namespace weft
