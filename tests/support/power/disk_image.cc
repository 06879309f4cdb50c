#include "support/power/disk_image.h"

#include <algorithm>
#include <filesystem>
#include <random>

#include "common/disk.h"
#include "support/results.h"

namespace weft::test::power {
namespace {

constexpr std::size_t kSectorBytes = 512;

class PowerCut {
 public:
  PowerCut(const DiskImage& image, std::uint64_t tear)
      : image_(image), tears_(tear != 0), random_(tear) {
    for (const auto& [inode, node] : image.nodes) {
      for (const auto& [name, before] : node.synced.names) {
        const auto after = node.latest.names.find(name);
        if (after != node.latest.names.end()) Tie(before, after->second);
      }
    }
  }

  void Restore(Inode inode, const std::string& path) {
    const Node& node = image_.nodes.at(inode);
    if (!node.is_directory) {
      const std::string bytes = BytesOf(node);
      Must(Must(LocalDisk().Open(path, OpenMode::kCreateNew))->WriteAt(0, AsBytes(bytes)));
      return;
    }
    std::filesystem::create_directory(path);
    for (const auto& [name, child] : NamesOf(node))
      Restore(child, fmt::format("{}/{}", path, name));
  }

 private:
  // Inodes that have shared a name were part of one rename, so their names have one fate.
  void Tie(Inode one, Inode other) {
    const Inode leader = LeaderOf(one);
    if (leader != LeaderOf(other)) tied_to_[leader] = other;
  }

  Inode LeaderOf(Inode inode) const {
    const auto next = tied_to_.find(inode);
    return next == tied_to_.end() ? inode : LeaderOf(next->second);
  }

  bool KeepsNewNames(Inode inode) {
    return tears_ && fates_.try_emplace(LeaderOf(inode), random_() % 2 == 0).first->second;
  }

  std::map<std::string, Inode> NamesOf(const Node& directory) {
    std::map<std::string, Inode> names;
    for (const auto& [name, inode] : directory.synced.names) {
      if (!KeepsNewNames(inode)) names[name] = inode;
    }
    for (const auto& [name, inode] : directory.latest.names) {
      if (KeepsNewNames(inode)) names[name] = inode;
    }
    return names;
  }

  std::string BytesOf(const Node& file) {
    const std::string& latest = *file.latest.bytes;
    std::string bytes = *file.synced.bytes;
    if (!tears_ || bytes == latest) return bytes;
    const std::array sizes = {bytes.size(), latest.size(), latest.size(),
                              std::uniform_int_distribution(std::min(bytes.size(), latest.size()),
                                                            latest.size())(random_)};
    bytes.resize(sizes.at(random_() % sizes.size()));
    const std::array shares = {0.0, 0.5, 0.5, 0.95, 1.0};
    std::bernoulli_distribution is_written(shares.at(random_() % shares.size()));
    const std::size_t end = std::min(bytes.size(), latest.size());
    for (std::size_t at = 0; at < end; at += kSectorBytes) {
      if (is_written(random_)) latest.copy(&bytes[at], std::min(kSectorBytes, end - at), at);
    }
    return bytes;
  }

  const DiskImage& image_;
  const bool tears_;
  std::mt19937_64 random_;
  std::map<Inode, Inode> tied_to_;
  std::map<Inode, bool> fates_;
};

}  // namespace

void DiskImage::Restore(const std::string& directory, std::uint64_t tear) const {
  PowerCut(*this, tear).Restore(root, directory);
}

}  // namespace weft::test::power
