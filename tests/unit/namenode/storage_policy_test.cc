#include "hadoop/rewriting.pb.h"
#include "hadoop/storage_policy.pb.h"
#include "namenode/namespace/policy_wishes.h"
#include "namenode/namespace/storage_policies.h"
#include "namenode/tiering/service.h"
#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;

class StoragePolicyCalls : public NamespaceFixture {
 protected:
  Result<hadoop::Empty> SetTo(const std::string& path, const std::string& name) {
    hadoop::SetStoragePolicyRequest request;
    request.set_src(path);
    request.set_policy_name(name);
    return Call("setStoragePolicy", request);
  }

  /// By getStoragePolicy, and by the status.
  std::string PolicyOf(const std::string& path) {
    const auto got = Must(Call<hadoop::GetStoragePolicyResponse>("getStoragePolicy", At(path)));
    return fmt::format("{}:{}", got.policy().name(), Stat(path).storage_policy());
  }

  int Wishes() {
    int count = 0;
    Must(ScanPolicyWishes(names_->store().latest(), [&](const PolicyWish& /*wish*/) { ++count; }));
    return count;
  }
};

TEST_F(StoragePolicyCalls, PolicyIsInheritedOverriddenAndFollowsARename) {
  ASSERT_OK(Mkdirs("/cold/sub"));
  Put("/cold/sub/file", {100});
  EXPECT_EQ(PolicyOf("/cold/sub/file"), "HOT:0");
  EXPECT_EQ(Must(Page("/cold/sub")).partial_listing(0).storage_policy(), 0);
  ASSERT_OK(SetTo("/cold", "cold"));
  EXPECT_EQ(PolicyOf("/cold/sub/file"), "COLD:2");
  EXPECT_EQ(Must(Page("/cold/sub")).partial_listing(0).storage_policy(), 2);
  const BlockId block(
      static_cast<std::int64_t>(Must(Locate("/cold/sub/file")).blocks(0).b().block_id()));
  EXPECT_EQ(Must(StoragePolicyIdOfBlock(names_->store().latest(), block)), 2);

  ASSERT_OK(SetTo("/cold/sub/file", "ONE_SSD"));
  Restart();
  EXPECT_EQ(PolicyOf("/cold/sub/file"), "ONE_SSD:10");
  ASSERT_OK(Call("unsetStoragePolicy", At("/cold/sub/file")));
  EXPECT_EQ(PolicyOf("/cold/sub/file"), "COLD:2");
  ASSERT_OK(Rename("/cold/sub", "/sub"));
  EXPECT_EQ(PolicyOf("/sub/file"), "HOT:0");
  EXPECT_EQ(Must(StoragePolicyIdOfBlock(names_->store().latest(), block)), 0);
}

TEST_F(StoragePolicyCalls, StripedFileCountsAsHavingNoPolicyThatDoesNotSuitIt) {
  hadoop::PolicyNameRequest enable;
  enable.set_ec_policy_name("XOR-2-1-1024k");
  ASSERT_OK(Call("enableErasureCodingPolicy", enable));
  hadoop::CreateRequest request = CreateOf("/striped");
  request.set_ec_policy_name("XOR-2-1-1024k");
  request.set_storage_policy("WARM");
  ASSERT_OK(Create(request));
  EXPECT_EQ(PolicyOf("/striped"), "HOT:0");
  ASSERT_OK(SetTo("/striped", "ALL_SSD"));
  EXPECT_EQ(PolicyOf("/striped"), "ALL_SSD:12");
}

TEST_F(StoragePolicyCalls, LazyPersistIsGivenOnlyAtCreationAndKept) {
  ASSERT_OK(Mkdirs("/lazy"));
  ASSERT_OK(SetTo("/lazy", "LAZY_PERSIST"));
  Put("/lazy/file", {100});
  ASSERT_OK(Rename("/lazy/file", "/file"));
  EXPECT_EQ(PolicyOf("/file"), "LAZY_PERSIST:15");
  EXPECT_FAILS(SetTo("/file", "HOT"), Code::kInvalidArgument, "cannot be changed after");
  hadoop::AppendRequest append;
  append.set_src("/file");
  append.set_client_name(client_);
  EXPECT_FAILS(Call("append", append), Code::kUnsupported, "Cannot append to lazy persist file");

  const auto created = Must(Call<hadoop::FileStatusResponse>(
      "create", CreateOf("/flagged", hadoop::CREATE | hadoop::LAZY_PERSIST)));
  EXPECT_EQ(created.fs().storage_policy(), 0) << "or Java's writer computes no checksums";
  EXPECT_EQ(PolicyOf("/flagged"), "LAZY_PERSIST:15");
  Put("/plain");
  EXPECT_FAILS(SetTo("/plain", "LAZY_PERSIST"), Code::kInvalidArgument, "cannot be set after");
}

