#include "cli/files/copy.h"

#include <algorithm>

#include "cli/files/interruption.h"

namespace weft::cli {

Result<void> Pump(Source& source, Sink& sink, AlignedBuffer& buffer) {
  const MutableBytes bytes = buffer.Fit(std::max(source.preferred_bytes(), sink.preferred_bytes()));
  for (std::size_t count = bytes.size(); count == bytes.size();) {
    ASSIGN_OR_RETURN(count, source.Read(bytes));
    // After the read: a Ctrl-C that ends a pipe's writer too must not pass for the end of the data.
    RETURN_IF_ERROR(CheckNotInterrupted());
    RETURN_IF_ERROR(sink.Write(bytes.first(count)));
  }
  return sink.Commit();
}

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
  const std::string name = BaseName(source.path);
  // As with cp, `dir/.` and `dir/..` stand for their contents, and never lead out of the target.
  if (!destination.is_directory() || name == "." || name == "..") return destination;
  return store.LookupChild(destination, name);
}

Result<void> Copier::Copy(const Store& from, const Entry& source, const Entry& destination) {
  ASSIGN_OR_RETURN(const Entry target, TargetOf(to_, source, destination));
  return CopyEntry(from, source, target);
}

Result<void> Copier::CopyStream(Source& source, const Entry& target, std::uint16_t mode) {
  if (target.exists && (target.is_directory() || !options_.overwrite)) {
    return PathError(Code::kAlreadyExists, target);
  }
  const DeferredInterruption interruption;
  ASSIGN_OR_RETURN(const auto sink, to_.Create(target, {.overwrite = options_.overwrite,
                                                        .direct = options_.direct,
                                                        .mode = mode}));
  return Pump(source, *sink, buffer_);
}

Result<void> Copier::CopyEntry(const Store& from, const Entry& source, const Entry& target) {
  if (!source.exists) return PathError(Code::kNotFound, source);
  RETURN_IF_ERROR(source.is_directory() ? CopyDirectory(from, source, target)
                                        : CopyFile(from, source, target));
  if (options_.preserve) return to_.SetAttributes(target, source.status);
  return {};
}

Result<void> Copier::CopyFile(const Store& from, const Entry& source, const Entry& target) {
  ASSIGN_OR_RETURN(const auto stream, from.Open(source));
  if (!options_.preserve) return CopyStream(*stream, target);
  // No more open to others during the copy than after it.
  return CopyStream(*stream, target, source.status.mode | 0600U);
}

Result<void> Copier::CopyDirectory(const Store& from, const Entry& source, const Entry& target) {
  if (std::ranges::count(open_directories_, source.status.inode_id) > 0) {
    return Fail(Code::kInvalidPath, "`{}': Links to a directory that contains it", source.shown);
  }
  if (target.exists && !target.is_directory()) return PathError(Code::kNotDirectory, target);
  ASSIGN_OR_RETURN(const std::vector<Entry> children, from.Children(source));
  // No more open to others during the copy than after it.
  const std::uint16_t mode = options_.preserve ? source.status.mode | 0700U : 0777U;
  if (!target.exists) RETURN_IF_ERROR(to_.MakeDirectory(target, mode));

  open_directories_.push_back(source.status.inode_id);
  for (const Entry& child : children) shell_.Report(CopyChild(from, child, target));
  open_directories_.pop_back();
  return {};
}

Result<void> Copier::CopyChild(const Store& from, const Entry& child,
                               const Entry& target_directory) {
  // A pipe or device is read only if it is named: met in a tree, it might never end.
  if (child.is_special) {
    return Fail(Code::kInvalidArgument, "`{}': Not a regular file", child.shown);
  }
  ASSIGN_OR_RETURN(const Entry target, to_.LookupChild(target_directory, BaseName(child.shown)));
  return CopyEntry(from, child, target);
}

}  // namespace weft::cli
