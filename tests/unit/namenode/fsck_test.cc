#include <absl/strings/str_split.h>

#include <filesystem>
#include <fstream>

#include "hadoop/corrupt_files.pb.h"
#include "hadoop/rewriting.pb.h"
#include "hadoop/snapshots.pb.h"
#include "namenode/fsck/output.h"
#include "namenode/fsck/service.h"
#include "namenode/server/http_service.h"
#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr std::chrono::minutes kPastTheDeadInterval{11};

/// A client that does something of its own each time it is sent a piece of the report.
class ReportReader final : public HttpResponse {
 public:
  void SetStatus(unsigned /*status*/) override {}
  Result<void> Write(std::string_view piece) override {
    text += piece;
    if (on_piece) on_piece();
    return {};
  }
  Result<void> CheckWanted() const override {
    return gone ? Result<void>(Error(Code::kUnreachable, "gone")) : Result<void>();
  }

  std::string text;
  std::function<void()> on_piece;
  bool gone = false;
};

class Fsck : public NamespaceFixture {
 protected:
  Result<void> Serve(std::string_view query, ReportReader& reader, bool from_browser = false) {
    const auto target = Must(wire::HttpTarget::Parse(fmt::format("/fsck?ugi={}&{}", user_, query)));
    return NewRoute().serve(
        {.target = target, .peer_ip = "127.0.0.1", .from_browser = from_browser}, reader);
  }

  /// Nothing here salvages, which alone would call that address.
  HttpRoute NewRoute() { return fsck::Route(config_, *names_, {.host = "127.0.0.1"}); }

  std::string Report(std::string_view query = "") {
    ReportReader reader;
    Must(Serve(query, reader));
    return reader.text;
  }

  /// Nested, and more than two slices take.
  Names MakeManyDirectories() {
    Names paths;
    std::vector<PendingCall> calls;
    for (int outer = 10; outer < 60; ++outer) {
      paths.push_back(fmt::format("/{}", outer));
      for (int inner = 10; inner < 60; ++inner) {
        paths.push_back(fmt::format("/{}/{}", outer, inner));
        calls.push_back(Begin("mkdirs", MkdirsOf(paths.back())));
      }
    }
    for (PendingCall& call : calls) Must(Finish<hadoop::BoolResponse>(std::move(call)));
    return paths;
  }

  static Names DirectoriesIn(const std::string& report) {
    Names paths;
    for (const std::string& line : Names(absl::StrSplit(report, '\n'))) {
      if (line.ends_with(" <dir>") && line != "/ <dir>")
        paths.push_back(line.substr(0, line.find(' ')));
    }
    return paths;
  }

  /// The DataNodes come back with empty disks.
  void LoseAllReplicas() {
    for (FakeDataNode& node : nodes_) {
      node.replicas.clear();
      node.ReportAll();
    }
  }

  void Snap(const std::string& directory) {
    Must(Call("allowSnapshot", At(directory)));
    hadoop::SnapshotRequest snapshot;
    snapshot.set_snapshot_root(directory);
    snapshot.set_snapshot_name("s");
    Must(Call<hadoop::CreateSnapshotResponse>("createSnapshot", snapshot));
  }

  void ListHosts(std::string_view key, std::string_view hosts) {
    std::ofstream(dir_ / "hosts") << hosts;
    Must(config_.Set(key, dir_ / "hosts"));
    Must(names_->blocks().RefreshNodes(config_));
  }

  void ExpectKeptForTheDeadInterval(std::string_view reason) {
    EXPECT_THAT(Report("delete=1"), AllOf(HasSubstr("/f: left in place: "), HasSubstr(reason)));
    EXPECT_TRUE(Exists("/f"));
    clock_.Advance(kPastTheDeadInterval);
    EXPECT_THAT(Report("delete=1"), EndsWith("is CORRUPT"));
    EXPECT_FALSE(Exists("/f"));
  }

  Result<hadoop::ListCorruptFileBlocksResponse> ListCorrupt(const std::string& cookie) {
    hadoop::ListCorruptFileBlocksRequest request;
    request.set_path("/d");
    request.set_cookie(cookie);
    return Call<hadoop::ListCorruptFileBlocksResponse>("listCorruptFileBlocks", request);
  }
};

