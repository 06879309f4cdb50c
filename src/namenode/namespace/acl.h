#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "hadoop/acl.pb.h"
#include "namenode/namespace/inode.h"
#include "namenode/namespace/users.h"

// POSIX ACLs as inodes hold them. The owner's, the mask's and others' access entries are the bits
// of the mode, so chmod sets the mask; the rest are packed into the row's `acl`.
namespace weft::namenode {

/// Marks a mode on the wire as one with an ACL, for clients older than FileStatus's flags.
inline constexpr std::uint32_t kAclBit = 010000;

struct AclRule {
  hadoop::AclEntry::Scope scope = hadoop::AclEntry::ACCESS;
  hadoop::AclEntry::Type type = hadoop::AclEntry::USER;
  std::string name{};  ///< Empty for the inode's own user or group.
  std::uint32_t access = 0;

  /// What an ACL is sorted by, and has only once.
  auto key() const { return std::tie(scope, type, name); }
};

/// Sorted.
using AclRules = std::vector<AclRule>;

/// Those beyond the mode.
AclRules StoredAcl(const proto::Inode& inode);
AclRules WholeAcl(const proto::Inode& inode);
/// Sets the mode too. `acl` must be whole and valid.
void StoreAcl(const AclRules& acl, proto::Inode& inode);

void AppendToWire(const AclRules& acl,
                  google::protobuf::RepeatedPtrField<hadoop::AclEntry>& entries);

/// For a caller that is not the owner. Nothing if the mode alone decides.
std::optional<bool> AclGrants(const proto::Inode& inode, const Caller& caller,
                              std::uint32_t access);

/// The mode that a client wants for a new inode, after its umask and before.
struct NewMode {
  std::uint32_t masked = 0;
  std::optional<std::uint32_t> unmasked{};

  template <typename Request>
  static NewMode Of(const Request& request) {
    NewMode mode{.masked = request.masked().perm()};
    if (request.has_unmasked()) mode.unmasked = request.unmasked().perm();
    return mode;
  }
};

/// Gives a new inode, which already has its kind, its mode and what it inherits of a default ACL.
void SetFirstPermissions(const Settings& settings, const proto::Inode& parent, const NewMode& mode,
                         proto::Inode& inode);

}  // namespace weft::namenode
