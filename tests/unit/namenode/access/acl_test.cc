#include "access_fixture.h"

namespace weft::namenode::test {
namespace {

class Acls : public AccessFixture {
 protected:
  void SetUp() override {
    AccessFixture::SetUp();
    Must(Mkdirs("/d", 0750));
    Put("/f");
    Must(Chmod("/f", 0640));
    for (const char* path : {"/d", "/f"}) Must(Chown(path, "ann", "staff"));
  }

  bool May(const std::string& user, hadoop::CheckAccessRequest::FsAction action) {
    user_ = user;
    hadoop::CheckAccessRequest request;
    request.set_path("/f");
    request.set_mode(action);
    const bool allowed = Call("checkAccess", request).ok();
    user_ = "boss";
    return allowed;
  }

  // With a umask of 077.
  void MakePrivately(const std::string& directory, const std::string& file) {
    hadoop::MkdirsRequest mkdirs = MkdirsOf(directory, 0700);
    mkdirs.mutable_unmasked()->set_perm(0777);
    Must(Ask("mkdirs", mkdirs));
    hadoop::CreateRequest create = CreateOf(file);
    create.mutable_masked()->set_perm(0600);
    create.mutable_unmasked()->set_perm(0666);
    Must(Create(create));
  }
};

using Action = hadoop::CheckAccessRequest;

TEST_F(Acls, TheMaskFollowsTheEntriesUnlessItIsGivenAndChmodSetsIt) {
  ASSERT_OK(ModifyAcl("/f", "user:eve:rw-,group:ops:--x"));
  EXPECT_EQ(AclOf("/f"), "670 user:eve:rw-,group::r--,group:ops:--x");
  EXPECT_EQ(Stat("/f").flags(), hadoop::FileStatus::HAS_ACL);
  EXPECT_EQ(Stat("/f").permission().perm(), 010670);
  ASSERT_OK(ModifyAcl("/f", "user:eve:rwx,mask::r--"));
  EXPECT_EQ(AclOf("/f"), "640 user:eve:rwx,group::r--,group:ops:--x");
  ASSERT_OK(Chmod("/f", 0600));
  Crash();
  EXPECT_EQ(AclOf("/f"), "600 user:eve:rwx,group::r--,group:ops:--x");

  ASSERT_OK(ChangeAcl("removeAclEntries", "/f", "user:eve,group:ops"));
  EXPECT_EQ(AclOf("/f"), "640 group::r--");
  ASSERT_OK(Chmod("/f", 0670));
  ASSERT_OK(Call("removeAcl", At("/f")));
  EXPECT_EQ(AclOf("/f"), "640");
  EXPECT_EQ(Stat("/f").flags(), 0);
}

TEST_F(Acls, EachScopeChangesAloneAndTheStickyBitStays) {
  ASSERT_OK(Chmod("/d", 01750));
  ASSERT_OK(SetAcl("/d", "default:user:bob:rwx"));
  const std::string defaults =
      "default:user::rwx,default:user:bob:rwx,default:group::r-x,default:mask::rwx,"
      "default:other::---";
  EXPECT_EQ(AclOf("/d"), "1750 " + defaults);
  ASSERT_OK(SetAcl("/d", "other::--x,user:eve:-w-,group::---,user::rwx"));
  EXPECT_EQ(AclOf("/d"), "1721 user:eve:-w-,group::---," + defaults);
  ASSERT_OK(Call("removeDefaultAcl", At("/d")));
  EXPECT_EQ(AclOf("/d"), "1721 user:eve:-w-,group::---");
  ASSERT_OK(SetAcl("/d", "user::r--,group::r--,other::r--"));
  EXPECT_EQ(AclOf("/d"), "1444");
}

TEST_F(Acls, TheFirstClassThatNamesTheCallerDecides) {
  ASSERT_OK(SetAcl("/f", "user::r--,user:ann:rwx,group::r--,group:ops:-w-,other::rwx"));
  EXPECT_FALSE(May("ann", Action::WRITE));
  EXPECT_TRUE(May("bob", Action::READ));
  EXPECT_TRUE(May("bob", Action::WRITE));
  EXPECT_FALSE(May("bob", Action::READ_WRITE));
  EXPECT_FALSE(May("bob", Action::EXECUTE));
  EXPECT_TRUE(May("eve", Action::PERM_ALL));

  ASSERT_OK(ModifyAcl("/f", "user:bob:-wx,mask::r-x"));
  EXPECT_TRUE(May("bob", Action::EXECUTE));
  EXPECT_FALSE(May("bob", Action::WRITE));
  EXPECT_FALSE(May("bob", Action::READ));
  EXPECT_TRUE(May("eve", Action::WRITE));
}

TEST_F(Acls, OnlyAccessEntriesOpenADirectoryAndTheStickyBitStillGuardsIt) {
  Put("/d/of-boss");
  ASSERT_OK(ModifyAcl("/d", "default:user:eve:rwx"));
  user_ = "eve";
  EXPECT_FAILS(Mkdirs("/d/e"), Code::kPermissionDenied, "user=eve, access=EXECUTE");
  EXPECT_FAILS(ModifyAcl("/d", "user:eve:rwx"), Code::kPermissionDenied, "not the owner");
  user_ = "ann";
  ASSERT_OK(ModifyAcl("/d", "user:eve:rwx"));
  ASSERT_OK(Chmod("/d", 01770));
  user_ = "eve";
  EXPECT_OK(Mkdirs("/d/e"));
  EXPECT_FAILS(Delete("/d/of-boss"), Code::kPermissionDenied, "sticky bit");
  EXPECT_FAILS(Rename("/d/of-boss", "/d/mine"), Code::kPermissionDenied, "sticky bit");
  EXPECT_TRUE(Must(Delete("/d/e")));
}

TEST_F(Acls, ADefaultAclTakesThePlaceOfTheUmask) {
  ASSERT_OK(SetAcl("/d", "default:user:bob:rwx,default:other::r-x"));
  const std::string defaults = AclOf("/d").substr(4);
  MakePrivately("/d/a/b", "/d/file");
  EXPECT_EQ(AclOf("/d/file"), "664 user:bob:rwx,group::r-x");
  EXPECT_EQ(AclOf("/d/a"), "775 user:bob:rwx,group::r-x," + defaults);
  EXPECT_EQ(AclOf("/d/a/b"), AclOf("/d/a"));
  ASSERT_OK(Rename2("/f", "/d/moved"));
  EXPECT_EQ(AclOf("/d/moved"), "640");
  MakePrivately("/plain", "/plain/file");
  EXPECT_EQ(AclOf("/plain/file"), "600");

  RestartWith("dfs.namenode.posix.acl.inheritance.enabled", "false");
  MakePrivately("/d/c", "/d/c/file");
  EXPECT_EQ(AclOf("/d/c/file"), "600 user:bob:rwx,group::r-x");
}

TEST_F(Acls, AMinimalDefaultLeavesAFileOnlyAMode) {
  ASSERT_OK(SetAcl("/d", "default:user::rwx,default:group::rwx,default:other::--x"));
  MakePrivately("/d/a", "/d/file");
  EXPECT_EQ(AclOf("/d/file"), "660");
  EXPECT_EQ(AclOf("/d/a"), "771 default:user::rwx,default:group::rwx,default:other::--x");
}

TEST_F(Acls, InvalidOnesAreRefusedAndChangeNothing) {
  ASSERT_OK(ModifyAcl("/f", "user:eve:r--"));
  const auto refuses = [&](const char* method, const std::string& spec, const char* cause) {
    EXPECT_FAILS(ChangeAcl(method, "/f", spec), Code::kInvalidAcl, cause);
  };
  refuses("setAcl", "user::rwx,other::---", "other entries are required. Path: /f");
  refuses("modifyAclEntries", "user:bob:r--,user:bob:rw-", "multiple entries");
  refuses("modifyAclEntries", "other:bob:r--", "must not have a name: other:bob:r--.");
  refuses("modifyAclEntries", "mask:bob:r--", "must not have a name: mask:bob:r--.");
  refuses("modifyAclEntries", "default:user:bob:r--", "only directories");
  refuses("modifyAclEntries", "user:bob:rwxs", "no set of the bits");
  refuses("removeAclEntries", "mask", "mask is required");
  refuses("removeAclEntries", "group", "entries are required");
  std::string most;
  for (int i = 0; i < 27; ++i) most += fmt::format("user:u{}:r--,", i);
  refuses("modifyAclEntries", most + "user:more:r--", "33 access entries");
  EXPECT_FAILS(ModifyAcl("/f", "user:" + std::string(1025, 'u') + ":r--"), Code::kInvalidArgument,
               "the limit is 1024");
  EXPECT_FAILS(SetAcl("/none", ""), Code::kNotFound, "Directory/File does not exist /none");
  EXPECT_EQ(AclOf("/f"), "640 user:eve:r--,group::r--");
  EXPECT_OK(ModifyAcl("/f", most));
}

TEST_F(Acls, TurnedOffTheyCannotBeChangedButStillHold) {
  ASSERT_OK(ModifyAcl("/f", "user:bob:---"));
  RestartWith("dfs.namenode.acls.enabled", "false");
  EXPECT_FAILS(Call("removeAcl", At("/f")), Code::kInvalidAcl, "dfs.namenode.acls.enabled");
  EXPECT_FAILS(Call("getAclStatus", At("/f")), Code::kInvalidAcl, "dfs.namenode.acls.enabled");
  EXPECT_FALSE(May("bob", Action::READ));
}

TEST_F(Acls, ASnapshotKeepsThemAsTheyWere) {
  ASSERT_OK(ModifyAcl("/f", "user:eve:r--"));
  TakeSnapshot("/", "s");
  ASSERT_OK(Call("removeAcl", At("/f")));
  EXPECT_EQ(AclOf("/.snapshot/s/f"), "640 user:eve:r--,group::r--");
  EXPECT_EQ(AclOf("/.snapshot"), "0");
  EXPECT_FAILS(Call("getAclStatus", At("/d/.snapshot")), Code::kNotFound, "cannot find");
  EXPECT_FAILS(SetAcl("/.snapshot/s/f", ""), Code::kReadOnly, "");
  user_ = "eve";
  EXPECT_OK(Locate("/.snapshot/s/f"));
  EXPECT_FALSE(Locate("/f"));
}

}  // namespace
}  // namespace weft::namenode::test
