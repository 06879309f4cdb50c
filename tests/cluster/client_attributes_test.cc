// The library's calls for ACLs, extended attributes, quotas, snapshots, listings, events and trash.

#include "cluster/mini_cluster.h"
#include "support/results.h"
#include "weft/acls.h"
#include "weft/batch.h"
#include "weft/events.h"
#include "weft/listings.h"
#include "weft/quotas.h"
#include "weft/snapshots.h"
#include "weft/trash.h"
#include "weft/xattrs.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::Pair;

/// The tests share a cluster, and each has a directory in it.
class ClientAttributes : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    cluster.emplace(
        cli::MiniClusterShape{.datanodes = 1,
                              .settings = {{"dfs.replication", "1"},
                                           {"dfs.blocksize", "1m"},
                                           {"dfs.ls.limit", "2"},
                                           {"dfs.batched.ls.limit", "3"},
                                           {"dfs.snapshotdiff.listing.limit", "2"},
                                           {"dfs.namenode.snapshot.trashroot.enabled", "true"},
                                           {"hadoop.proxyuser.oozie.hosts", "*"},
                                           {"hadoop.proxyuser.oozie.users", "bob"}}});
  }
  static void TearDownTestSuite() { cluster.reset(); }

  ClientAttributes() { Must(fs.Mkdirs(top)); }

  static Config SiteWith(const MiniCluster::Settings& settings) {
    Config config;
    for (const auto& [key, value] : settings) Must(config.Set(key, value));
    return config;
  }

  static inline std::optional<MiniCluster> cluster;
  const FileSystem fs = cluster->fs();
  const std::string top =
      std::string("/") + testing::UnitTest::GetInstance()->current_test_info()->name();
  const std::string file = top + "/file";
};

TEST_F(ClientAttributes, ADefaultAclTakesThePlaceOfTheUmask) {
  const Acls acls(fs);
  ASSERT_OK(acls.Change(top, Must(AclChange::Parse({}, "default:user:bob:rwx"))));
  ASSERT_OK(fs.Mkdirs(top + "/below"));
  cluster->WriteFile(file, "x");
  EXPECT_EQ(Must(fs.Stat(top + "/below")).mode, 0775);
  EXPECT_TRUE(Must(fs.Stat(file)).has_acl);
  const Acl acl = Must(acls.Get(file));
  EXPECT_EQ(acl.entries.at(1), (AclEntry{.name = "bob", .permissions = 7}));
  EXPECT_EQ(acl.EffectivePermissions(acl.entries.at(1)), 6);

  const FileSystem bob = cluster->Connect({}, "bob");
  EXPECT_OK(bob.CheckAccess(file, Access::kWrite));
  ASSERT_OK(acls.Change(file, {.kind = AclChange::Kind::kRemoveAll}));
  EXPECT_FAILS(bob.CheckAccess(file, Access::kWrite), Code::kPermissionDenied, "bob");
  EXPECT_FAILS(acls.Change(file, Must(AclChange::Parse({}, "default:user::rwx"))),
               Code::kInvalidAcl, "directories");
}

TEST_F(ClientAttributes, ExtendedAttributesHoldAnyBytes) {
  const Xattrs xattrs(fs);
  const std::string bytes("\0\xff", 2);
  EXPECT_FAILS(xattrs.Set(top, "user.a", "", XattrMode::kReplace), Code::kIo, "CREATE");
  Batch batch(fs);
  batch.SetXattr(top, "user.a", bytes, {}, XattrMode::kCreate);
  batch.SetXattr(top, "trusted.b", "");
  ASSERT_OK(batch.Wait());
  EXPECT_FAILS(xattrs.Set(top, "user.a", "", XattrMode::kCreate), Code::kIo, "REPLACE");
  EXPECT_EQ(Must(xattrs.Get(top, "user.a")), bytes);
  EXPECT_THAT(Must(xattrs.GetAll(top)), ElementsAre(Pair("trusted.b", ""), Pair("user.a", bytes)));
  ASSERT_OK(xattrs.Remove(top, "user.a"));
  EXPECT_FAILS(xattrs.Get(top, "user.a"), Code::kNoSuchAttribute, "");
  EXPECT_THAT(Must(xattrs.ListNames(top)), ElementsAre("trusted.b"));
}

