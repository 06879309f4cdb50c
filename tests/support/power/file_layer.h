#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "common/fd.h"
#include "support/power/disk_image.h"

namespace weft::test::power {

enum class Call : std::uint8_t { kSync, kWrite, kCreate, kRename, kShrink };

struct Fault {
  /// ENOSPC or EIO; 0 for no fault.
  int error = 0;
  /// Whether later calls fail too, until Mend. A full disk still syncs, renames and removes.
  bool lasts = false;
  /// Whether it may strike at any change, or only at a sync.
  bool at_any_call = false;
  /// How many of those calls succeed first.
  std::size_t after = 0;
};

/// Knows what of a directory tree would survive a power cut, and can make its disk fail.
///
/// RocksDB does not use weft::Disk, so this lies below both, on the system calls: see
/// wrapped_calls.cc. Only a sync that it sees makes anything durable, so what goes around it is
/// lost. It promises the least that POSIX does: a file's sync keeps its bytes and size but not its
/// name, and a directory's only its names. As on Linux, the pages of a failed sync stay readable,
/// but no later sync stores them unless they are written again. Thread-safe.
class FileLayer {
 public:
  struct Options {
    Fault fault{};
    /// Syncs of paths that match this regular expression succeed, and do nothing.
    std::string dropped_syncs{};
    /// Runs as each sync begins, while nothing can change. It must not use the tree.
    std::function<void(const std::string& path, const DiskImage&)> before_sync{};
  };

  /// What `root` holds now counts as synced. The layer must outlive all use of the tree.
  FileLayer(const std::string& root, Options options);
  ~FileLayer();

  DiskImage Image();
  /// The call at which the fault struck; empty until it has.
  std::string struck() const;
  /// Ends the fault, if it has struck.
  void Mend();
  bool is_full() const;

  /// The layer that has this absolute path, if any.
  static FileLayer* Over(std::string_view path);

  // These stand in for system calls, and so fail with -1 and errno.
  int Sync(int fd, const std::string& path);
  /// `write` gets the number of bytes to store.
  ssize_t Write(int fd, const std::string& path, off_t offset, std::size_t length,
                const std::function<ssize_t(std::size_t)>& write);
  int Change(Call call, const std::string& path, const std::function<int()>& change);

 private:
  struct Tracked {
    /// Keeps the inode's number from being given to another.
    Fd pin;
    bool was_written = true;
    std::set<std::size_t> dirty_pages{};
    std::set<std::size_t> lost_pages{};
  };

  // These need mutex_.
  bool Fails(Call call, const std::string& path);
  Inode Track(Fd fd);
  void Refresh();
  void ReadNames(Inode inode);
  void ReadBytes(Inode inode);

  const std::string root_;
  const Options options_;

  mutable std::mutex mutex_;  // Guards all below, and is held during each change to the tree.
  DiskImage image_;
  std::map<Inode, Tracked> tracked_;
  std::size_t calls_ = 0;
  std::string struck_;
  bool failing_ = false;
};

}  // namespace weft::test::power
