#include "namenode/checkpoint/peer_copy.h"

#include <filesystem>
#include <fstream>

#include "client/checkpoint/remote.h"
#include "namenode/checkpoint/origin.h"
#include "namenode/checkpoint/service.h"
#include "namenode/checkpoint/sessions.h"
#include "namenode/checkpoint/skip_forward.h"
#include "namenode/store/digest.h"
#include "namenode/store/keys.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"
#include "support/temp_dir.h"
#include "wire/ipc_server.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;

/// The local disk, until a number of changes have been made. Then it is as if the process had died.
class DyingDisk final : public Disk {
 public:
  void DieAfter(int changes) { left_ = changes; }

  Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override {
    if (mode != OpenMode::kRead) RETURN_IF_ERROR(Step());
    return LocalDisk().Open(path, mode);
  }
  Result<bool> Exists(const std::string& path) override { return LocalDisk().Exists(path); }
  Result<std::vector<std::string>> List(const std::string& path) override {
    return LocalDisk().List(path);
  }
  Result<void> CreateDirectories(const std::string& path) override {
    return Change(&Disk::CreateDirectories, path);
  }
  Result<void> Rename(const std::string& from, const std::string& to) override {
    RETURN_IF_ERROR(Step());
    return LocalDisk().Rename(from, to);
  }
  Result<void> Remove(const std::string& path) override { return Change(&Disk::Remove, path); }
  Result<void> SyncDirectory(const std::string& path) override {
    return Change(&Disk::SyncDirectory, path);
  }
  Result<DiskSpace> Space(const std::string& path) override { return LocalDisk().Space(path); }

 private:
  Result<void> Step() { return left_-- > 0 ? Result<void>() : Error(Code::kIo, "died"); }
  Result<void> Change(Result<void> (Disk::*change)(const std::string&), const std::string& path) {
    RETURN_IF_ERROR(Step());
    return (LocalDisk().*change)(path);
  }

  std::atomic<int> left_ = INT32_MAX;
};

/// A name directory and its store, which it can serve checkpoints of.
class StoreHost {
 public:
  /// With no pool, it is blank.
  explicit StoreHost(const std::string& pool = {}, const std::string& cluster = "CID-1") {
    Must(config_.Set("dfs.namenode.name.dir", dir_ / "name"));
    proto::NamespaceIdentity identity;
    identity.set_version(kNamespaceVersion);
    identity.set_cluster_id(cluster);
    identity.set_pool_id(pool);
    Restart();
    if (!pool.empty()) Must(directory->SetIdentity(identity));
  }

  /// As a NameNode with peers starts.
  void Restart() {
    store.reset();
    directory.reset();
    disk.DieAfter(INT32_MAX);
    directory = Must(NameDirectory::Find(config_, disk));
    Must(directory->Lock());
    if (Must(directory->IsBlank())) Must(directory->MakePlaceholder({}));
    store = Must(Store::Open(directory->store_path(), kOfflineStoreBytes));
  }

  void Apply(std::uint64_t epoch, std::uint64_t txid, std::size_t bytes = 10) const {
    NumberedEdit numbered{.position = {Epoch(epoch), TxId(txid)}};
    auto& change = *numbered.edit.add_changes();
    change.set_key(fmt::format("E{}", txid));
    change.set_row(weft::test::Pattern(bytes));
    Must(store->Apply(std::array<const NumberedEdit*, 1>{&numbered}));
  }

  Address Serve() {
    users_ = Must(Users::Open(config_, settings_, clock));
    wire::IpcProtocol unused("unused");
    const CheckpointSource source{.config = config_,
                                  .directory = *directory,
                                  .store = *store,
                                  .users = *users_,
                                  .clock = clock,
                                  .identity = [this] { return directory->ReadIdentity(); }};
    server_ = Must(wire::IpcServer::Start({.address = {.host = "127.0.0.1"}},
                                          {Must(CheckpointProtocol(source, unused))}));
    return {.host = "127.0.0.1", .port = server_->port()};
  }

