#include "journal/voter_host.h"

#include "support/faulty_disk.h"
#include "support/results.h"
#include "support/temp_dir.h"
#include "unit/quorum/batches.h"

namespace weft::test {
namespace {

/// Its syncs can be made to fail from the next rename on.
class LateFailingDisk final : public Disk {
 public:
  Result<void> Rename(const std::string& from, const std::string& to) override {
    RETURN_IF_ERROR(faulty.Rename(from, to));
    faulty.SetSyncsFail(std::exchange(fails_after_rename, false));
    return {};
  }

  Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override {
    return faulty.Open(path, mode);
  }
  Result<bool> Exists(const std::string& path) override { return faulty.Exists(path); }
  Result<std::vector<std::string>> List(const std::string& path) override {
    return faulty.List(path);
  }
  Result<void> CreateDirectories(const std::string& path) override {
    return faulty.CreateDirectories(path);
  }
  Result<void> Remove(const std::string& path) override { return faulty.Remove(path); }
  Result<void> SyncDirectory(const std::string& path) override {
    return faulty.SyncDirectory(path);
  }
  Result<DiskSpace> Space(const std::string& path) override { return faulty.Space(path); }

  FaultyDisk faulty;
  bool fails_after_rename = false;
};

/// Writer 2 has the promise, and its lease has just run out.
class FailedPromise : public testing::Test {
 protected:
  FailedPromise() {
    Restart();
    Must(host_->Handle(FormatRequest()));
    EXPECT_TRUE(Grants(2));
    clock_.Advance(quorum::kDefaultLease);
  }

  void Restart() { host_.emplace(disk_, clock_, directory_ / "journal"); }

  bool Grants(std::uint64_t writer) {
    quorum::Request request = PromiseRequest(writer);
    request.mutable_promise()->set_lease_ms(quorum::kDefaultLease.count());
    const Result<quorum::Response> response = host_->Handle(request);
    return response && response->state().voter().promised_writer_id() == writer;
  }

  bool Renews(std::uint64_t writer) {
    quorum::Request request = BareRequest();
    request.mutable_renew()->set_writer_id(writer);
    request.mutable_renew()->set_extend(true);
    const Result<quorum::Response> response = host_->Handle(request);
    return response && response->lease().held();
  }

  TempDir directory_;
  LateFailingDisk disk_;
  ManualClock clock_;
  std::optional<journal::VoterHost> host_;
};

TEST_F(FailedPromise, ThatARestartFindsEndsNoLeaseEarly) {
  disk_.fails_after_rename = true;
  EXPECT_FALSE(Grants(3));
  EXPECT_FALSE(Renews(2));
  disk_.faulty.SetSyncsFail(false);
  Restart();
  EXPECT_TRUE(Grants(3));
}

TEST_F(FailedPromise, IsGrantedOnlyOnceItIsDurable) {
  disk_.fails_after_rename = true;
  EXPECT_FALSE(Grants(3));
  EXPECT_FALSE(Grants(3));
  disk_.faulty.SetSyncsFail(false);
  EXPECT_TRUE(Grants(3));
  EXPECT_THAT(disk_.faulty.Unsynced(), testing::IsEmpty());
  EXPECT_TRUE(Renews(3));
}

TEST_F(FailedPromise, OnAFullDiskLeavesTheOldWriterItsLease) {
  disk_.faulty.SetFull(true);
  EXPECT_FAILS(host_->Handle(PromiseRequest(3)), Code::kNoSpace, "voter");
  EXPECT_TRUE(Renews(2));
  disk_.faulty.SetFull(false);
  Restart();
  EXPECT_FALSE(Grants(3));
}

}  // namespace
}  // namespace weft::test
