#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;

class ReservedPaths : public NamespaceFixture {
 protected:
  std::string ById(const std::string& path) {
    return fmt::format("/.reserved/.inodes/{}", Stat(path).file_id());
  }
};

TEST_F(ReservedPaths, TheDirectoryIsListedButCannotBeChanged) {
  EXPECT_EQ(Stat("/.reserved").permission().perm(), 01770);
  EXPECT_EQ(Stat("/.reserved").file_id(), UINT64_MAX);
  EXPECT_THAT(List("/.reserved"), ElementsAre(".inodes", "raw"));
  EXPECT_THAT(List("/"), testing::IsEmpty());
  EXPECT_FALSE(Exists("/.reserved/other"));
  Put("/f");
  EXPECT_FAILS(Delete("/.reserved"), Code::kInvalidPath, "/.reserved");
  EXPECT_FAILS(Chmod("/.reserved", 0777), Code::kInvalidPath, "/.reserved");
  EXPECT_FAILS(Create("/.reserved/f"), Code::kInvalidPath, "/.reserved/f");
  EXPECT_FAILS(Mkdirs("/.reserved/d"), Code::kInvalidArgument, "is reserved");
  EXPECT_FAILS(Rename2("/f", "/.reserved"), Code::kInvalidPath, "/.reserved");
}

TEST_F(ReservedPaths, AnIdLeadsUpAndDown) {
  Put("/a/b/f");
  const std::string b = ById("/a/b");
  Must(Rename("/a", "/z"));
  Put(b + "/g");
  Must(Mkdirs(b + "/../c"));
  EXPECT_THAT(List(b), ElementsAre("f", "g"));
  EXPECT_THAT(List(b + "/.."), ElementsAre("b", "c"));
  EXPECT_THAT(List(ById("/") + "/.."), ElementsAre("z"));
  EXPECT_EQ(Must(Page(b, ById("/z/b/f"))).partial_listing(0).path(), "g");
  Must(Chmod("/z", 0700));
  user_ = "eve";
  EXPECT_FAILS(Page(b), Code::kPermissionDenied, "EXECUTE");
}

TEST_F(ReservedPaths, AnyoneReadsThroughRawButOnlyASuperuserWrites) {
  Must(Mkdirs("/.reserved/raw/open", 0777));
  Put("/.reserved/raw/open/f", {10});
  user_ = "eve";
  EXPECT_THAT(List("/.reserved/raw"), ElementsAre("open"));
  EXPECT_EQ(Must(Locate("/.reserved/raw/open/f")).file_length(), 10);
  EXPECT_FAILS(Delete("/.reserved/raw/open/f"), Code::kPermissionDenied, "Superuser");
}

}  // namespace
}  // namespace weft::namenode::test
