// ACLs and extended attributes, between text, values and messages.

#include "client/acl_wire.h"
#include "client/xattr_text.h"
#include "client/xattr_wire.h"
#include "support/results.h"

namespace weft::client {
namespace {

std::vector<std::string> EntryTexts(const std::vector<AclEntry>& entries) {
  std::vector<std::string> texts(entries.size());
  std::ranges::transform(entries, texts.begin(), &AclEntry::ToString);
  return texts;
}

Acl AclSentAs(std::uint32_t mode, std::string_view entries) {
  hadoop::AclStatus status;
  status.mutable_permission()->set_perm(mode);
  const AclChange parsed = test::Must(AclChange::Parse(AclChange::Kind::kModify, entries));
  for (const AclEntry& entry : parsed.entries) *status.add_entries() = AclEntryToWire(entry);
  return AclFromWire(status);
}

TEST(AclText, EntriesToRemoveHaveNoPermissions) {
  using enum AclChange::Kind;
  EXPECT_THAT(
      EntryTexts(test::Must(AclChange::Parse(kRemoveEntries, "USER:a,,default:mask::")).entries),
      testing::ElementsAre("user:a:---", "default:mask::---"));
  EXPECT_FAILS(AclChange::Parse(kRemoveEntries, "user:a:r--"), Code::kInvalidArgument, "user:a");
  for (const char* text : {":", "default", "user:a", "user:a:r", "user:a:rwx:x", "nobody::rwx"}) {
    EXPECT_FAILS(AclChange::Parse(kModify, text), Code::kInvalidArgument, text);
  }
}

TEST(AclText, TheModesGroupBitsAreTheMaskOnlyBesideAccessEntries) {
  const Acl masked = AclSentAs(010740, "user:ann:rwx,group::r-x");
  EXPECT_THAT(
      EntryTexts(masked.entries),
      testing::ElementsAre("user::rwx", "user:ann:rwx", "group::r-x", "mask::r--", "other::---"));
  EXPECT_EQ(masked.EffectivePermissions(masked.entries[0]), 7);
  EXPECT_EQ(masked.EffectivePermissions(masked.entries[1]), 4);
  EXPECT_EQ(masked.EffectivePermissions(masked.entries[2]), 4);

  const Acl inherited = AclSentAs(0700, "default:user::rwx,default:group::r-x,default:other::---");
  EXPECT_EQ(inherited.entries[1].ToString(), "group::---");
  EXPECT_EQ(inherited.EffectivePermissions(inherited.entries[4]), 5);
}

TEST(XattrText, EveryEncodingGivesTheBytesBack) {
  for (const std::string& bytes : {std::string(), std::string("\0\xff\"0x", 5)}) {
    for (const char* name : {"text", "Hex", "BASE64"}) {
      const std::string text = EncodeXattrValue(bytes, XattrEncodingNamed(name).value());
      EXPECT_EQ(test::Must(DecodeXattrValue(text)), bytes) << text;
    }
  }
  EXPECT_EQ(test::Must(DecodeXattrValue("\"")), "\"");
  EXPECT_EQ(test::Must(DecodeXattrValue("0S-_8")), "\xfb\xff");
  EXPECT_FAILS(DecodeXattrValue("0xfg"), Code::kInvalidArgument, "hexadecimal");
  EXPECT_FAILS(DecodeXattrValue("0s!"), Code::kInvalidArgument, "base64");
}

TEST(XattrText, OnlyANamesPrefixIgnoresCase) {
  EXPECT_EQ(FullNameOf(test::Must(XattrNamed("Trusted.A.b"))), "trusted.A.b");
  for (const char* name : {"", "user", ".a", "users.a"}) {
    EXPECT_FAILS(XattrNamed(name), Code::kInvalidArgument, "prefixed");
  }
  EXPECT_FAILS(XattrNamed("user."), Code::kInvalidArgument, "empty");
}

}  // namespace
}  // namespace weft::client
