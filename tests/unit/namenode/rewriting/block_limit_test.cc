#include "namenode/namespace/reopen.h"
#include "rewriting_fixture.h"

namespace weft::namenode::test {
namespace {

class BlocksPerEdit : public RewritingFixture {
 protected:
  /// Files of one-byte blocks, written side by side so that their edits share syncs.
  Names PutMany(int count, std::uint64_t blocks_each) {
    Names paths;
    std::vector<OpenFile> files;
    for (int number = 0; number < count; ++number) {
      hadoop::CreateRequest request = CreateOf(paths.emplace_back(fmt::format("/{}", number)));
      request.set_replication(1);
      files.push_back(Must(Create(request)));
    }
    for (std::uint64_t block = 0; block < blocks_each; ++block) {
      std::vector<PendingCall> calls;
      calls.reserve(files.size());
      for (const OpenFile& file : files) calls.push_back(Begin("addBlock", AddBlockOf(file)));
      for (int number = 0; number < count; ++number) {
        files[number].last =
            Must(Finish<hadoop::LocatedBlockResponse>(std::move(calls[number]))).block();
        Fill(files[number], 1);
      }
    }
    for (const OpenFile& file : files) EXPECT_TRUE(Must(Complete(file)));
    return paths;
  }
};

TEST_F(BlocksPerEdit, TheLimitIsJournaledAndOneMoreIsRefusedWhole) {
  constexpr int kFiles = 200;
  constexpr std::string_view kCause = "one call may change 50000";
  RestartWith("dfs.namenode.fs-limits.max-blocks-per-file", "100000");
  Names sources = PutMany(kFiles, kMaxBlocksPerEdit / kFiles);
  Put("/extra", {1});
  Put("/f", {1});

  sources.emplace_back("/extra");
  EXPECT_FAILS(Concat("/f", sources), Code::kIo, kCause);
  sources.pop_back();
  ASSERT_OK(Concat("/f", sources));
  EXPECT_FAILS(SetReplication("/f", 2), Code::kIo, kCause);
  EXPECT_FAILS(Truncate("/f", 0), Code::kIo, kCause);
  EXPECT_EQ(Stat("/f").length(), kMaxBlocksPerEdit + 1);

  ASSERT_TRUE(Must(Truncate("/f", kMaxBlocksPerEdit)));
  EXPECT_TRUE(Must(SetReplication("/f", 1)));
  EXPECT_TRUE(Must(Truncate("/f", 0)));
  Crash();
  EXPECT_EQ(Stat("/f").length(), 0);
}

}  // namespace
}  // namespace weft::namenode::test
