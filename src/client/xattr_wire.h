#pragma once

#include <string>
#include <string_view>

#include "hadoop/xattr.pb.h"
#include "weft/result.h"

namespace weft::client {

/// Splits a name such as `user.x`, whose prefix may be in any case.
Result<hadoop::XAttr> XattrNamed(std::string_view name);
std::string FullNameOf(const hadoop::XAttr& xattr);

}  // namespace weft::client
