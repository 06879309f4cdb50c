#include "weft/xattrs.h"

#include <algorithm>

#include "client/attribute_operations.h"
#include "client/xattr_wire.h"

namespace weft {

Result<void> Xattrs::CheckName(std::string_view name) {
  RETURN_IF_ERROR(client::XattrNamed(name));
  return {};
}

Result<std::string> Xattrs::Get(std::string_view path, std::string_view name) const {
  return client::Perform<client::GetXattrOperation>(*SessionOf(fs_), path, name);
}

Result<XattrMap> Xattrs::GetAll(std::string_view path) const {
  return client::Perform<client::GetXattrsOperation>(*SessionOf(fs_), path);
}

Result<std::vector<std::string>> Xattrs::ListNames(std::string_view path) const {
  client::Session& session = *SessionOf(fs_);
  ASSIGN_OR_RETURN(const auto request, session.RequestFor<hadoop::PathRequest>(path));
  ASSIGN_OR_RETURN(const auto listed, session.namenode.Call<hadoop::XAttrs>(
                                          "listXAttrs", request, client::CallKind::kRead));
  std::vector<std::string> names;
  std::ranges::transform(listed.xattrs(), std::back_inserter(names), client::FullNameOf);
  std::ranges::sort(names);
  return names;
}

Result<void> Xattrs::Set(std::string_view path, std::string_view name, std::string_view value,
                         XattrMode mode) const {
  return client::Perform<client::SetXattrOperation>(*SessionOf(fs_), path, name, value, mode);
}

Result<void> Xattrs::Remove(std::string_view path, std::string_view name) const {
  return client::Perform<client::RemoveXattrOperation>(*SessionOf(fs_), path, name);
}

}  // namespace weft
