#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"

namespace weft {

struct WEFT_API AclEntry {
  /// The values of both are those on the wire.
  enum class Scope : std::uint8_t { kAccess, kDefault };
  enum class Type : std::uint8_t { kUser, kGroup, kMask, kOther };

  /// Such as `default:user:ann:r-x`.
  std::string ToString() const;

  bool operator==(const AclEntry&) const = default;

  Scope scope = Scope::kAccess;
  Type type = Type::kUser;
  std::string name{};            ///< Empty for the owner, the file's group, the mask and others.
  std::uint8_t permissions = 0;  ///< 4 to read, 2 to write and 1 to execute.
};

/// A whole ACL: the access entries, those of the mode among them, and then the default ones.
struct WEFT_API Acl {
  /// That of a path which has only its mode.
  static Acl OfMode(const FileStatus& status);

  /// What one of `entries` grants, once the mask of its scope is applied.
  std::uint8_t EffectivePermissions(const AclEntry& entry) const;

  std::string owner;
  std::string group;
  bool sticky = false;
  std::vector<AclEntry> entries;
};

struct WEFT_API AclChange {
  enum class Kind : std::uint8_t {
    kModify,  ///< Adds the entries, or gives them new permissions.
    kRemoveEntries,
    /// The entries take the place of those in each scope that they have.
    kReplace,
    kRemoveDefault,
    kRemoveAll,  ///< Only the mode remains.
  };

  /// Reads entries as `hdfs dfs -setfacl` does: with commas between, and for kRemoveEntries
  /// without permissions.
  static Result<AclChange> Parse(Kind kind, std::string_view entries);

  Kind kind = Kind::kModify;
  std::vector<AclEntry> entries{};
};

/// POSIX access control lists. Thread-safe.
class WEFT_API Acls {
 public:
  explicit Acls(FileSystem fs) : fs_(std::move(fs)) {}

  Result<Acl> Get(std::string_view path) const;
  /// Takes the owner. The NameNode works out a mask that is not given. kInvalidAcl if the result
  /// would be malformed or too long.
  Result<void> Change(std::string_view path, const AclChange& change) const;

 private:
  FileSystem fs_;
};

}  // namespace weft