TEST_F(Fsck, SnapshotsAreCheckedOnRequestAndNeverChanged) {
  Put("/d/f", {10});
  const std::int64_t id = nodes_[0].replicas.begin()->first.value();
  Snap("/d");
  Must(Delete("/d/f"));
  LoseAllReplicas();

  EXPECT_THAT(Report(), EndsWith("is HEALTHY"));
  EXPECT_THAT(Report("includeSnapshots=1&delete=1"),
              AllOf(HasSubstr("/d/.snapshot/s/f: MISSING"), EndsWith("is CORRUPT")));
  EXPECT_THAT(Report("includeSnapshots=1&listcorruptfileblocks=1"), HasSubstr("/d/.snapshot/s/f"));
  EXPECT_THAT(Report(fmt::format("blockId=blk_{}", id)), HasSubstr("belongs to: /d/.snapshot/s/f"));
}

TEST_F(Fsck, TheReplicationThatASnapshotKeepsIsTheTarget) {
  Put("/d/f", {10});
  Snap("/d");
  hadoop::SetReplicationRequest lower;
  lower.set_src("/d/f");
  lower.set_replication(1);
  ASSERT_TRUE(Must(Ask("setReplication", lower)));
  EXPECT_THAT(Report(), HasSubstr("Over-replicated blocks:\t0"));
  nodes_[0].replicas.clear();
  nodes_[0].ReportAll();
  EXPECT_THAT(Report(), HasSubstr("Target Replicas is 3 but found 2"));
}

TEST_F(Fsck, SlicesVisitEverythingOnceAndInOrder) {
  const Names paths = MakeManyDirectories();
  ReportReader reader;
  std::size_t largest_piece = 0;
  reader.on_piece = [&, sent = std::size_t{0}]() mutable {
    largest_piece = std::max(largest_piece, reader.text.size() - sent);
    sent = reader.text.size();
  };
  ASSERT_OK(Serve("files=1", reader));
  EXPECT_EQ(DirectoriesIn(reader.text), paths);
  EXPECT_LT(largest_piece, reader.text.size() / 2);
  EXPECT_THAT(reader.text, EndsWith("The filesystem under path '/' is HEALTHY"));
}

TEST_F(Fsck, TheDirectoryThatItIsInMayBeReplacedBetweenSlices) {
  Names expected = MakeManyDirectories();
  ReportReader reader;
  Names first_slice;
  reader.on_piece = [&] {
    if (!first_slice.empty()) return;
    first_slice = DirectoriesIn(reader.text);
    if (first_slice.empty()) return;
    const std::string current = first_slice.back().substr(0, 3);
    Must(Delete(current));
    Put(current);
    std::erase_if(expected, [&](const std::string& path) {
      return path.starts_with(current) && path > first_slice.back();
    });
  };
  ASSERT_OK(Serve("files=1", reader));
  EXPECT_LT(expected.size(), 50 * 51);
  EXPECT_EQ(DirectoriesIn(reader.text), expected);
}

TEST_F(Fsck, ItStopsWhenItsClientLeaves) {
  Put("/99", {10});
  LoseAllReplicas();
  Pass(kPastTheDeadInterval);
  MakeManyDirectories();
  ReportReader reader;
  reader.on_piece = [&] { reader.gone = !DirectoriesIn(reader.text).empty(); };
  EXPECT_FAILS(Serve("files=1&delete=1", reader), Code::kUnreachable, "gone");
  EXPECT_TRUE(Exists("/99"));
}

TEST_F(Fsck, OnlySoManyRunAtOnce) {
  const HttpRoute route = NewRoute();
  const HttpRequest request{.target = {.path = "/fsck"}};
  std::function<Result<void>()> nest;
  int running = 0;
  Result<void> innermost;
  nest = [&] {
    ReportReader reader;
    reader.on_piece = [&, first = true]() mutable {
      if (!std::exchange(first, false)) return;
      if (++running > 20) return;
      if (const Result<void> nested = nest(); !nested) innermost = nested;
    };
    return route.serve(request, reader);
  };
  ASSERT_OK(nest());
  EXPECT_EQ(running, 16);
  EXPECT_FAILS(innermost, Code::kRetryLater, "16 fscks are running");
  ReportReader later;
  EXPECT_OK(route.serve(request, later));
}

TEST_F(Fsck, ItNeedsToListEachDirectoryAndReadEachFile) {
  ASSERT_OK(Mkdirs("/d/private"));
  Put("/d/secret", {10});
  ASSERT_OK(Chmod("/d/private", 0711));
  ASSERT_OK(Chmod("/d/secret", 0600));
  user_ = "eve";
  EXPECT_THAT(Report("path=/d"), AllOf(HasSubstr("user=eve, access=READ_EXECUTE, inode=\"/d/priv"),
                                       EndsWith("Fsck on path '/d' FAILED")));
  EXPECT_THAT(Report("path=/d/secret&files=1&blocks=1"),
              AllOf(HasSubstr("user=eve, access=READ,"), Not(HasSubstr("blk_"))));
  EXPECT_THAT(Report("blockId=blk_1"), HasSubstr("\nAccess denied for user eve."));
  EXPECT_THAT(Report("listcorruptfileblocks=1"), HasSubstr("\nAccess denied for user eve."));
}

