#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"
#include "weft/types.h"

namespace weft {

struct FileBeingWritten {
  std::string path;
  std::uint64_t inode_id = 0;
  std::string client_name;
  std::string client_host;
};

/// The values are those on the wire.
enum class OpenFileFilter : std::uint8_t { kAll = 1, kBlockingDecommission = 2 };

/// Listings beyond that of one directory. Each fetches all its pages, and so shows no single
/// moment. Thread-safe.
class WEFT_API Listings {
 public:
  using Listing = Result<std::vector<FileStatus>>;

  explicit Listings(FileSystem fs) : fs_(std::move(fs)) {}

  /// What FileSystem::List gives for each path, with up to 100 paths in a call.
  Result<std::vector<Listing>> ListEach(std::span<const std::string> paths) const;

  /// Those at or below `path`. Takes a superuser.
  Result<std::vector<FileBeingWritten>> ListOpenFiles(
      std::string_view path = "/", OpenFileFilter filter = OpenFileFilter::kAll) const;

 private:
  FileSystem fs_;
};

}  // namespace weft
