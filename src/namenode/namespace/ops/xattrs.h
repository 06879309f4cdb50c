#pragma once

#include "hadoop/xattr.pb.h"
#include "namenode/namespace/edit.h"

namespace weft::namenode::ops {

Result<hadoop::Empty> SetXAttr(const hadoop::SetXAttrRequest& request, Edit& edit);
Result<hadoop::Empty> RemoveXAttr(const hadoop::RemoveXAttrRequest& request, Edit& edit);
Result<hadoop::XAttrs> GetXAttrs(const hadoop::GetXAttrsRequest& request, View& view);
Result<hadoop::XAttrs> ListXAttrs(const hadoop::PathRequest& request, View& view);

}  // namespace weft::namenode::ops