TEST_F(Fsck, NothingIsTakenWhileItsDataNodesMayComeBack) {
  const auto expect_kept = [&] {
    for (const char* action : {"delete=1", "move=1&delete=1"}) {
      EXPECT_THAT(Report(action), AllOf(HasSubstr("/f: left in place: "), EndsWith("FAILED")));
    }
    EXPECT_THAT(Report(), AllOf(HasSubstr("may yet come back"), EndsWith("is CORRUPT")));
    EXPECT_THAT(List("/"), ElementsAre("f"));
  };
  Put("/f", {10});
  Pass(kPastTheDeadInterval);
  for (FakeDataNode& node : nodes_) node.Disconnect();
  expect_kept();

  // A NameNode that knows of no DataNode, and that an operator has taken out of safe mode.
  Stop();
  std::filesystem::remove_all(dir_ / "name/replicas");
  Open();
  expect_kept();
  ReportReader reader;
  EXPECT_FAILS(Serve("listcorruptfileblocks=1", reader), Code::kSafeMode, "is starting");
  ASSERT_OK(SafeMode(hadoop::SAFEMODE_LEAVE));
  expect_kept();

  // They are back at last, but have not reported yet.
  clock_.Advance(kPastTheDeadInterval);
  for (FakeDataNode& node : nodes_) node.Register(names_->blocks());
  expect_kept();

  for (const FakeDataNode& node : nodes_) node.ReportAll();
  EXPECT_THAT(Report("delete=1"), EndsWith("is HEALTHY"));
}

TEST_F(Fsck, NothingIsTakenWhileALeavingDataNodeRestarts) {
  Put("/f", {10});
  Pass(kPastTheDeadInterval);
  ListHosts("dfs.hosts.exclude", "127.0.1.0 127.0.1.1 127.0.1.2");
  for (FakeDataNode& node : nodes_) node.Disconnect();
  ExpectKeptForTheDeadInterval("is away");
}

TEST_F(Fsck, NothingIsTakenJustAfterAHostsFileHasShutItsDataNodesOut) {
  Put("/f", {10});
  Pass(kPastTheDeadInterval);
  ListHosts("dfs.hosts", "127.0.1.9");
  ExpectKeptForTheDeadInterval("is away");
}

TEST_F(Fsck, NothingIsTakenJustAfterItsDisksHaveLeft) {
  Put("/f", {10});
  Pass(kPastTheDeadInterval);
  for (FakeDataNode& node : nodes_) {
    node.heartbeat.mutable_disks(0)->set_disk_id(node.disk_id() + "-other");
    node.Beat();
  }
  LoseAllReplicas();
  ExpectKeptForTheDeadInterval("a disk has only just left");
}

TEST_F(Fsck, AFileOfWhichOneBlockComesBackAfterItsCheckIsKept) {
  Put("/f", {kBlockBytes, 10});
  const proto::ReportedReplica first = nodes_[0].replicas.begin()->second;
  LoseAllReplicas();
  Pass(kPastTheDeadInterval);
  ReportReader reader;
  reader.on_piece = [&] {
    if (reader.text.find("MISSING") != std::string::npos) nodes_[0].Change(first);
  };
  ASSERT_OK(Serve("delete=1", reader));
  EXPECT_THAT(reader.text, HasSubstr("/f: left in place: blocks of it have come back"));
  EXPECT_TRUE(Exists("/f"));
}

TEST_F(Fsck, ABlockInOneRackIsNamedWithItsRacksAndQueuedByReplicate) {
  std::ofstream(dir_ / "racks") << "host0 /a\nhost1 /a\nhost2 /a\nhost3 /b\n";
  ASSERT_OK(config_.Set("net.topology.table.file.name", dir_ / "racks"));
  RestartWith("net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping");
  Put("/f", {10});
  FakeDataNode& newcomer = nodes_.emplace_back(3);
  newcomer.Join(names_->blocks());
  names_->blocks().CatchUp();
  EXPECT_THAT(Report("files=1&blocks=1&racks=1"),
              AllOf(HasSubstr("/a/127.0.1.0:9866"), HasSubstr("Number of racks:\t\t2\n"),
                    HasSubstr("replicated on 1 more rack(s). Total number of racks in the "
                              "cluster: 2\n"),
                    HasSubstr("Mis-replicated blocks:\t\t1 (100.0 %)\n"),
                    HasSubstr("queued for replication:\t0\n"), EndsWith("is HEALTHY")));
  EXPECT_THAT(Report("replicate=1"), HasSubstr("queued for replication:\t1\n"));
}

