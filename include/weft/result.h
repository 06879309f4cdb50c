#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace weft {

/// The kind of a failure. Branch on this; show the message. Daemons exchange the numbers, so new
/// kinds go last.
enum class Code : std::uint8_t {
  kIo,                   ///< A disk or an unclassified server failure.
  kInvalidArgument,      ///< The request or setting makes no sense.
  kInvalidPath,          ///< A path is malformed or past a limit.
  kNotFound,             ///< No such file or directory.
  kAlreadyExists,        ///< The name is taken.
  kNotDirectory,         ///< A file stands where a directory is needed.
  kNotEmpty,             ///< The directory has entries.
  kPermissionDenied,     ///< The caller lacks the right.
  kAlreadyBeingCreated,  ///< Another writer holds the file's lease.
  kLeaseExpired,         ///< The caller does not hold the file's lease.
  kNotReplicatedYet,     ///< DataNodes have not yet reported an earlier block.
  kSafeMode,             ///< The NameNode takes no changes for now.
  kStandby,              ///< This NameNode is not the active one.
  kRetryLater,           ///< The server is starting or busy; the call had no effect.
  kNoSuchMethod,         ///< The server does not know the call.
  kUnsupported,          ///< The server knows the call but does not offer it.
  kNoSpace,              ///< A disk is full.
  kReplicaNotFound,      ///< This DataNode does not hold the block.
  kChecksum,             ///< Bytes do not match their checksum.
  kBlockMissing,         ///< Too few replicas or internal blocks can be read.
  kProtocol,             ///< The peer broke the protocol.
  kUnreachable,          ///< The connection was refused, reset or closed.
  kTimeout,              ///< The peer did not answer in time.
  kNoEcPolicySet,        ///< The directory has no erasure-coding policy of its own.
  kRetryOnActive,        ///< An observer cannot answer this; the active NameNode can.
  kRecoveryInProgress,   ///< The file is being taken from its last writer; try again.
  kInvalidAcl,           ///< The ACL is malformed or too long, or ACLs are turned off.
  kNoSuchAttribute,      ///< The path lacks that extended attribute.
  kNameQuota,            ///< A directory may hold no more files and directories.
  kSpaceQuota,           ///< A directory may take no more space.
  kTypeQuota,            ///< The same, on one type of storage.
  kSnapshot,             ///< The request breaks a rule of snapshots.
  kReadOnly,             ///< The path lies in a snapshot.
  kNotAuthorized,        ///< The caller may not act for that user.
  kIsFile,               ///< The path itself is a file, and the call is for directories.
  kNameTooLong,          ///< One name of the path is past the limit.
  kDirectoryFull,        ///< The directory has as many entries as it may.
  kPrecondition,         ///< Only within daemons; it reaches callers as kInvalidArgument.
};

/// A failure, with a message that names its cause.
class [[nodiscard]] Error {
 public:
  Error(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  Code code() const { return code_; }
  const std::string& message() const { return message_; }

  /// The same failure, its message led by "`activity`: ".
  Error While(std::string_view activity) const {
    return {code_, std::string(activity).append(": ").append(message_)};
  }

 private:
  Code code_;
  std::string message_;
};

/// A value or an Error. Asking for the one that is absent throws.
template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Result> &&
             !std::is_same_v<std::remove_cvref_t<U>, Error>)
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  bool ok() const { return state_.index() == 0; }
  explicit operator bool() const { return ok(); }
  const Error& error() const { return std::get<1>(state_); }

  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }

 private:
  std::variant<T, Error> state_;
};

/// Success (`return {};`) or an Error.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  bool ok() const { return !error_.has_value(); }
  explicit operator bool() const { return ok(); }
  const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace weft
