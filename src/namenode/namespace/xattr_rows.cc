#include "namenode/namespace/xattr_rows.h"

#include <absl/strings/ascii.h>

#include "namenode/store/keys.h"

namespace weft::namenode {

std::string PrefixedName(const hadoop::XAttr& xattr) {
  return absl::AsciiStrToLower(hadoop::XAttr::Space_Name(xattr.space())) + '.' + xattr.name();
}

Result<hadoop::XAttrs> LoadXAttrs(const Rows& rows, const Inode& inode) {
  hadoop::XAttrs xattrs;
  if (!inode.row.has_xattrs()) return xattrs;
  ASSIGN_OR_RETURN(auto row, rows.Require<hadoop::XAttrs>(XattrsKey(inode.id())));
  // Without the field in which the row keeps its place in history.
  xattrs.mutable_xattrs()->Swap(row.mutable_xattrs());
  return xattrs;
}

}  // namespace weft::namenode
