#include "cli/shell/format.h"

#include <gtest/gtest.h>

#include "common/bytes.h"

namespace weft::cli {
namespace {

TEST(Format, SizesShowAFractionOnlyWhenThereIsOne) {
  EXPECT_EQ(FormatSize(1536, false), "1536");
  EXPECT_EQ(FormatSize(0, true), "0");
  EXPECT_EQ(FormatSize(1023, true), "1023");
  EXPECT_EQ(FormatSize(1024, true), "1 K");
  EXPECT_EQ(FormatSize(1025, true), "1.0 K");
  EXPECT_EQ(FormatSize(1536 * kMiB, true), "1.5 G");
  EXPECT_EQ(FormatSize(UINT64_MAX, true), "16.0 E");
}

TEST(Format, HalvesRoundUpAsInJava) {
  EXPECT_EQ(FormatSize(1280, true), "1.3 K");
  EXPECT_EQ(DescribeBytes(1152), "1152 (1.13 KB)");
  EXPECT_EQ(FormatPercent(1, 800, 0), "0.13%");
}

TEST(Format, ASizeThatRoundsTo1024TakesTheNextPrefix) {
  EXPECT_EQ(FormatSize(kMiB - 1, true), "1.0 M");
  EXPECT_EQ(DescribeBytes(kGiB - 1), "1073741823 (1.00 GB)");
}

TEST(Format, NothingIsStillDescribed) {
  EXPECT_EQ(DescribeBytes(0), "0 (0 B)");
  EXPECT_EQ(FormatPercent(0, 0, 100), "100.00%");
}

TEST(Format, TheStickyBitTakesTheLastPlace) {
  EXPECT_EQ(FormatMode(0640), "rw-r-----");
  EXPECT_EQ(FormatMode(01777), "rwxrwxrwt");
  EXPECT_EQ(FormatMode(01770), "rwxrwx--T");
}

TEST(Format, OnlyUnprintableCharactersAreHidden) {
  EXPECT_EQ(HideUnprintable("a\nb\x1b[0m é 日本"), "a?b?[0m é 日本");
  EXPECT_EQ(HideUnprintable("\u009b|\xff|\xc3"), "?|?|?");
}

}  // namespace
}  // namespace weft::cli