TEST_F(ClientAttributes, EachQuotaIsSetMetAndClearedAlone) {
  const Quotas quotas(fs);
  cluster->WriteFile(file, "12345");
  ASSERT_OK(quotas.LimitNames(top, 2));
  ASSERT_OK(quotas.LimitSpace(top, 100));
  ASSERT_OK(quotas.LimitSpaceOn(StorageType::kSsd, top, 7));
  EXPECT_FAILS(fs.Mkdirs(top + "/more"), Code::kNameQuota, top);
  EXPECT_FAILS(fs.SetReplication(file, 30), Code::kSpaceQuota, top);
  ASSERT_OK(quotas.LimitNames(top, std::nullopt));

  const QuotaUsage usage = Must(quotas.Get(top));
  EXPECT_EQ(std::tie(usage.names, usage.stored_bytes, usage.name_quota, usage.space_quota_bytes),
            std::make_tuple(2U, 5U, std::nullopt, 100U));
  const auto on_ssd = testing::Contains(testing::AllOf(Field(&TypeUsage::type, StorageType::kSsd),
                                                       Field(&TypeUsage::quota_bytes, 7U)));
  EXPECT_THAT(usage.types, on_ssd);
  EXPECT_THAT(Must(fs.GetUsage(top)).types, on_ssd);
}

TEST_F(ClientAttributes, ADiffInPagesIsTheDiffWithThePresent) {
  const Snapshots snapshots(fs);
  ASSERT_OK(fs.Mkdirs(top + "/d/old"));
  cluster->WriteFile(file, "kept");
  ASSERT_OK(snapshots.Allow(top));
  EXPECT_TRUE(Must(fs.Stat(top)).snapshottable);
  const std::string first = Must(snapshots.Create(top));
  ASSERT_OK(snapshots.Rename(top, first.substr(first.rfind('/') + 1), "one"));
  ASSERT_OK(fs.Delete(file));
  ASSERT_OK(fs.Rename(top + "/d/old", top + "/new"));
  for (const char* name : {"/d/a", "/d/b", "/d/c"}) ASSERT_OK(fs.Mkdirs(top + name));
  EXPECT_EQ(Must(snapshots.Create(top, "two")), top + "/.snapshot/two");

  using enum SnapshotChange::Kind;
  const std::vector<SnapshotChange> expected = {
      {kModified, ""},   {kDeleted, "file"}, {kModified, "d"},          {kCreated, "d/a"},
      {kCreated, "d/b"}, {kCreated, "d/c"},  {kRenamed, "d/old", "new"}};
  EXPECT_EQ(Must(snapshots.Diff(top, "one", "two")), expected);
  EXPECT_EQ(Must(snapshots.Diff(top, "one", "")), expected);
  EXPECT_EQ(Must(fs.GetUsage(top)).in_snapshots.length, 4);
  EXPECT_EQ(Must(cluster->ReadFile(Must(snapshots.List(top)).at(0).status.path + "/file")), "kept");

  EXPECT_FAILS(snapshots.Disallow(top), Code::kSnapshot, top);
  EXPECT_OK(fs.Stat(top + "/.Trash"));
  for (const char* name : {"one", "two"}) ASSERT_OK(snapshots.Delete(top, name));
  ASSERT_OK(snapshots.Disallow(top));
  EXPECT_FAILS(fs.Stat(top + "/.Trash"), Code::kNotFound, "");
}

TEST_F(ClientAttributes, ManyListingsMatchSingleOnesAndFailAlone) {
  for (const char* name : {"/a", "/b", "/c", "/d/x"}) cluster->WriteFile(top + name, "");
  const std::vector<std::string> paths = {top + "/a", top + "/b",   top,       "/none",
                                          "/..",      top + "/a/x", top + "/d"};
  const auto text = [](const Listings::Listing& listing) {
    if (!listing) return std::to_string(static_cast<int>(listing.error().code()));
    std::string all;
    for (const FileStatus& status : *listing) all += status.path + ' ';
    return all;
  };
  const auto listings = Must(Listings(fs).ListEach(paths));
  ASSERT_EQ(listings.size(), paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    EXPECT_EQ(text(listings[i]), text(fs.List(paths[i]))) << paths[i];
  }

  const auto writer = Must(fs.Create(file));
  EXPECT_THAT(Must(Listings(fs).ListOpenFiles(top)),
              ElementsAre(testing::AllOf(Field(&FileBeingWritten::path, file),
                                         Field(&FileBeingWritten::inode_id, writer->inode_id()))));
}

