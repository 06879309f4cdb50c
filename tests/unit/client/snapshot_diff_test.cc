#include "client/snapshot_diff.h"

#include "support/results.h"

namespace weft::client {
namespace {

using ListedChange = hadoop::SnapshotDiffListing::Entry;

ListedChange Listed(const std::string& path, int directory, int file, bool is_reference = false) {
  ListedChange entry;
  entry.set_fullpath(path);
  entry.set_dir_id(directory);
  entry.set_file_id(file);
  entry.set_is_reference(is_reference);
  return entry;
}

std::vector<std::string> DiffLines(const hadoop::SnapshotDiffListing& listing) {
  std::vector<std::string> lines;
  for (const SnapshotChange& change : ChangesIn(listing)) {
    lines.push_back(static_cast<char>(change.kind) + change.path + ">" + change.new_path);
  }
  return lines;
}

TEST(SnapshotDiff, AListingBecomesChangesInEitherDirection) {
  hadoop::SnapshotDiffListing listing;
  *listing.add_modified() = Listed("a-file", 4, 4);
  *listing.add_modified() = Listed("a/file", 3, 3);
  *listing.add_modified() = Listed("a", 2, 2, true);
  *listing.add_modified() = Listed("", 1, 1, true);
  *listing.add_created() = Listed("a/moved", 2, 5, true);
  *listing.add_created() = Listed("made", 1, 6);
  *listing.add_deleted() = Listed("old", 1, 5, true);
  listing.mutable_deleted(0)->set_target_path("a/moved");
  *listing.add_deleted() = Listed("a/gone", 2, 7);

  listing.set_is_from_earlier(true);
  EXPECT_THAT(DiffLines(listing), testing::ElementsAre("M>", "+made>", "Rold>a/moved", "Ma>",
                                                       "-a/gone>", "Ma/file>", "Ma-file>"));
  listing.set_is_from_earlier(false);
  EXPECT_THAT(DiffLines(listing), testing::ElementsAre("M>", "-made>", "Ra/moved>old", "Ma>",
                                                       "+a/gone>", "Ma/file>", "Ma-file>"));
}

}  // namespace
}  // namespace weft::client
