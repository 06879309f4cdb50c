#pragma once

#include <string>
#include <string_view>

#include "hadoop/xattr.pb.h"
#include "namenode/namespace/inode.h"
#include "namenode/store/rows.h"

// An inode's extended attributes are one row, apart from its own, so that lookups never read them.
namespace weft::namenode {

inline constexpr std::string_view kUnreadableBySuperuser = "security.hdfs.unreadable.by.superuser";

/// Such as `user.name`.
std::string PrefixedName(const hadoop::XAttr& xattr);

Result<hadoop::XAttrs> LoadXAttrs(const Rows& rows, const Inode& inode);

}  // namespace weft::namenode