TEST_F(ClientAttributes, EventsTellAFilesLife) {
  EventStream stream = Must(EventStream::FromNow(fs));
  EXPECT_FALSE(Must(stream.Poll()));
  cluster->WriteFile(file, "abc");
  ASSERT_OK(Must(fs.Append(file))->Close());
  ASSERT_OK(fs.Truncate(file, 0));
  ASSERT_OK(fs.SetOwner(file, "", "crew"));
  ASSERT_OK(Xattrs(fs).Set(file, "user.a", "1"));
  ASSERT_OK(fs.Rename(file, file + "2"));
  ASSERT_OK(fs.Delete(file + "2"));

  std::vector<Event> events;
  while (const auto batch = Must(stream.Poll())) {
    events.insert(events.end(), batch->events.begin(), batch->events.end());
  }
  using namespace event;  // NOLINT(google-build-using-namespace)
  using testing::VariantWith;
  EXPECT_THAT(events,
              ElementsAre(VariantWith<Created>(Field(&Created::mode, 0644)),
                          VariantWith<Closed>(Field(&Closed::length, 3U)),
                          VariantWith<Appended>(Field(&Appended::path, file)),
                          VariantWith<Closed>(Field(&Closed::path, file)),
                          VariantWith<Truncated>(Field(&Truncated::length, 0)),
                          VariantWith<Changed>(testing::AllOf(Field(&Changed::owner, std::nullopt),
                                                              Field(&Changed::group, "crew"))),
                          VariantWith<Changed>(
                              Field(&Changed::xattrs_set, ElementsAre(Pair("user.a", "1")))),
                          VariantWith<Renamed>(Field(&Renamed::new_path, file + "2")),
                          VariantWith<Deleted>(Field(&Deleted::path, file + "2"))));
}

TEST_F(ClientAttributes, ASnapshottableDirectoryHasATrashOfItsOwn) {
  cluster->WriteFile(file, "first");
  EXPECT_FALSE(Must(Must(Trash::Of(Config(), fs)).Move(file))) << "it is off";
  const Trash trash = Must(Trash::Of(SiteWith({{"fs.trash.interval", "60"}}), fs));
  EXPECT_FAILS(trash.Move(top + "/none"), Code::kNotFound, "none");
  const std::string at_home = Must(trash.Move(file)).value();
  EXPECT_EQ(at_home, fs.home_directory() + "/.Trash/Current" + file);
  EXPECT_FALSE(Must(trash.Move(at_home)));

  ASSERT_OK(Snapshots(fs).Allow(top));
  cluster->WriteFile(file, "second");
  const std::string root = top + "/.Trash/" + fs.user();
  EXPECT_EQ(Must(trash.RootFor(file)), root);
  EXPECT_EQ(Must(trash.Move(file)), root + "/Current" + file);
  EXPECT_FAILS(Snapshots(fs).Disallow(top), Code::kNotEmpty, "trash");
  EXPECT_THAT(Must(trash.Expunge(/*everything=*/true)),
              ElementsAre(Field(&ExpungeStep::path, fs.home_directory() + "/.Trash/Current"),
                          Field(&ExpungeStep::path, root + "/Current")));
  EXPECT_THAT(Must(fs.List(root)), testing::IsEmpty());
}

TEST_F(ClientAttributes, AProxyActsOnlyForThoseItMay) {
  const auto as = [&](const std::string& user) {
    return Must(
        FileSystem::Connect(Config(), {.uri = fs.uri(), .user = user, .real_user = "oozie"}));
  };
  ASSERT_OK(fs.SetPermission(top, 0777));
  ASSERT_OK(as("bob").Mkdirs(top + "/made"));
  EXPECT_EQ(Must(fs.Stat(top + "/made")).owner, "bob");
  EXPECT_FAILS(as("ann").Stat(top), Code::kNotAuthorized, "ann");
  EXPECT_FAILS(as("ann").AdminOfEachNameNode().front().admin.GetFsStats(), Code::kNotAuthorized,
               "ann");
}

}  // namespace
}  // namespace weft::test