  Result<void> CopyFrom(const std::vector<Address>& peers) const {
    ASSIGN_OR_RETURN(const auto identity, FetchFromPeers(*directory, peers, store->applied()));
    return InstallFetched(*directory, *store, identity);
  }

  std::string Rows() const { return Must(Digest(store->latest())); }
  std::size_t Outgoing() const { return Must(LocalDisk().List(directory->outgoing_path())).size(); }

 private:
  weft::test::TempDir dir_;
  Config config_;
  Settings settings_ = Must(Settings::Load(config_));

 public:
  ManualClock clock;
  DyingDisk disk;
  std::optional<NameDirectory> directory;
  std::unique_ptr<Store> store;

 private:
  std::unique_ptr<Users> users_;
  std::unique_ptr<wire::IpcServer> server_;
};

TEST(PeerCopy, ABlankNameNodeTakesTheRowsAndIdentityOfThePeerInTheLatestEpoch) {
  StoreHost longer("BP-1");
  longer.Apply(1, 9);
  StoreHost later("BP-1");
  later.Apply(2, 5, 3 * client::kCheckpointChunkBytes);
  StoreHost also_blank;
  StoreHost blank;
  ASSERT_OK(blank.CopyFrom({longer.Serve(), also_blank.Serve(), later.Serve()}));

  blank.Restart();
  EXPECT_EQ(blank.Rows(), later.Rows());
  EXPECT_EQ(Must(blank.directory->ReadIdentity()).pool_id(), "BP-1");
  EXPECT_TRUE(weft::test::Eventually([&] { return later.Outgoing() == 0; }));
}

TEST(PeerCopy, NothingIsTakenFromAnotherClusterOrFromBehind) {
  StoreHost stranger("BP-2", "CID-2");
  StoreHost reformatted("BP-3");
  StoreHost level("BP-1");
  StoreHost ours("BP-1");
  stranger.Apply(9, 9);
  reformatted.Apply(9, 9);
  level.Apply(1, 1);
  ours.Apply(1, 1);
  const std::vector peers = {stranger.Serve(), reformatted.Serve(), level.Serve()};
  for (const char* reason : {"another cluster, CID-2", "block pool BP-3", "not ahead"}) {
    EXPECT_FAILS(ours.CopyFrom(peers), Code::kRetryLater, reason);
  }
  EXPECT_FAILS(StoreHost().CopyFrom(peers), Code::kInvalidArgument, "different namespaces");

  level.Apply(1, 2);
  ASSERT_OK(ours.CopyFrom(peers));
  EXPECT_EQ(ours.Rows(), level.Rows());
}

// HDFS-6820.
TEST(PeerCopy, ACrashAtAnyStepLeavesTheOldStateOrTheNew) {
  StoreHost peer("BP-1");
  peer.Apply(1, 7);
  const std::vector peers = {peer.Serve()};
  const auto adopt_offline = [&](StoreHost& host) -> Result<void> {
    host.store.reset();
    ASSIGN_OR_RETURN(const auto identity, FetchFromPeers(*host.directory, peers, {}));
    return host.directory->AdoptIncoming(identity);
  };
  for (const auto& [pool, live] : {std::pair{"", true}, {"BP-1", true}, {"BP-1", false}}) {
    for (int steps = 0;; ++steps) {
      SCOPED_TRACE(fmt::format("pool '{}', live {}, {} steps", pool, live, steps));
      StoreHost host(pool);
      host.Apply(1, 3);
      const std::string old_rows = host.Rows();
      host.disk.DieAfter(steps);
      const bool finished = (live ? host.CopyFrom(peers) : adopt_offline(host)).ok();

      host.Restart();
      const bool was_formatted = *pool != '\0';
      if (Must(host.directory->IsBlank())) {
        EXPECT_FALSE(finished || (was_formatted && live));
      } else if (host.Rows() != peer.Rows()) {
        EXPECT_TRUE(was_formatted && !finished && host.Rows() == old_rows);
      }
      if (finished) break;
      ASSERT_LT(steps, 100);
    }
  }
}

