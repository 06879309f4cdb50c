#include "client/status_decoder.h"

#include <gtest/gtest.h>

#include "ec/policy.h"
#include "hadoop/hdfs.pb.h"
#include "support/results.h"
#include "wire/convert.h"

namespace weft::client {
namespace {

hadoop::FileStatus FullWireStatus(const std::string& name, std::uint8_t policy_id) {
  hadoop::FileStatus status;
  status.set_file_type(hadoop::FileStatus::IS_FILE);
  status.set_path(name);
  status.set_length(std::uint64_t{1} << 40U);
  status.mutable_permission()->set_perm(0x1000 | 01750);
  status.set_owner("ann");
  status.set_group("staff");
  status.set_modification_time(1'700'000'000'001);
  status.set_access_time(1'700'000'000'002);
  status.set_block_replication(3);
  status.set_blocksize(1024);
  status.set_file_id(16'400);
  status.set_children_num(-1);
  status.set_symlink("unknown to the client");
  status.set_flags(hadoop::FileStatus::HAS_ACL | hadoop::FileStatus::SNAPSHOT_ENABLED);
  status.set_storage_policy(12);
  if (policy_id != 0) *status.mutable_ec_policy() = wire::ToWire(*ec::FindBuiltInPolicy(policy_id));
  return status;
}

TEST(StatusDecoder, ReadsEveryField) {
  const FileStatus status =
      test::Must(DecodeStatus(FullWireStatus("", 2).SerializeAsString(), "/d/f"));
  EXPECT_EQ(status.path, "/d/f");
  EXPECT_EQ(status.type, FileType::kFile);
  EXPECT_EQ(status.length, std::uint64_t{1} << 40U);
  EXPECT_EQ(status.mode, 01750);
  EXPECT_TRUE(status.has_acl);
  EXPECT_TRUE(status.snapshottable);
  EXPECT_FALSE(status.encrypted);
  EXPECT_EQ(status.storage_policy_id, 12);
  EXPECT_EQ(status.owner, "ann");
  EXPECT_EQ(status.group, "staff");
  EXPECT_EQ(status.modified.time_since_epoch(), std::chrono::milliseconds(1'700'000'000'001));
  EXPECT_EQ(status.accessed.time_since_epoch(), std::chrono::milliseconds(1'700'000'000'002));
  EXPECT_EQ(status.replication, 3);
  EXPECT_EQ(status.block_bytes, 1024);
  EXPECT_EQ(status.inode_id, 16'400);
  EXPECT_EQ(status.ec_policy, *ec::FindBuiltInPolicy(2));
}

TEST(StatusDecoder, GivesEachEntryItsOwnPolicyAndSaysWhereToGoOn) {
  const std::vector<int> policies{1, 1, 0, 2, 1};
  hadoop::DirectoryListing page;
  for (const int id : policies) {
    *page.add_partial_listing() = FullWireStatus(std::to_string(page.partial_listing_size()), id);
  }
  page.set_remaining_entries(7);
  std::vector<FileStatus> entries;
  EXPECT_EQ(test::Must(DecodeListing(page.SerializeAsString(), "/", entries)), "4");
  page.set_remaining_entries(0);
  EXPECT_EQ(test::Must(DecodeListing(page.SerializeAsString(), "/d", entries)), std::nullopt);

  ASSERT_EQ(entries.size(), 10);
  EXPECT_EQ(entries[0].path, "/0");
  EXPECT_EQ(entries[9].path, "/d/4");
  for (std::size_t i = 0; i < entries.size(); ++i) {
    EXPECT_EQ(entries[i].ec_policy.value_or(EcPolicy()).id, policies[i % policies.size()]);
  }
}

TEST(StatusDecoder, RefusesWhatIsCutShortOrIncomplete) {
  hadoop::DirectoryListing page;
  *page.add_partial_listing() = FullWireStatus("f", 1);
  page.set_remaining_entries(0);
  const std::string whole = page.SerializeAsString();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    std::vector<FileStatus> entries;
    const auto decoded = DecodeListing(whole.substr(0, size), "/", entries);
    ASSERT_FALSE(decoded) << size;
    EXPECT_EQ(decoded.error().code(), Code::kProtocol);
  }
  hadoop::FileStatus status = FullWireStatus("", 0);
  status.clear_length();
  EXPECT_FALSE(DecodeStatus(status.SerializePartialAsString(), "/f"));
}

}  // namespace
}  // namespace weft::client
