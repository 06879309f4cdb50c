#pragma once

#include <random>

#include "picture.h"
#include "snapshot_fixture.h"

namespace weft::namenode::test {

/// Changes the namespace at random, by the test's seed, and keeps a picture of each snapshot's
/// directory as it was.
class RandomHistory : public SnapshotFixture, public testing::WithParamInterface<int> {
 protected:
  struct Taken {
    std::string root;
    std::string name;
    Picture picture;
  };

  void Step();
  /// `path` is "" for the root.
  Picture PictureOf(const std::string& path);

  Picture live_;
  std::vector<Taken> taken_;  ///< The oldest comes first.
  /// The DataNodes have this much of each block that was left open, however it then ends.
  std::map<std::int64_t, std::uint64_t> left_open_;

 private:
  int Below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  /// An existing one, but never the root, unless there is no other.
  std::string Pick(std::optional<bool> directory = {});
  std::string NewPath();
  void Portray(const std::string& path, const hadoop::FileStatus& status, Portrait& portrait);

  void Write();
  void LeaveOpen();
  void Rewrite();
  void Reshape();
  void ChangeAttribute();
  void TakeSnapshot();
  void DropSnapshot();

  std::mt19937 random_{static_cast<std::uint32_t>(GetParam())};
  int snapshots_made_ = 0;
};

}  // namespace weft::namenode::test
