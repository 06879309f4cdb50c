#include "access_fixture.h"
#include "namenode/store/keys.h"

namespace weft::namenode::test {
namespace {

class XAttrs : public AccessFixture {
 protected:
  static constexpr const char* kUnreadable = "security.hdfs.unreadable.by.superuser";

  void SetUp() override {
    AccessFixture::SetUp();
    Put("/f");
    Must(Chown("/f", "ann", "staff"));
    Must(Chmod("/f", 0640));
  }
};

TEST_F(XAttrs, TheyKeepTheirBytesFollowTheirFileAndGoWithIt) {
  const std::string binary("\0\xff", 2);
  ASSERT_OK(SetXAttr("/f", "user.a", "1"));
  ASSERT_OK(SetXAttr("/f", "user.b", binary));
  ASSERT_OK(SetXAttr("/f", "user.A", std::nullopt));
  ASSERT_OK(SetXAttr("/f", "user.a", "2"));
  ASSERT_OK(Rename2("/f", "/g"));
  Crash();
  EXPECT_EQ(Must(XAttrsOf("/g")), (Names{"user.a=2", "user.A=", "user.b=" + binary}));
  EXPECT_EQ(Must(XAttrsOf("/g", {"user.A", "user.a"})), (Names{"user.A=", "user.a=2"}));
  const auto listed = Must(Call<hadoop::XAttrs>("listXAttrs", At("/g")));
  ASSERT_EQ(listed.xattrs_size(), 3);
  EXPECT_FALSE(listed.xattrs(0).has_value());

  ASSERT_OK(RemoveXAttr("/g", "user.a"));
  EXPECT_FAILS(XAttrsOf("/g", {"user.b", "user.a"}), Code::kNoSuchAttribute, "was not found");
  EXPECT_FAILS(RemoveXAttr("/g", "user.a"), Code::kIo, "No matching attributes");
  EXPECT_FAILS(XAttrsOf("/f"), Code::kNotFound, "cannot find /f");
  const std::string key = XattrsKey(InodeId(Stat("/g").file_id()));
  EXPECT_TRUE(Must(names_->store().latest().Get(key, Heat::kOrdinary)));
  ASSERT_OK(Delete("/g"));
  EXPECT_FALSE(Must(names_->store().latest().Get(key, Heat::kOrdinary)));
}

TEST_F(XAttrs, FlagsSayWhetherOneMayBeMadeOrReplaced) {
  using Request = hadoop::SetXAttrRequest;
  EXPECT_FAILS(SetXAttr("/f", "user.a", "", 0), Code::kInvalidArgument, "A flag must be");
  EXPECT_FAILS(SetXAttr("/f", "user.a", "", Request::MAY_REPLACE), Code::kIo, "a does not exist");
  EXPECT_OK(SetXAttr("/f", "user.a", "1", Request::MAY_CREATE));
  EXPECT_FAILS(SetXAttr("/f", "user.a", "2", Request::MAY_CREATE), Code::kIo, "a already exists");
  EXPECT_EQ(Must(XAttrsOf("/f")), Names{"user.a=1"});
}

TEST_F(XAttrs, EachNamespaceHasItsOwnReadersAndWriters) {
  const std::string raw = "/.reserved/raw/f";
  ASSERT_OK(SetXAttr("/f", "trusted.t", "1"));
  ASSERT_OK(SetXAttr(raw, "raw.r", "2"));
  for (const char* name : {"raw.r", "system.s", "security.s"}) {
    EXPECT_FAILS(SetXAttr("/f", name, ""), Code::kPermissionDenied, "permission for xattr");
  }
  EXPECT_FAILS(SetXAttr(raw, "raw.hdfs.crypto.encryption.zone", ""), Code::kUnsupported, "zones");
  EXPECT_EQ(Must(XAttrsOf("/f")), Names{"trusted.t=1"});
  EXPECT_EQ(Must(XAttrsOf(raw)), (Names{"raw.r=2", "trusted.t=1"}));

  user_ = "ann";
  EXPECT_OK(SetXAttr("/f", "user.u", "3"));
  EXPECT_FAILS(RemoveXAttr("/f", "trusted.t"), Code::kPermissionDenied, "xattr: trusted.t");
  EXPECT_FAILS(SetXAttr(raw, "raw.r", ""), Code::kPermissionDenied, "Superuser");
  user_ = "bob";
  EXPECT_EQ(Must(XAttrsOf("/f")), Names{"user.u=3"});
  EXPECT_FAILS(XAttrsOf("/f", {"trusted.t"}), Code::kPermissionDenied, "xattr: trusted.t");
  EXPECT_FAILS(RemoveXAttr("/f", "user.u"), Code::kPermissionDenied, "access=WRITE");
  user_ = "eve";
  EXPECT_FAILS(Call("listXAttrs", At("/f")), Code::kPermissionDenied, "access=READ");
}

TEST_F(XAttrs, ThoseOfAStickyDirectoryAreItsOwnersToChange) {
  ASSERT_OK(Mkdirs("/tmp", 01777));
  ASSERT_OK(Chown("/tmp", "ann"));
  user_ = "bob";
  EXPECT_FAILS(SetXAttr("/tmp", "user.a", ""), Code::kPermissionDenied, "not the owner");
  user_ = "ann";
  EXPECT_OK(SetXAttr("/tmp", "user.a", ""));
}

TEST_F(XAttrs, AFileCanBeClosedToTheSuperuserForGood) {
  EXPECT_FAILS(SetXAttr("/", kUnreadable, std::nullopt), Code::kIo, "on a file");
  user_ = "ann";
  EXPECT_FAILS(SetXAttr("/f", kUnreadable, "x"), Code::kPermissionDenied, "Values are not allowed");
  ASSERT_OK(SetXAttr("/f", kUnreadable, std::nullopt));
  EXPECT_OK(Locate("/f"));
  user_ = "boss";
  EXPECT_FAILS(Locate("/f"), Code::kPermissionDenied, "the superuser is not allowed");
  EXPECT_FAILS(RemoveXAttr("/f", kUnreadable), Code::kPermissionDenied, "can not be deleted");
  EXPECT_TRUE(Must(Delete("/f")));
}

TEST_F(XAttrs, TheirSizeAndNumberAreLimited) {
  EXPECT_OK(SetXAttr("/f", "user.a", std::string(16383, 'v')));
  EXPECT_FAILS(SetXAttr("/f", "user.ab", std::string(16383, 'v')), Code::kInvalidArgument,
               "is 16384, but the total size is 16385");
  EXPECT_FAILS(SetXAttr("/f", "user.", ""), Code::kInvalidArgument, "empty");
  Must(config_.Set("dfs.namenode.fs-limits.max-xattr-size", "32k"));
  RestartWith("dfs.namenode.fs-limits.max-xattrs-per-inode", "1");
  EXPECT_FAILS(SetXAttr("/f", "trusted.b", ""), Code::kIo, "would exceed limit of 1");
  EXPECT_OK(SetXAttr("/f", "user.a", "replaced"));
  const auto set_raw = [&](int number) {
    return SetXAttr("/.reserved/raw/f", fmt::format("raw.{}", number), std::string(32'000, 'v'));
  };
  for (int i = 0; i < 65; ++i) ASSERT_OK(set_raw(i));
  EXPECT_FAILS(set_raw(65), Code::kIo, "2097152 bytes in all");

  RestartWith("dfs.namenode.xattrs.enabled", "false");
  EXPECT_FAILS(XAttrsOf("/f"), Code::kIo, "dfs.namenode.xattrs.enabled");
}

TEST_F(XAttrs, EachSnapshotKeepsThemAsTheyWere) {
  ASSERT_OK(SetXAttr("/f", "user.a", "1"));
  ASSERT_OK(SetXAttr("/", "user.top", "then"));
  TakeSnapshot("/", "one");
  ASSERT_OK(SetXAttr("/", "user.top", "now"));
  EXPECT_EQ(Must(XAttrsOf("/.snapshot/one")), Names{"user.top=then"});
  ASSERT_OK(SetXAttr("/f", "user.a", "2"));
  TakeSnapshot("/", "two");
  ASSERT_OK(RemoveXAttr("/f", "user.a"));
  EXPECT_EQ(Must(XAttrsOf("/f")), Names{});
  ASSERT_OK(Delete("/f"));
  EXPECT_EQ(Must(XAttrsOf("/.snapshot/one/f")), Names{"user.a=1"});
  EXPECT_EQ(Must(XAttrsOf("/.snapshot/two/f")), Names{"user.a=2"});
}

}  // namespace
}  // namespace weft::namenode::test
