#include <filesystem>
#include <thread>

#include "journal/voter_host.h"
#include "support/eventually.h"
#include "support/faulty_disk.h"
#include "support/results.h"
#include "support/temp_dir.h"
#include "unit/quorum/batches.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

class StatusOfAVoter : public testing::Test {
 protected:
  StatusOfAVoter() {
    Must(host_.Handle(FormatRequest()));
    clock_.Advance(quorum::kMaxLease);
    Must(host_.Handle(PromiseRequest(2)));
  }

  Result<quorum::Response> Append() {
    return host_.Handle(AppendRequest(2, MakeBatch({}, 2, {"ab", "c"})));
  }

  TempDir directory_;
  FaultyDisk disk_;
  ManualClock clock_;
  journal::VoterHost host_{disk_, clock_, directory_ / "journal"};
};

TEST_F(StatusOfAVoter, NamesADiskThatHangsWithoutWaitingForIt) {
  disk_.SetSyncsStall(true);
  std::jthread writer([this] { EXPECT_OK(Append()); });
  EXPECT_TRUE(Eventually([this] {
    clock_.Advance(journal::kDiskStallLimit);
    return host_.status().fault.ends_with("is not answering");
  }));
  disk_.SetSyncsStall(false);
  writer.join();
  const journal::VoterStatus status = host_.status();
  EXPECT_EQ(status.fault, "");
  EXPECT_EQ(std::tuple(status.last, status.entries_written, status.bytes_written),
            std::tuple(TxId(2), 2, 3));
}

TEST_F(StatusOfAVoter, NamesAFullDiskUntilAWriteSucceeds) {
  disk_.SetFull(true);
  const Result<quorum::Response> refused = Append();
  ASSERT_FALSE(refused);
  EXPECT_EQ(host_.status().fault, refused.error().message());
  disk_.SetFull(false);
  ASSERT_OK(Append());
  EXPECT_EQ(host_.status().fault, "");
}

TEST_F(StatusOfAVoter, NamesFilesThatAreGone) {
  std::filesystem::remove_all(directory_ / "journal");
  host_.Inspect();
  EXPECT_THAT(host_.status().fault, HasSubstr("holds no copy"));
}

}  // namespace
}  // namespace weft::test
