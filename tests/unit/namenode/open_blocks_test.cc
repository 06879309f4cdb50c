#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using OpenBlocksTest = NamespaceFixture;

TEST_F(OpenBlocksTest, EachIsFoundOnceWhereverItsFileHasGone) {
  Put("/closed", {1});
  Must(Create("/without-blocks"));
  std::vector<std::uint64_t> expected;
  for (const char* path : {"/first", "/moved", "/deleted", "/long", "/last"}) {
    OpenFile file = Must(Create(path));
    Must(AddBlock(file));
    if (file.path == "/long") {
      Fill(file, kBlockBytes);
      Must(AddBlock(file));
    }
    if (file.path != "/deleted") expected.push_back(file.last->b().block_id());
  }
  Must(Rename("/moved", "/elsewhere"));
  Must(Delete("/deleted"));

  const Catalog catalog(names_->store().latest());
  std::vector<std::uint64_t> found;
  OpenBlocks slice;
  do {
    slice = Must(catalog.ScanOpenBlocks(slice.next, 2));
    EXPECT_LE(slice.rows.size(), 2);
    for (const BlockRow& row : slice.rows) found.push_back(row.id.value());
  } while (slice.next);
  EXPECT_EQ(found, expected);
}

}  // namespace
}  // namespace weft::namenode::test
