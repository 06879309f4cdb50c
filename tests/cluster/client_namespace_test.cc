#include "cluster/client_fixture.h"

namespace weft::test {
namespace {

class ClientNamespace : public ClientFixture {
 protected:
  ClientNamespace() : ClientFixture({{"dfs.ls.limit", "2"}}) {}
};

TEST_F(ClientNamespace, AttributesAreMaskedKeptAndChanged) {
  const FileSystem discreet = cluster.Connect({{"fs.permissions.umask-mode", "027"}});
  ASSERT_OK(discreet.Mkdirs("/d"));
  ASSERT_OK(Must(discreet.Create("/d/f"))->Close());
  EXPECT_EQ(Must(fs().Stat("/d")).mode, 0750);
  const FileStatus before = Must(fs().Stat("/d/f"));
  EXPECT_EQ(before.mode, 0640);

  const FileTime then{std::chrono::milliseconds(1234)};
  ASSERT_OK(fs().SetOwner("/d/f", "ann", ""));
  ASSERT_OK(fs().SetPermission("/d/f", 0600));
  ASSERT_OK(fs().SetTimes("/d/f", then, std::nullopt));
  const FileStatus after = Must(fs().Stat("/d/f"));
  EXPECT_EQ(std::tie(after.owner, after.group, after.mode, after.modified, after.accessed),
            std::make_tuple("ann", before.group, 0600, then, before.accessed));
  EXPECT_FAILS(cluster.Connect({}, "bob").Open("/d/f"), Code::kPermissionDenied, "bob");
}

TEST_F(ClientNamespace, ListingsSpanPagesAndFollowRenamesAndDeletes) {
  for (const char* path : {"/d/a", "/d/b", "/d/c", "/d/e", "/f"}) cluster.WriteFile(path, "xy");
  EXPECT_FAILS(fs().Rename("/d/a", "/d/b"), Code::kAlreadyExists, "/d/b");
  EXPECT_OK(fs().Rename("/d/a", "/d/b", true));
  EXPECT_TRUE(Must(fs().Move("/f", "/d")));
  EXPECT_FALSE(Must(fs().Move("/f", "/d")));
  std::vector<std::string> paths;
  for (const FileStatus& entry : Must(fs().List("/d/"))) paths.push_back(entry.path);
  EXPECT_THAT(paths, testing::ElementsAre("/d/b", "/d/c", "/d/e", "/d/f"));
  EXPECT_EQ(Must(fs().List("/d/b")).at(0).path, "/d/b");
  EXPECT_EQ(Must(fs().Summarize("/d")).stored_bytes, 4 * 2 * 3);

  EXPECT_FAILS(fs().Delete("/d"), Code::kNotEmpty, "/d");
  EXPECT_OK(fs().Delete("/d", true));
  EXPECT_FAILS(fs().Delete("/d"), Code::kNotFound, "/d");
  EXPECT_FAILS(fs().Stat("/d"), Code::kNotFound, "/d");
  EXPECT_FAILS(fs().List("/d"), Code::kNotFound, "/d");
}

TEST_F(ClientNamespace, AUserDefinedPolicyStoresFiles) {
  const std::array proposals = {
      EcPolicy{.codec = "rs", .data_units = 2, .parity_units = 2, .cell_bytes = 4096},
      EcPolicy{.codec = "lrc", .data_units = 2, .parity_units = 2, .cell_bytes = 4096}};
  const std::vector<AddedEcPolicy> added = Must(fs().admin().AddEcPolicies(proposals));
  EXPECT_EQ(added[0].policy.name, "RS-2-2-4k");
  EXPECT_THAT(added[1].refusal, testing::Optional(testing::HasSubstr("lrc")));
  ASSERT_OK(fs().admin().EnableEcPolicy("RS-2-2-4k"));

  const std::string data = Pattern((2 * kBlock) + 20'000);
  cluster.WriteFile("/f", data, {.ec_policy = "RS-2-2-4k"});
  EXPECT_EQ(Must(fs().admin().GetEcPolicy("/f")), added[0].policy);
  cluster.Kill(Holders("/f", {0, 1}));
  EXPECT_TRUE(Holds("/f", data));
}

TEST_F(ClientNamespace, SmallCellsShareAPacketAcrossStripesButNotAcrossGroups) {
  constexpr std::size_t kTinyCell = 3072;
  const std::array proposals = {
      EcPolicy{.codec = "rs", .data_units = 3, .parity_units = 2, .cell_bytes = kTinyCell}};
  ASSERT_OK(fs().admin().AddEcPolicies(proposals));
  ASSERT_OK(fs().admin().EnableEcPolicy("RS-3-2-3k"));
  const CreateOptions options{.block_bytes = 400 * kTinyCell, .ec_policy = "RS-3-2-3k"};
  const std::size_t unit = Must(fs().Create("/probe", options))->preferred_write_bytes();
  const std::size_t group = 3 * 400 * kTinyCell;
  ASSERT_GT(unit, 3 * kTinyCell);
  ASSERT_NE(group % unit, 0);

  const std::array lengths = {std::size_t{1}, kTinyCell + 1, unit - 1,  unit,
                              unit + 1,       group - 1,     group + 1, (2 * group) + kTinyCell};
  for (const std::size_t length : lengths) {
    cluster.WriteFile(fmt::format("/{}", length), Pattern(length), options);
  }
  cluster.Kill({"dn0", "dn1"});
  for (const std::size_t length : lengths) {
    EXPECT_TRUE(Holds(fmt::format("/{}", length), Pattern(length)));
  }
}

}  // namespace
}  // namespace weft::test