TEST_F(Fsck, DeleteTakesOnlyClosedFilesThatAreLostAndTheCallersToDelete) {
  Put("/lost", {kBlockBytes, 10});
  OpenFile open = Must(Create("/open"));
  ASSERT_OK(AddBlock(open));
  Fill(open, kBlockBytes);
  ASSERT_OK(AddBlock(open));
  LoseAllReplicas();
  Put("/sound", {10});
  Pass(kPastTheDeadInterval);

  ReportReader browser;
  EXPECT_FAILS(Serve("delete=1", browser, true), Code::kPermissionDenied, "browser");
  EXPECT_FAILS(Serve("delete=1&pool=BP-other", browser), Code::kInvalidArgument, "another cluster");
  user_ = "eve";
  EXPECT_THAT(Report("delete=1"), HasSubstr("/lost: left in place: Permission denied: user=eve"));
  user_ = "boss";
  EXPECT_THAT(Report("delete=1&openforwrite=1"),
              AllOf(HasSubstr("CORRUPT FILES:\t2\n"), EndsWith("is CORRUPT")));
  EXPECT_THAT(List("/"), ElementsAre("open", "sound"));
}

TEST_F(Fsck, AFileThatIsReplacedAfterItsCheckIsKept) {
  Put("/f", {10});
  LoseAllReplicas();
  Pass(kPastTheDeadInterval);
  ReportReader reader;
  bool replaced = false;
  reader.on_piece = [&] {
    if (reader.text.find("MISSING") == std::string::npos || std::exchange(replaced, true)) return;
    Must(Delete("/f"));
    Put("/f", {10});
  };
  ASSERT_OK(Serve("delete=1", reader));
  EXPECT_THAT(reader.text, HasSubstr("/f: left in place: it has changed"));
  EXPECT_TRUE(Exists("/f"));
}

TEST_F(Fsck, CorruptFilesAreListedAPageAtATime) {
  ASSERT_OK(Mkdirs("/d/b"));
  for (const char* path : {"/c", "/d/a", "/d/b/x", "/d/b/y"}) Put(path, {kBlockBytes, 10});
  LoseAllReplicas();
  Put("/d/b/sound", {10});
  ASSERT_OK(config_.Set("dfs.namenode.max-corrupt-file-blocks-returned", "2"));
  ASSERT_OK(fsck::ServeListCorruptFileBlocks(config_, *names_, *protocol_));

  const auto first = Must(ListCorrupt("0")).page();
  EXPECT_THAT(first.files(), ElementsAre("/d/a", "/d/b/x"));
  ASSERT_OK(Delete("/d/b/x"));
  const auto second = Must(ListCorrupt(first.cookie())).page();
  EXPECT_THAT(second.files(), ElementsAre("/d/b/y"));
  EXPECT_THAT(Must(ListCorrupt(second.cookie())).page().files(), ElementsAre());
  user_ = "eve";
  EXPECT_FAILS(ListCorrupt(""), Code::kPermissionDenied, "Superuser");
}

TEST(FsckText, FloatsReadAsJavas) {
  EXPECT_EQ(fsck::FloatText(0), "0.0");
  EXPECT_EQ(fsck::FloatText(100), "100.0");
  EXPECT_EQ(fsck::FloatText(100.0F / 3), "33.333332");
  EXPECT_EQ(fsck::FloatText(0.001F), "0.001");
  EXPECT_EQ(fsck::FloatText(0.0001F), "1.0E-4");
  EXPECT_EQ(fsck::FloatText(0.000025F), "2.5E-5");
}

TEST(HttpSite, StaysOnLoopbackUntilTheNetworkIsTrusted) {
  Config config;
  EXPECT_EQ(Must(LoadHttpSite(config)).bind_host, "127.0.0.1");
  ASSERT_OK(config.Set("hadoop.security.authentication", "simple"));
  EXPECT_EQ(Must(LoadHttpSite(config)).address.ToString(), "0.0.0.0:9870");

  ASSERT_OK(config.Set("dfs.nameservices", "ns"));
  ASSERT_OK(config.Set("dfs.ha.namenode.id", "b"));
  ASSERT_OK(config.Set("dfs.namenode.http-address.ns.b", "host:80"));
  ASSERT_OK(config.Set("dfs.namenode.http-bind-host", "::"));
  const HttpSite site = Must(LoadHttpSite(config));
  EXPECT_EQ(std::tuple(site.address.ToString(), site.bind_host, site.by_default),
            std::tuple("host:80", "::", false));
}

}  // namespace
}  // namespace weft::namenode::test
