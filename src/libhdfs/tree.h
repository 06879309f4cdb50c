#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "common/result.h"
#include "weft/file_system.h"

// What an hdfsFS stands for: a cluster, or this host's files. All is thread-safe, and means what it
// does in libweft. Paths are absolute.
namespace weft::libhdfs {

class Reader {
 public:
  virtual ~Reader() = default;

  virtual Result<std::size_t> Read(MutableBytes into) = 0;
  virtual Result<std::size_t> ReadAt(std::uint64_t offset, MutableBytes into) = 0;
  virtual Result<void> Seek(std::uint64_t offset) = 0;
  virtual std::uint64_t Tell() const = 0;
  virtual std::uint64_t length() const = 0;
  /// Null for a local file.
  virtual InputStream* stream() const { return nullptr; }

  std::uint64_t remaining() const { return length() - std::min(length(), Tell()); }
};

class Writer {
 public:
  virtual ~Writer() = default;

  virtual Result<void> Write(ByteView bytes) = 0;
  virtual Result<void> Flush(bool to_disk) = 0;
  /// May be repeated.
  virtual Result<void> Close() = 0;
  virtual std::uint64_t Tell() const = 0;
};

class Tree {
 public:
  virtual ~Tree() = default;

  /// What precedes a path in its URI.
  virtual std::string uri() const = 0;
  virtual std::string first_working_directory() const = 0;
  virtual std::uint64_t default_block_bytes() const = 0;
  /// Null for this host's files.
  virtual const FileSystem* cluster() const { return nullptr; }

  virtual Result<std::shared_ptr<Reader>> Open(const std::string& path) const = 0;
  virtual Result<std::shared_ptr<Writer>> Create(const std::string& path,
                                                 const CreateOptions& options) const = 0;
  virtual Result<std::shared_ptr<Writer>> Append(const std::string& path) const = 0;

  virtual Result<FileStatus> Stat(const std::string& path) const = 0;
  virtual Result<std::vector<FileStatus>> List(const std::string& path) const = 0;
  virtual Result<std::vector<BlockLocation>> Locate(const std::string& path, std::uint64_t offset,
                                                    std::uint64_t length) const = 0;
  virtual Result<FsStats> Space() const = 0;

  virtual Result<void> Mkdirs(const std::string& path) const = 0;
  virtual Result<void> Delete(const std::string& path, bool recursive) const = 0;
  virtual Result<bool> Move(const std::string& from, const std::string& to) const = 0;
  virtual Result<bool> Truncate(const std::string& path, std::uint64_t length) const = 0;
  virtual Result<void> SetOwner(const std::string& path, const std::string& owner,
                                const std::string& group) const = 0;
  virtual Result<void> SetPermission(const std::string& path, std::uint16_t mode) const = 0;
  virtual Result<void> SetTimes(const std::string& path, std::optional<FileTime> modified,
                                std::optional<FileTime> accessed) const = 0;
};

std::shared_ptr<Tree> MakeClusterTree(FileSystem fs);
std::shared_ptr<Tree> MakeLocalTree();

}  // namespace weft::libhdfs
