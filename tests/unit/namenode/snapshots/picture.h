#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace weft::namenode::test {

/// All that a client can learn of an inode.
struct Portrait {
  struct Block {
    std::int64_t id = 0;
    std::uint64_t length = 0;

    bool operator==(const Block&) const = default;
  };

  std::uint64_t id = 0;
  bool directory = false;
  bool striped = false;
  std::uint32_t mode = 0;
  std::uint32_t replication = 0;
  std::uint64_t name_quota = 0;
  std::uint64_t space_quota = 0;
  std::string tag;
  std::vector<Block> blocks;
  /// When the picture was made. It is not compared, since a snapshot's block ends later.
  bool growing = false;

  bool operator==(const Portrait& other) const;
};

/// By path, from a directory that is itself "": "/a/b".
using Picture = std::map<std::string, Portrait>;

void PrintTo(const Portrait& portrait, std::ostream* out);

/// The part at and below `path`.
Picture Crop(const Picture& picture, const std::string& path);

/// What a snapshot diff should say, sorted.
std::vector<std::string> ChangesBetween(const Picture& earlier, const Picture& later);

}  // namespace weft::namenode::test
