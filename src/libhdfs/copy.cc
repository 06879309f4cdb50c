#include "libhdfs/handles.h"

namespace weft::libhdfs {
namespace {

/// A stripe of the default policy.
constexpr std::size_t kCopyBytes = 6 * kMiB;

std::string PathInside(const std::string& directory, const std::string& source) {
  return (directory == "/" ? "" : directory) + source.substr(source.rfind('/'));
}

class TreeCopy {
 public:
  TreeCopy(const Tree& from, const Tree& to) : from_(from), to_(to) {}

  Result<void> Run(const std::string& source_path, std::string target) {
    ASSIGN_OR_RETURN(const FileStatus source, from_.Stat(source_path));
    ASSIGN_OR_RETURN(const auto there, Find(target));
    if (there && there->is_directory()) target = PathInside(target, source.path);
    // A snapshot has the ids of the live tree, but nothing can be written into it.
    const bool is_frozen =
        from_.cluster() != nullptr && source.path.find("/.snapshot/") != std::string::npos;
    for (std::string above = target; !is_frozen; above.resize(above.rfind('/'))) {
      RETURN_IF_ERROR(RequireOther(source, above.empty() ? "/" : above));
      if (above.empty()) break;
    }
    return Copy(source, target);
  }

 private:
  Result<std::optional<FileStatus>> Find(const std::string& target) const {
    Result<FileStatus> status = to_.Stat(target);
    if (status) return *std::move(status);
    if (status.error().code() == Code::kNotFound) return std::nullopt;
    return status.error();
  }

  /// Not by name, since a cluster has several and a local file may have too.
  Result<void> RequireOther(const FileStatus& source, const std::string& target) const {
    ASSIGN_OR_RETURN(const auto there, Find(target));
    if (!there || there->inode_id != source.inode_id) return {};
    // Two clusters have the same ids, so the time decides, unless that is changing just now.
    ASSIGN_OR_RETURN(const FileStatus again, from_.Stat(source.path));
    if (again.modified == source.modified && there->modified != source.modified) return {};
    return Fail(Code::kIo, "{} cannot be copied onto or into itself", source.path);
  }

  Result<void> Copy(const FileStatus& source, const std::string& target) {
    if (!source.is_directory()) return CopyFile(source.path, target);
    // Hadoop merges two trees, but a move could then delete what it has just copied.
    ASSIGN_OR_RETURN(const auto there, Find(target));
    if (there) return Fail(Code::kAlreadyExists, "{} exists", target);
    ASSIGN_OR_RETURN(const std::vector<FileStatus> entries, from_.List(source.path));
    RETURN_IF_ERROR(to_.Mkdirs(target));
    for (const FileStatus& entry : entries)
      RETURN_IF_ERROR(Copy(entry, PathInside(target, entry.path)));
    return {};
  }

  Result<void> CopyFile(const std::string& source, const std::string& target) {
    ASSIGN_OR_RETURN(const auto reader, from_.Open(source));
    ASSIGN_OR_RETURN(const auto writer, to_.Create(target, {.overwrite = true}));
    const MutableBytes room = buffer_.Fit(kCopyBytes);
    for (std::size_t count = room.size(); count == room.size();) {
      ASSIGN_OR_RETURN(count, reader->Read(room));
      RETURN_IF_ERROR(writer->Write(room.first(count)));
    }
    return writer->Close();
  }

  const Tree& from_;
  const Tree& to_;
  AlignedBuffer buffer_;
};

Answer<int> CopyBetween(hdfsFS from_fs, const char* from, hdfsFS to_fs, const char* to,
                        bool then_delete) {
  ASSIGN_OR_RETURN(const std::string source, PathIn(from_fs, from));
  ASSIGN_OR_RETURN(const std::string target, PathIn(to_fs, to));
  RETURN_IF_ERROR(TreeCopy(*from_fs->tree, *to_fs->tree).Run(source, target));
  return then_delete ? ZeroIfDone(from_fs->tree->Delete(source, /*recursive=*/true)) : 0;
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::CopyBetween;
using weft::libhdfs::Guarded;

int hdfsCopy(hdfsFS from_fs, const char* from, hdfsFS to_fs, const char* to) {
  return Guarded<int>([&] { return CopyBetween(from_fs, from, to_fs, to, /*then_delete=*/false); });
}

int hdfsMove(hdfsFS from_fs, const char* from, hdfsFS to_fs, const char* to) {
  return Guarded<int>([&] { return CopyBetween(from_fs, from, to_fs, to, /*then_delete=*/true); });
}
