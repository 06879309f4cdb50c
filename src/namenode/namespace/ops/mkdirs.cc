#include "namenode/namespace/operations.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/resolve.h"
#include "namenode/namespace/tree.h"

namespace weft::namenode::ops {

Result<hadoop::BoolResponse> Mkdirs(const hadoop::MkdirsRequest& request, Edit& edit) {
  ASSIGN_OR_RETURN(Path path, ResolveNew(edit, request.src()));
  if (path.exists()) {
    if (path.last().is_directory()) return Answer(true);
    return Fail(Code::kAlreadyExists, "Path is not a directory: {}", request.src());
  }
  RETURN_IF_ERROR(RequireMayAdd(edit, path));
  if (!request.create_parent()) RETURN_IF_ERROR(RequireParent(path));
  RETURN_IF_ERROR(AddAncestors(edit, path, NewMode::Of(request)));
  RETURN_IF_ERROR(AddDirectory(edit, path, NewMode::Of(request)));
  return Answer(true);
}

}  // namespace weft::namenode::ops
