#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace weft::test::power {

using Inode = std::uint64_t;

/// A file's bytes or a directory's names.
struct Contents {
  std::shared_ptr<const std::string> bytes = std::make_shared<std::string>();
  std::map<std::string, Inode> names{};
};

struct Node {
  bool is_directory = false;
  Contents synced{};
  Contents latest{};
};

/// A tree at one instant, both as it was synced and as programs saw it. Copies share their bytes.
struct DiskImage {
  /// Fills the empty `directory` with what a power cut leaves. With `tear` 0 that is only what was
  /// synced. Any other number keeps an arbitrary part of the rest too: sectors in any order, any
  /// size between the two, and changes of names in any order, though a rename stays atomic.
  void Restore(const std::string& directory, std::uint64_t tear) const;

  Inode root = 0;
  std::map<Inode, Node> nodes;
};

}  // namespace weft::test::power