TEST_F(StoragePolicyCalls, MistakesAndStrangersAreRefused) {
  Put("/file");
  EXPECT_FAILS(SetTo("/file", "TEPID"), Code::kInvalidArgument, "policy with the name TEPID");
  EXPECT_FAILS(SetTo("/none", "HOT"), Code::kNotFound, "File/Directory does not exist: /none");
  hadoop::CreateRequest request = CreateOf("/other");
  request.set_storage_policy("TEPID");
  EXPECT_FAILS(Create(request), Code::kInvalidArgument, "policy with the name TEPID");
  ASSERT_OK(Chmod("/file", 0600));
  user_ = "eve";
  EXPECT_FAILS(SetTo("/file", "HOT"), Code::kPermissionDenied, "access=WRITE");
  EXPECT_FAILS(Call("satisfyStoragePolicy", At("/file")), Code::kPermissionDenied, "access=WRITE");
  EXPECT_FAILS(Call("getStoragePolicy", At("/file")), Code::kPermissionDenied, "access=READ");
}

TEST_F(StoragePolicyCalls, SettingsLimitWhoMayChangeOne) {
  ASSERT_OK(Mkdirs("/open", 0777));
  RestartWith("dfs.storage.policy.permissions.superuser-only", "true");
  ASSERT_OK(SetTo("/open", "COLD"));
  user_ = "eve";
  EXPECT_FAILS(SetTo("/open", "HOT"), Code::kPermissionDenied, "Superuser");
  EXPECT_OK(Call("satisfyStoragePolicy", At("/open")));
  user_ = "boss";
  RestartWith("dfs.storage.policy.enabled", "false");
  for (const char* method : {"unsetStoragePolicy", "satisfyStoragePolicy"}) {
    EXPECT_FAILS(Call(method, At("/open")), Code::kIo, "enabled is set to false");
  }
  EXPECT_EQ(PolicyOf("/open"), "COLD:2");
}

TEST_F(StoragePolicyCalls, WishesAreLimitedOutlastACrashAndEndEvenIfTheirPathIsGone) {
  RestartWith("dfs.storage.policy.satisfier.max.outstanding.paths", "2");
  for (const char* path : {"/a", "/b", "/c"}) Put(path, {100});
  for (const char* path : {"/a", "/b", "/a"}) ASSERT_OK(Call("satisfyStoragePolicy", At(path)));
  EXPECT_FAILS(Call("satisfyStoragePolicy", At("/c")), Code::kIo, "queue limit: 2 exceeded");
  ASSERT_OK(Delete("/b"));
  Crash();
  EXPECT_EQ(Wishes(), 2);

  const TieringService service(*names_);
  EXPECT_TRUE(Eventually([&] { return Wishes() == 0; }));
  EXPECT_OK(Call("satisfyStoragePolicy", At("/c")));
}

TEST_F(StoragePolicyCalls, AllOfHadoopsAreListed) {
  const auto listed =
      Must(Call<hadoop::GetStoragePoliciesResponse>("getStoragePolicies", hadoop::Empty()));
  Names names;
  for (const auto& policy : listed.policies()) {
    names.push_back(fmt::format("{}:{}", policy.name(), policy.id()));
  }
  EXPECT_THAT(names, ElementsAre("PROVIDED:1", "COLD:2", "WARM:5", "HOT:7", "ONE_SSD:10",
                                 "ALL_SSD:12", "ALL_NVDIMM:14", "LAZY_PERSIST:15"));
}

}  // namespace
}  // namespace weft::namenode::test
