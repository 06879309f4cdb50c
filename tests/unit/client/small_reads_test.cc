#include "client/read/small_reads.h"

#include "support/pattern.h"
#include "support/results.h"

namespace weft::client {
namespace {

class SmallReadsTest : public testing::Test {
 protected:
  static constexpr std::size_t kWindow = 1000;

  Result<std::string> Read(std::uint64_t offset, std::size_t length) {
    const auto fetch = [this](std::uint64_t from, MutableBytes into) -> Result<std::size_t> {
      fetches.emplace_back(from, into.size());
      if (from <= unreadable && unreadable < from + into.size()) return Error(Code::kIo, "rot");
      return file.copy(reinterpret_cast<char*>(into.data()), into.size(), from);
    };
    std::string bytes(std::min(length, file.size() - offset), '?');
    ASSIGN_OR_RETURN(const std::size_t count,
                     reads.Read(offset, AsMutableBytes(bytes), kWindow, fetch));
    return bytes.substr(0, count);
  }

  void ReadThrough(std::uint64_t begin, std::uint64_t end) {
    for (; begin < end; begin += 300)
      EXPECT_EQ(test::Must(Read(begin, 300)), file.substr(begin, 300));
  }

  const std::string file = test::Pattern(3500);
  std::uint64_t unreadable = UINT64_MAX;
  std::vector<std::pair<std::uint64_t, std::size_t>> fetches;
  SmallReads reads;
};

TEST_F(SmallReadsTest, OnlyALongRunIsFetchedInWindows) {
  ReadThrough(0, 3300);
  EXPECT_EQ(
      fetches,
      (decltype(fetches){
          {0, 300}, {300, 300}, {600, 300}, {900, 300}, {1200, 800}, {2000, 1000}, {3000, 1000}}));
  ReadThrough(3300, 3500);
  fetches.clear();
  ReadThrough(3100, 3101);
  ReadThrough(100, 101);
  EXPECT_EQ(fetches, (decltype(fetches){{100, 300}}));
}

TEST_F(SmallReadsTest, DamageFurtherOnFailsOnlyTheReadThatNeedsIt) {
  unreadable = 1900;
  ReadThrough(0, 1800);
  EXPECT_FAILS(Read(1800, 300), Code::kIo, "rot");
  unreadable = UINT64_MAX;
  ReadThrough(1800, 3500);
}

}  // namespace
}  // namespace weft::client
