#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/files/entry.h"
#include "common/bytes.h"
#include "common/result.h"
#include "weft/file_system.h"

namespace weft::cli {

/// Bytes to be read in order.
class Source {
 public:
  virtual ~Source() = default;

  /// The count is short only at the end, or once CheckNotInterrupted fails.
  virtual Result<std::size_t> Read(MutableBytes into) = 0;
  virtual std::size_t preferred_bytes() const = 0;
};

/// Where bytes go. Destroyed without a successful Commit, it removes its temporary file.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual Result<void> Write(ByteView bytes) = 0;
  /// Gives the whole file its name, in one step. Until then a file of that name stays as it was.
  virtual Result<void> Commit() = 0;
  virtual std::size_t preferred_bytes() const = 0;
};

inline constexpr std::string_view kCopyingSuffix = "._COPYING_";

struct SinkOptions {
  bool overwrite = false;
  /// Writes under the final name from the start, so Sink's promises do not hold. On this host,
  /// only into a pipe or a device.
  bool direct = false;
  bool single_replica = false;  ///< HDFS only.
  std::uint16_t mode = 0666;    ///< Before the umask.
};

struct Attributes {
  bool times = false;
  bool owner = false;  ///< And the group.
  bool mode = false;
  bool acl = false;
  bool xattrs = false;
};

/// A tree of files that a copy reads or writes: the local one, or a cluster's. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  /// A missing path is no failure.
  virtual Result<Entry> Lookup(std::string shown, std::string path) const = 0;
  virtual Result<std::vector<Entry>> Children(const Entry& directory) const = 0;
  /// The path as a URI.
  virtual std::string Qualify(const std::string& path) const = 0;

  virtual Result<void> MakeDirectory(const Entry& directory, std::uint16_t mode) const = 0;
  virtual Result<std::unique_ptr<Source>> Open(const Entry& file) const = 0;
  virtual Result<std::unique_ptr<Sink>> Create(const Entry& file,
                                               const SinkOptions& options) const = 0;
  /// Of those chosen, sets the times, the mode, then the owner and group.
  virtual Result<void> SetAttributes(const Entry& entry, const FileStatus& like,
                                     Attributes chosen) const = 0;
  /// Null for the local store.
  virtual const FileSystem* cluster() const { return nullptr; }

  Result<Entry> LookupChild(const Entry& directory, std::string_view name) const {
    return Lookup(JoinPath(directory.shown, name), JoinPath(directory.path, name));
  }
};

/// An entry, with the store that it is in.
struct Item {
  std::shared_ptr<const Store> store;
  Entry entry;

  const FileSystem& fs() const {
    INVARIANT(store->cluster() != nullptr, "{} is not in a cluster", entry.shown);
    return *store->cluster();
  }
};

}  // namespace weft::cli
