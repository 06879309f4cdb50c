#include <cstddef>
#include <fstream>
#include <thread>

#include "cluster/libhdfs_fixture.h"
#include "common/address.h"
#include "weft/snapshots.h"

namespace weft::test {
namespace {

// Programs built with Hadoop's header rely on these.
static_assert(sizeof(hdfsFileInfo) == 80 && offsetof(hdfsFileInfo, mReplication) == 32 &&
              offsetof(hdfsFileInfo, mOwner) == 48 && offsetof(hdfsFileInfo, mLastAccess) == 72);

class LibhdfsPaths : public LibhdfsFixture {
 public:
  ~LibhdfsPaths() override { hdfsDisconnect(local); }

 protected:
  static std::vector<std::string> NamesIn(hdfsFS on, const char* directory) {
    int count = -1;
    errno = EDOM;
    hdfsFileInfo* const infos = hdfsListDirectory(on, directory, &count);
    EXPECT_EQ(errno, 0);
    EXPECT_EQ(infos == nullptr, count == 0);
    std::vector<std::string> names;
    for (const hdfsFileInfo& info : std::span(infos, count)) names.emplace_back(info.mName);
    hdfsFreeFileInfo(infos, count);
    return names;
  }

  /// What a cluster and this host's files do alike, under `home`, whose URI is `uri`.
  static void ExerciseTree(hdfsFS on, const std::string& home, const std::string& uri) {
    ASSERT_EQ(hdfsSetWorkingDirectory(on, home.c_str()), 0);
    std::string buffer(uri.size() + 1, '?');
    EXPECT_EQ(FailureOf(hdfsGetWorkingDirectory(on, buffer.data(), uri.size())), ENAMETOOLONG);
    EXPECT_EQ(hdfsGetWorkingDirectory(on, buffer.data(), buffer.size()), uri);

    EXPECT_EQ(hdfsCreateDirectory(on, "d/e"), 0);
    EXPECT_THAT(NamesIn(on, "d/e"), testing::IsEmpty());
    PutC(on, "d/a b%é", "some");
    PutC(on, uri + "/d/a b%é", " bytes", O_APPEND);
    EXPECT_THAT(NamesIn(on, "d"), testing::ElementsAre(uri + "/d/a b%é", uri + "/d/e"));
    EXPECT_EQ(hdfsRename(on, "d/a b%é", "f"), 0);
    EXPECT_EQ(FailureOf(hdfsRename(on, "d/a b%é", "g")), EIO);
    EXPECT_EQ(FailureOf(hdfsExists(on, "g")), ENOENT);
    EXPECT_EQ(FailureOf(hdfsExists(on, "hdfs://elsewhere.invalid/f")), EINVAL);
    EXPECT_EQ(hdfsTruncateFile(on, "f", 9), 1);
    EXPECT_EQ(GetC(on, "f"), "some byte");

    EXPECT_EQ(hdfsChmod(on, "f", 0640) + hdfsChown(on, "f", nullptr, nullptr), 0);
    EXPECT_EQ(hdfsUtime(on, "f", 1000, 2000) + hdfsUtime(on, "f", -1, 3000), 0);
    hdfsFileInfo* const info = hdfsGetPathInfo(on, "f");
    ASSERT_NE(info, nullptr);
    EXPECT_EQ(
        std::tuple(info->mKind, info->mSize, info->mPermissions, info->mLastMod, info->mLastAccess),
        std::tuple(kObjectKindFile, 9, 0640, 1000, 3000));
    EXPECT_EQ(info->mBlockSize, hdfsGetDefaultBlockSize(on));
    EXPECT_EQ(hdfsFileIsEncrypted(info), 0);
    hdfsFreeFileInfo(info, 1);
    EXPECT_GT(hdfsGetCapacity(on), hdfsGetUsed(on));

    EXPECT_EQ(FailureOf(hdfsDelete(on, "d", 0)), EINTERNAL);
    EXPECT_EQ(hdfsDelete(on, "d", 1), 0);
    EXPECT_EQ(FailureOf(hdfsDelete(on, "d", 1)), EIO);
  }

