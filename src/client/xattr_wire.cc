#include "client/xattr_wire.h"

#include <absl/strings/ascii.h>

#include "common/result.h"

namespace weft::client {

Result<hadoop::XAttr> XattrNamed(std::string_view name) {
  const std::size_t dot = name.find('.');
  hadoop::XAttr::Space space{};
  if (dot == std::string_view::npos ||
      !hadoop::XAttr::Space_Parse(absl::AsciiStrToUpper(std::string(name.substr(0, dot))),
                                  &space)) {
    return Error(Code::kInvalidArgument,
                 "An XAttr name must be prefixed with user/trusted/security/system/raw, followed "
                 "by a '.'");
  }
  if (dot + 1 == name.size()) return Error(Code::kInvalidArgument, "XAttr name cannot be empty.");
  hadoop::XAttr xattr;
  xattr.set_space(space);
  *xattr.mutable_name() = name.substr(dot + 1);
  return xattr;
}

std::string FullNameOf(const hadoop::XAttr& xattr) {
  return absl::AsciiStrToLower(hadoop::XAttr::Space_Name(xattr.space())) + '.' + xattr.name();
}

}  // namespace weft::client
