#include "cli/files/destination.h"

#include <filesystem>

namespace weft::cli {

Result<void> CheckDestination(const Store& store, const Entry& destination,
                              std::size_t source_count, bool overwrite) {
  if (destination.is_directory()) return {};
  if (source_count > 1) {
    return PathError(destination.exists ? Code::kNotDirectory : Code::kNotFound, destination);
  }
  if (destination.exists) {
    if (overwrite) return {};
    return PathError(Code::kAlreadyExists, destination);
  }
  if (!MeansDirectory(destination)) {
    const std::string parent_path = ParentPath(destination.path);
    ASSIGN_OR_RETURN(const Entry parent, store.Lookup(parent_path, parent_path));
    if (parent.exists) return {};
  }
  return Fail(Code::kNotFound, "{}: `{}'", PathError(Code::kNotFound, destination).message(),
              store.Qualify(destination.path));
}

Result<Entry> TargetOf(const Store& store, const Entry& source, const Entry& destination) {
  if (!destination.is_directory()) return destination;
  return store.LookupChild(destination, BaseName(source.path));
}

bool AreIdentical(const Entry& first, const Entry& second) {
  // Inode ids repeat from one cluster to the next.
  return first.exists && second.exists && first.status.inode_id == second.status.inode_id &&
         first.status.modified == second.status.modified;
}

Error IdenticalError(const Store& to, const Entry& source, const Entry& target) {
  return Fail(Code::kInvalidArgument, "`{}' to `{}': are identical", source.shown,
              to.Qualify(target.path));
}

Result<void> CheckNotIntoItself(const Store& from, const Entry& source, const Store& to,
                                const Entry& target) {
  if (!source.is_directory()) return {};
  const bool local = from.cluster() == nullptr && to.cluster() == nullptr;
  const auto normal = [local](std::filesystem::path path) {
    std::error_code ignored;
    if (local) path = weakly_canonical(absolute(path, ignored), ignored);
    return (path / "").lexically_normal().native();
  };
  if (!normal(target.path).starts_with(normal(source.path))) return {};
  // Two URIs may name one cluster.
  if (from.Qualify("/") != to.Qualify("/")) {
    const Result<Entry> namesake = to.Lookup(source.path, source.path);
    if (!namesake || !AreIdentical(source, *namesake)) return {};
  }
  if (normal(target.path) == normal(source.path)) return IdenticalError(to, source, target);
  return Fail(Code::kInvalidArgument, "`{}' to `{}': is a subdirectory of itself", source.shown,
              target.shown);
}

}  // namespace weft::cli