  const TempDir folder;
  hdfsFS local = hdfsConnect(nullptr, 0);
};

TEST_F(LibhdfsPaths, AClusterAndThisHostAnswerAlike) {
  ExerciseTree(c, "/home", fs().uri() + "/home");
  ExerciseTree(local, folder.path(), "file:" + folder.path());

  EXPECT_EQ(hdfsChown(c, "f", "ann", nullptr) + hdfsChown(c, "f", nullptr, "staff"), 0);
  EXPECT_EQ(hdfsSetReplication(c, "f", 2), 0);
  EXPECT_EQ(FailureOf(hdfsSetReplication(c, ".", 2)), EIO);
  hdfsFileInfo* const info = hdfsGetPathInfo(c, "f");
  EXPECT_EQ(fmt::format("{} {} {}", info->mOwner, info->mGroup, info->mReplication), "ann staff 2");
  hdfsFreeFileInfo(info, 1);

  PutC(c, "two", Pattern(kBlock + 1));
  char*** const hosts = hdfsGetHosts(c, "two", 0, kBlock + 1);
  EXPECT_EQ(hosts[1][0], Must(fs().Locate("/home/two"))[1].replicas[0].host_name);
  EXPECT_EQ(hosts[2], nullptr);
  hdfsFreeHosts(hosts);

  auto* const stranger = ConnectC({}, "bob");
  EXPECT_EQ(FailureOf(OpenC(stranger, "/home/f", O_RDONLY)), EACCES);
  EXPECT_EQ(hdfsDisconnect(stranger), 0);
  ASSERT_OK(fs().admin().SafeMode(SafeModeAction::kEnter));
  auto* const impatient = ConnectC({{"weft.client.namenode.retry-window", "0"}});
  EXPECT_EQ(FailureOf(hdfsCreateDirectory(impatient, "/new")), EROFS);
  EXPECT_EQ(hdfsDisconnect(impatient), 0);
}

TEST_F(LibhdfsPaths, TreesAreCopiedAndMovedButNeverOntoThemselves) {
  const std::string data = Pattern(kGroup + 5);
  PutC(local, folder / "tree/sub/large", data);
  PutC(local, folder / "tree/empty", "");
  EXPECT_EQ(hdfsMove(local, (folder / "tree").c_str(), c, "/ec"), 0);
  EXPECT_FALSE(std::filesystem::exists(folder / "tree"));
  EXPECT_TRUE(Holds("/ec/tree/sub/large", data));
  EXPECT_EQ(hdfsCopy(c, "/ec/tree", local, (folder / "back").c_str()), 0);
  EXPECT_TRUE(GetC(local, folder / "back/sub/large") == data);
  EXPECT_EQ(GetC(local, folder / "back/empty"), "");
  PutC(local, folder / "tree/other", "x");
  EXPECT_EQ(FailureOf(hdfsMove(local, (folder / "tree").c_str(), c, "/ec")), EEXIST);
  EXPECT_EQ(GetC(local, folder / "tree/other"), "x");

  const Address address = Must(Address::Parse(Uri::Parse(fs().uri()).authority, 0));
  auto* const alias = hdfsConnect("localhost", address.port);
  EXPECT_EQ(FailureOf(hdfsMove(c, "/ec/tree/sub/large", alias, "/ec/tree/sub")), EINTERNAL);
  EXPECT_EQ(FailureOf(hdfsMove(c, "/ec/tree", alias, "/ec/tree/sub/deeper")), EINTERNAL);
  EXPECT_TRUE(Holds("/ec/tree/sub/large", data));
  EXPECT_EQ(hdfsDisconnect(alias), 0);

  EXPECT_EQ(FailureOf(hdfsConnect(fs().uri().c_str(), address.port + 1)), EINVAL);
  EXPECT_EQ(FailureOf(ConnectC({{"dfs.replication", "many"}})), EINVAL);
  EXPECT_THAT(hdfsGetLastExceptionRootCause(), testing::HasSubstr("dfs.replication"));
}

TEST_F(LibhdfsPaths, ABusyTreeIsNotMovedIntoItselfButItsSnapshotIsCopiedThere) {
  PutC(c, "/tree/f", "only copy");
  {
    const std::jthread toucher([this](const std::stop_token& stop) {
      for (tTime time = 1; !stop.stop_requested(); ++time) hdfsUtime(c, "/tree", time, -1);
    });
    for (int i = 0; i < 40; ++i) ASSERT_EQ(hdfsMove(c, "/tree", c, "/tree/a/b/c/inside"), -1);
  }
  EXPECT_THAT(NamesIn(c, "/tree"), testing::SizeIs(1));

  ASSERT_OK(Snapshots(fs()).Allow("/tree"));
  ASSERT_OK(Snapshots(fs()).Create("/tree", "s"));
  EXPECT_EQ(hdfsCopy(c, "/tree/.snapshot/s", c, "/tree/restored"), 0);
  EXPECT_EQ(GetC(c, "/tree/restored/f"), "only copy");
}

TEST(LibhdfsSite, ItIsFoundOnTheClassPath) {
  const TempDir site;
  std::ofstream(site / "core-site.xml")
      << "<configuration><property><name>size</name><value>-7</value></property>"
         "<property><name>fs.defaultFS</name><value>file:///</value></property></configuration>";
  unsetenv("HADOOP_CONF_DIR");
  setenv("CLASSPATH", ("/no/such.jar:" + site.path()).c_str(), 1);
  char* text = nullptr;
  EXPECT_EQ(hdfsConfGetStr("size", &text), 0);
  EXPECT_STREQ(text, "-7");
  hdfsConfStrFree(text);
  EXPECT_EQ(hdfsConfGetStr("unset", &text), 0);
  EXPECT_EQ(text, nullptr);
  std::int32_t number = 1;
  EXPECT_EQ(hdfsConfGetInt("size", &number) + hdfsConfGetInt("unset", &number), 0);
  EXPECT_EQ(number, -7);
  EXPECT_EQ(hdfsConfGetInt("fs.defaultFS", &number), EINVAL);

  auto* const fs = hdfsConnectNewInstance("default", 0);
  EXPECT_EQ(hdfsExists(fs, site.path().c_str()), 0);
  EXPECT_EQ(hdfsDisconnect(fs), 0);
  unsetenv("CLASSPATH");
}

}  // namespace
}  // namespace weft::test
