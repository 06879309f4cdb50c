#include "namespace_fixture.h"
#include "wire/convert.h"

namespace weft::namenode::test {
namespace {

constexpr const char* kXor = "XOR-2-1-1024k";

class ErasureCoding : public NamespaceFixture {
 protected:
  void SetUp() override {
    NamespaceFixture::SetUp();
    Must(Change("enable", kXor));
    Must(Mkdirs("/ec/sub"));
    Must(SetPolicy("/ec", kXor));
  }

  Result<hadoop::Empty> Change(std::string_view verb, const std::string& name) {
    hadoop::PolicyNameRequest request;
    request.set_ec_policy_name(name);
    return Call(fmt::format("{}ErasureCodingPolicy", verb), request);
  }

  Result<hadoop::Empty> SetPolicy(const std::string& path, const std::string& name) {
    hadoop::SetErasureCodingPolicyRequest request;
    request.set_src(path);
    if (!name.empty()) request.set_ec_policy_name(name);
    return Call("setErasureCodingPolicy", request);
  }

  std::string PolicyOf(const std::string& path) {
    return Must(Call<hadoop::GetErasureCodingPolicyResponse>("getErasureCodingPolicy", At(path)))
        .ec_policy()
        .name();
  }

  hadoop::AddErasureCodingPolicyResponse Add(const std::string& codec, std::uint32_t cell_bytes) {
    hadoop::ErasureCodingPolicies request;
    *request.add_ec_policies() = wire::ToWire(
        {.id = 255, .codec = codec, .data_units = 2, .parity_units = 1, .cell_bytes = cell_bytes});
    return Must(Call<hadoop::AddErasureCodingPoliciesResponse>("addErasureCodingPolicies", request))
        .responses(0);
  }
};

TEST_F(ErasureCoding, TheNearestDirectorysPolicyAppliesAndAFileKeepsItsOwn) {
  Put("/ec/sub/new/striped");
  EXPECT_EQ(PolicyOf("/ec/sub/new/striped"), kXor);
  EXPECT_EQ(Stat("/ec/sub/new/striped").block_replication(), 1);
  EXPECT_EQ(Must(Page("/ec")).partial_listing(0).flags(), hadoop::FileStatus::HAS_EC);

  ASSERT_OK(SetPolicy("/ec/sub", "replication"));
  Put("/ec/sub/plain");
  EXPECT_EQ(PolicyOf("/ec/sub/plain"), "");
  EXPECT_EQ(PolicyOf("/ec/sub/new/striped"), kXor);
  EXPECT_FALSE(Must(Create(CreateOf("/ec/sub/new/striped", hadoop::OVERWRITE))).policy);

  ASSERT_OK(Call("unsetErasureCodingPolicy", At("/ec/sub")));
  EXPECT_EQ(PolicyOf("/ec/sub"), kXor);
  EXPECT_EQ(PolicyOf("/ec/sub/plain"), "");
  EXPECT_FAILS(Call("unsetErasureCodingPolicy", At("/ec/sub")), Code::kNoEcPolicySet,
               "No erasure coding");
  EXPECT_FAILS(SetPolicy("/ec/sub/plain", kXor), Code::kIo, "for a file");
}

TEST_F(ErasureCoding, CreateMayOverrideTheDirectory) {
  hadoop::CreateRequest request = CreateOf("/ec/f", hadoop::CREATE | hadoop::SHOULD_REPLICATE);
  EXPECT_FALSE(Must(Create(request)).policy);
  request.set_ec_policy_name(kXor);
  for (const char* path : {"/ec", "/f"}) {
    request.set_src(path);
    EXPECT_FAILS(Create(request), Code::kInvalidArgument, "exclude each other");
  }
  request.set_create_flag(hadoop::CREATE);
  EXPECT_EQ(Must(Create(request)).policy->name, kXor);
}

TEST_F(ErasureCoding, AStripedFileIsMadeOfGroupsAndCountsItsParity) {
  Put("/ec/f", {2 * kBlockBytes, 10});
  ASSERT_OK_AND_ASSIGN(const auto located, Locate("/ec/f"));
  EXPECT_EQ(located.ec_policy().name(), kXor);
  EXPECT_EQ(located.blocks(1).b().block_id(), located.blocks(0).b().block_id() + 16);
  EXPECT_EQ(located.blocks(0).block_indices().size(), 3);
  EXPECT_EQ(Must(Summarize("/ec")).space_consumed(), 3 * kBlockBytes + 20);
}

TEST_F(ErasureCoding, ACreateThatCannotWorkSparesTheOldFile) {
  RestartWith("dfs.namenode.fs-limits.min-block-size", "1k");
  Put("/ec/f", {10});
  hadoop::CreateRequest request = CreateOf("/ec/f", hadoop::OVERWRITE);
  request.set_block_size(kMiB - 512);
  EXPECT_FAILS(Create(request), Code::kIo, "less than the cell size");
  ASSERT_OK(SetPolicy("/ec", ""));
  request.set_block_size(kMiB);
  EXPECT_FAILS(Create(request), Code::kIo, "RS-6-3-1024k needs at least 6 DataNodes");
  EXPECT_EQ(Stat("/ec/f").length(), 10);
}

TEST_F(ErasureCoding, OnlyAStripedFilesBlockSizeIsRoundedDownToWholeCells) {
  const auto granted = [&](const std::string& path) {
    hadoop::CreateRequest request = CreateOf(path);
    request.set_block_size(128'000'000);
    return Must(Call<hadoop::FileStatusResponse>("create", request)).fs().blocksize();
  };
  EXPECT_EQ(granted("/ec/f"), 122 * kMiB);
  EXPECT_EQ(granted("/replicated"), 128'000'000);
}

TEST_F(ErasureCoding, OnlyEnabledPoliciesCanBeSetAndOnlyTheSuperuserEnables) {
  EXPECT_FAILS(SetPolicy("/ec", "RS-3-2-1024k"), Code::kInvalidArgument,
               "[RS-6-3-1024k, XOR-2-1-1024k]");
  EXPECT_FAILS(Change("enable", "nonsense"), Code::kInvalidArgument, "does not exist");
  EXPECT_FAILS(Change("remove", kXor), Code::kInvalidArgument, "cannot be removed");
  ASSERT_OK(Change("disable", kXor));
  EXPECT_FAILS(SetPolicy("/", kXor), Code::kInvalidArgument, "enabled");
  user_ = "ann";
  EXPECT_FAILS(Change("enable", kXor), Code::kPermissionDenied, "Superuser");
}

TEST_F(ErasureCoding, TheDefaultPolicyIsASetting) {
  RestartWith("dfs.namenode.ec.system.default.policy", "RS-3-2-1024k");
  ASSERT_OK(SetPolicy("/ec", ""));
  EXPECT_EQ(PolicyOf("/ec"), "RS-3-2-1024k");
}

TEST_F(ErasureCoding, AUsersPolicyServesItsFilesEvenAfterRemoval) {
  EXPECT_FALSE(Add("zip", 4096).succeed());
  EXPECT_FALSE(Add("rs", 8 * kMiB).succeed());
  const hadoop::ErasureCodingPolicy added = Add("rs", 4096).policy();
  EXPECT_EQ(added.name(), "RS-2-1-4k");
  EXPECT_EQ(added.id(), 64);
  EXPECT_EQ(Add("rs", 4096).policy().id(), 64);
  EXPECT_FAILS(SetPolicy("/ec", added.name()), Code::kInvalidArgument, "enabled");

  ASSERT_OK(Change("enable", added.name()));
  ASSERT_OK(SetPolicy("/ec", added.name()));
  Put("/ec/f", {10'000});
  ASSERT_OK(Change("remove", added.name()));
  Crash();
  EXPECT_EQ(Must(Locate("/ec/f")).ec_policy().cell_size(), 4096);
  EXPECT_EQ(Add("rs", 8192).policy().id(), 65);
}

TEST_F(ErasureCoding, TheTopologyVerdictNamesWhatIsShort) {
  hadoop::GetEcTopologyResultForPoliciesRequest request;
  const auto verdict = [&] {
    return Must(Call<hadoop::GetEcTopologyResultForPoliciesResponse>(
                    "getECTopologyResultForPolicies", request))
        .response();
  };
  EXPECT_FALSE(verdict().is_supported());
  EXPECT_THAT(verdict().result_message(), testing::StartsWith("9 DataNodes are required"));
  request.add_policies(kXor);
  EXPECT_THAT(verdict().result_message(), testing::StartsWith("3 racks are required"));
}

}  // namespace
}  // namespace weft::namenode::test
