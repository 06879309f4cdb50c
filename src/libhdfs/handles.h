#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "libhdfs/boundary.h"
#include "libhdfs/tree.h"

// What hdfsFS and hdfsFile point to. A file does not depend on its hdfsFS.

namespace weft::libhdfs {

/// The process that made a handle. A forked child has its sockets and none of its threads, so it
/// would take its parent's answers, or hang.
class Origin {
 public:
  bool inherited() const { return process_ != getpid(); }
  Result<void> RequireOwn() const;

 private:
  pid_t process_ = getpid();
};

}  // namespace weft::libhdfs

struct hdfs_internal {  // NOLINT(readability-identifier-naming)
 public:
  explicit hdfs_internal(std::shared_ptr<weft::libhdfs::Tree> files)
      : tree(std::move(files)), working_directory_(tree->first_working_directory()) {}

  std::string working_directory() const;
  void SetWorkingDirectory(std::string path);

  void Track(const std::shared_ptr<weft::libhdfs::Writer>& writer);
  /// Those whose handles are still open. Gives the first failure.
  weft::Result<void> CloseWriters();

  const weft::libhdfs::Origin origin;
  const std::shared_ptr<weft::libhdfs::Tree> tree;
  /// Past these limits, a file is opened on the caller's thread.
  weft::ThreadPool openers{"hdfs-open", 16, 4096};

 private:
  mutable std::mutex mutex_;  // Guards all below.
  std::string working_directory_;
  std::vector<std::weak_ptr<weft::libhdfs::Writer>> writers_;
};

/// It has one of the two.
struct hdfsFile_internal {  // NOLINT(readability-identifier-naming)
  std::shared_ptr<weft::libhdfs::Reader> reader{};
  std::shared_ptr<weft::libhdfs::Writer> writer{};
  weft::libhdfs::Origin origin{};
};

namespace weft::libhdfs {

/// Fails for null, and for the handle of a parent process.
Result<void> RequireUsable(const hdfs_internal* fs);

/// Whether this process may do that with the file, which may be null.
inline bool CanRead(const hdfsFile_internal* file) {
  return file != nullptr && file->reader && !file->origin.inherited();
}
inline bool CanWrite(const hdfsFile_internal* file) {
  return file != nullptr && file->writer && !file->origin.inherited();
}

/// The absolute path that a caller's text stands for. Either argument may be null, and then fails.
Result<std::string> PathIn(const hdfs_internal* fs, const char* text);

/// The failure of a call on a file that is null, a parent's or of the wrong kind. Hadoop's errno
/// for the last differs from call to call.
template <typename T>
Answer<T> NotOpenFor(std::string_view use, const hdfsFile_internal* file, int number) {
  if (file) RETURN_IF_ERROR(file->origin.RequireOwn());
  return {Fail(Code::kIo, "the file is not open for {}", use), file ? number : EBADF};
}

}  // namespace weft::libhdfs
