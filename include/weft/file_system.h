#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/admin.h"
#include "weft/api.h"
#include "weft/config.h"
#include "weft/result.h"
#include "weft/streams.h"
#include "weft/types.h"

namespace weft {

struct ConnectOptions {
  /// `hdfs://host:port` or `hdfs://nameservice`; by default `fs.defaultFS`. A path in it is
  /// ignored.
  std::string uri{};
  /// By default `$HADOOP_USER_NAME`, or else the system user.
  std::string user{};
  /// If set, this user connects and acts for `user`, as the cluster's proxy-user rules allow. With
  /// neither name set, the default user acts for `$HADOOP_PROXY_USER`, if there is one.
  std::string real_user{};
  /// False lets reads return damaged bytes unnoticed, to salvage a file that has no sound replica.
  bool verify_checksums = true;
};

/// Space on one type of storage.
struct TypeUsage {
  StorageType type = StorageType::kDisk;
  std::uint64_t stored_bytes = 0;
  std::optional<std::uint64_t> quota_bytes;
};

/// What a path holds, and what it may hold.
struct Usage {
  ContentSummary summary;
  /// The part of `summary` that only snapshots hold.
  ContentSummary in_snapshots;
  std::optional<std::uint64_t> name_quota;
  std::optional<std::uint64_t> space_quota_bytes;
  std::vector<TypeUsage> types;
  /// `Replicated` for such a file, and empty for a directory without a policy.
  std::string policy_name;
};

enum class Access : std::uint8_t { kExecute = 1, kWrite = 2, kRead = 4 };

/// A Weft or Apache HDFS cluster, as one user sees it. Thread-safe; copies share their connections.
///
/// A path is plain text, without scheme, escapes or wildcards. A relative one starts from the home
/// directory; `.`, `..` and repeated slashes are resolved.
class WEFT_API FileSystem {
 public:
  /// Checks the settings. The first call that needs the NameNode opens the connection.
  static Result<FileSystem> Connect(const Config& config, const ConnectOptions& options = {});

  /// Striped if the options or the directory name an erasure-coding policy.
  Result<std::unique_ptr<OutputStream>> Create(std::string_view path,
                                               const CreateOptions& options = {}) const;
  /// kAlreadyBeingCreated while the file has another writer, and kRecoveryInProgress while it is
  /// being taken from one.
  Result<std::unique_ptr<OutputStream>> Append(std::string_view path,
                                               const AppendOptions& options = {}) const;
  Result<std::unique_ptr<InputStream>> Open(std::string_view path) const;

  /// Cuts a closed, replicated file down to `length`. False if DataNodes are still cutting its last
  /// block: the file is then open until IsFileClosed says otherwise.
  Result<bool> Truncate(std::string_view path, std::uint64_t length) const;
  /// Atomically moves the blocks of `sources` to the end of `target`, and removes the sources. All
  /// must be closed files of one directory and one policy.
  Result<void> Concat(std::string_view target, std::span<const std::string> sources) const;
  /// Replicas are added or removed in the background. Fails on a directory or a striped file.
  Result<void> SetReplication(std::string_view path, int replication) const;
  /// Takes a file from its writer, and closes it with all that was flushed. False if that is still
  /// under way.
  Result<bool> RecoverLease(std::string_view path) const;
  Result<bool> IsFileClosed(std::string_view path) const;

  /// kNotFound if there is no such path.
  Result<FileStatus> Stat(std::string_view path) const;
  /// A directory's entries in the NameNode's order, or a file's own status.
  Result<std::vector<FileStatus>> List(std::string_view path) const;
  Result<ContentSummary> Summarize(std::string_view path) const;
  Result<Usage> GetUsage(std::string_view path) const;
  /// kPermissionDenied unless this user has that right.
  Result<void> CheckAccess(std::string_view path, Access access) const;

  /// Succeeds if the directory exists. `mode` is before `fs.permissions.umask-mode`.
  Result<void> Mkdirs(std::string_view path, std::uint16_t mode = 0777,
                      bool create_parents = true) const;
  /// Atomically gives `from` the name `to`. With `overwrite`, that replaces a file or an empty
  /// directory.
  Result<void> Rename(std::string_view from, std::string_view to, bool overwrite = false) const;
  /// As Rename, but only for a caller who could also delete all that `from` holds.
  Result<void> RenameToTrash(std::string_view from, std::string_view to) const;
  /// Hadoop's older rename: into `to` if that is a directory. False, with no reason given, if
  /// `from` or the parent of `to` is missing or the name is taken.
  Result<bool> Move(std::string_view from, std::string_view to) const;
  /// Bypasses the trash. kNotFound if there is no such path.
  Result<void> Delete(std::string_view path, bool recursive = false) const;

  /// An empty name, or an absent time, is left as it is.
  Result<void> SetOwner(std::string_view path, std::string_view owner,
                        std::string_view group) const;
  Result<void> SetPermission(std::string_view path, std::uint16_t mode) const;
  Result<void> SetTimes(std::string_view path, std::optional<FileTime> modified,
                        std::optional<FileTime> accessed) const;

  /// Computed by the DataNodes, by default as `dfs.checksum.combine.mode` says. Nothing where
  /// Hadoop has none, as for a file written without checksums; kCompositeCrc fails on such a file.
  /// `length` confines it to so many bytes from the start.
  Result<std::optional<FileChecksum>> Checksum(std::string_view path,
                                               std::optional<ChecksumMode> mode = {},
                                               std::uint64_t length = UINT64_MAX) const;
  /// The blocks under a range of the file; by default all.
  Result<std::vector<BlockLocation>> Locate(std::string_view path, std::uint64_t offset = 0,
                                            std::uint64_t length = INT64_MAX) const;
  Result<ServerDefaults> GetServerDefaults() const;

  /// Makes later reads from observers show every change that anyone has finished by now. This
  /// FileSystem's own changes always show.
  Result<void> Msync() const;

  /// Talks to whichever NameNode is active.
  Admin admin() const;
  /// One for each NameNode, in the order of `dfs.ha.namenodes`. These never fail over.
  std::vector<NameNodeAdmin> AdminOfEachNameNode() const;

  /// `hdfs://` and the authority.
  const std::string& uri() const;
  const std::string& user() const;
  /// `/user/<user>`, or as `dfs.user.home.dir.prefix` says.
  const std::string& home_directory() const;
  /// The absolute path that the other methods would use, or kInvalidPath.
  Result<std::string> Resolve(std::string_view path) const;

 private:
  friend class Batch;
  friend const std::shared_ptr<client::Session>& SessionOf(const FileSystem& fs) {
    return fs.session_;
  }

  explicit FileSystem(std::shared_ptr<client::Session> session) : session_(std::move(session)) {}

  std::shared_ptr<client::Session> session_;
};

}  // namespace weft