TEST(PeerCopy, AStoreThatLostItsIdentityIsNotTakenForBlank) {
  StoreHost host("BP-1");
  std::filesystem::remove(host.directory->path() + "/identity");
  EXPECT_FALSE(Must(host.directory->IsBlank()));
}

TEST(PeerCopy, ARottenTableIsNotPassedOn) {
  StoreHost peer("BP-1");
  peer.Apply(1, 1, kMiB);
  peer.Apply(1, 2, kMiB);
  ASSERT_OK(peer.store->Flush());
  for (const auto& file : std::filesystem::directory_iterator(peer.directory->store_path())) {
    if (file.path().extension() != ".sst" || file.file_size() < kMiB / 2) continue;
    std::fstream(file.path()).seekp(3 * kMiB / 2) << "rot";
  }
  StoreHost blank;
  EXPECT_FAILS(blank.CopyFrom({peer.Serve()}), Code::kIo, "tables: Corruption");
  EXPECT_TRUE(Must(blank.directory->IsBlank()));
}

TEST(PeerCopy, SessionsAreFewAndExpireWhenIdle) {
  StoreHost peer("BP-1");
  const std::vector peers = {peer.Serve()};
  std::vector<std::unique_ptr<client::Checkpoint>> held;
  while (held.size() < CheckpointSessions::kMaxSessions) {
    held.push_back(Must(client::OpenMostAdvanced(peers)));
  }
  EXPECT_FAILS(client::OpenMostAdvanced(peers), Code::kRetryLater, "16 checkpoints");

  peer.clock.Advance(CheckpointSessions::kIdleLimit / 2);
  EXPECT_OK(held[0]->ReadChunk(0, 0));
  peer.clock.Advance(CheckpointSessions::kIdleLimit / 2);
  EXPECT_FAILS(held[1]->ReadChunk(0, 0), Code::kNotFound, "idle for 60 s");
  EXPECT_FAILS(held[0]->ReadChunk(0, kGiB), Code::kInvalidArgument, "no chunk");
  EXPECT_OK(client::OpenMostAdvanced(peers));
  EXPECT_TRUE(weft::test::Eventually([&] { return peer.Outgoing() == 1; }));
}

TEST(PeerCopy, RowsThatARestoreHasDroppedAreNotGivenUp) {
  StoreHost restored("BP-1");
  NumberedEdit backup{.position = {Epoch(1), TxId(5)}};
  auto& counters = *backup.edit.add_changes();
  counters.set_key(TableKey(Table::kCounters));
  counters.set_row("");
  ASSERT_OK(restored.store->Apply(std::array<const NumberedEdit*, 1>{&backup}));
  ASSERT_OK(SkipForward(*restored.store, restored.clock));
  const std::uint64_t epoch = restored.store->applied().epoch.value();
  restored.Apply(epoch, 100);
  const std::vector peers = {restored.Serve()};

  StoreHost newer("BP-1");
  newer.Apply(1, 6);
  const std::string rows = newer.Rows();
  EXPECT_FAILS(newer.CopyFrom(peers), Code::kAlreadyExists, "-bootstrapStandby -force");
  EXPECT_EQ(newer.Rows(), rows);

  for (const auto& [its_epoch, txid] : {std::pair<std::uint64_t, int>{1, 5}, {epoch, 50}}) {
    StoreHost behind("BP-1");
    behind.Apply(its_epoch, txid);
    EXPECT_OK(behind.CopyFrom(peers));
    EXPECT_EQ(behind.Rows(), restored.Rows());
  }
}

}  // namespace
}  // namespace weft::namenode::test
