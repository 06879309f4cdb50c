#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "weft/acls.h"
#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"
#include "weft/types.h"
#include "weft/xattrs.h"

namespace weft {

/// Lets one thread keep many calls in flight. Each method means what that of FileSystem, Acls or
/// Xattrs does, failover included, but returns before the answer has come. Not thread-safe.
///
///     Batch batch(fs);
///     for (const std::string& path : paths) batch.Delete(path);
///     const Result<void> outcome = batch.Wait();
///
/// Calls in flight together run in any order. They make progress, and their `done` functions run,
/// only inside this Batch's methods, on the calling thread. A `done` may add calls, but not Wait.
class WEFT_API Batch {
 public:
  /// Is given a call's outcome, once.
  template <typename T>
  using Done = std::function<void(Result<T>)>;

  /// The most that `in_flight` can be.
  static constexpr std::size_t kMaxInFlight = 4096;
  /// Calls that `done` functions add wait for their turn. One past this many fails with
  /// kRetryLater.
  static constexpr std::size_t kMaxWaiting = 1'000'000;

  /// While `in_flight` calls are unanswered, adding another first waits for the oldest.
  explicit Batch(const FileSystem& fs, std::size_t in_flight = 256);
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch&& other) noexcept;
  /// Does not wait: an unfinished call may or may not take effect, and its `done` never runs.
  ~Batch();

  void Stat(std::string_view path, Done<FileStatus> done);
  void List(std::string_view path, Done<std::vector<FileStatus>> done);
  void Mkdirs(std::string_view path, Done<void> done = {}, std::uint16_t mode = 0777,
              bool create_parents = true);
  /// Creates a file and closes it.
  void CreateEmpty(std::string_view path, Done<void> done = {}, const CreateOptions& options = {});
  void Rename(std::string_view from, std::string_view to, Done<void> done = {},
              bool overwrite = false);
  void RenameToTrash(std::string_view from, std::string_view to, Done<void> done = {});
  void Delete(std::string_view path, Done<void> done = {}, bool recursive = false);

  void SetPermission(std::string_view path, std::uint16_t mode, Done<void> done = {});
  void SetOwner(std::string_view path, std::string_view owner, std::string_view group,
                Done<void> done = {});
  void GetAcl(std::string_view path, Done<Acl> done);
  void ChangeAcl(std::string_view path, const AclChange& change, Done<void> done = {});
  void GetXattr(std::string_view path, std::string_view name, Done<std::string> done);
  void GetXattrs(std::string_view path, Done<XattrMap> done);
  void SetXattr(std::string_view path, std::string_view name, std::string_view value,
                Done<void> done = {}, XattrMode mode = XattrMode::kCreateOrReplace);
  void RemoveXattr(std::string_view path, std::string_view name, Done<void> done = {});

  /// Finishes every call. Returns the first failure, since the last Wait, of one without a `done`.
  Result<void> Wait();

 private:
  class Window;

  std::unique_ptr<Window> window_;
};

}  // namespace weft
