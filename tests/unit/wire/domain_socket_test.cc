#include "wire/domain_socket.h"

#include <sys/stat.h>

#include <fstream>

#include "support/results.h"
#include "support/socket_dir.h"

namespace weft::wire {
namespace {

TEST(DomainSocket, ThePortTakesItsPlaceInThePath) {
  EXPECT_EQ(SocketPathOf("/run/_PORT/dn._PORT", 9866), "/run/9866/dn.9866");
}

TEST(DomainSocket, NobodyElseMayBeAbleToWriteAboveIt) {
  const test::SocketDir top;
  const std::string outer = top.path() + "/outer";
  std::filesystem::create_directories(outer + "/inner");
  const std::string path = outer + "/inner/socket";
  ASSERT_EQ(chmod((outer + "/inner").c_str(), 0755), 0);
  ASSERT_EQ(chmod(outer.c_str(), 01777), 0);
  EXPECT_FAILS(ListenAtPath(path), Code::kPermissionDenied, outer + " is world-writable");

  const bool is_root = geteuid() == 0;
  ASSERT_EQ(chown(outer.c_str(), geteuid(), is_root ? 1 : getegid()), 0);
  ASSERT_EQ(chmod(outer.c_str(), 0775), 0);
  EXPECT_FAILS(ListenAtPath(path), Code::kPermissionDenied, "is writable by group");

  ASSERT_EQ(chmod(outer.c_str(), 0755), 0);
  EXPECT_OK(ListenAtPath(path));
  if (!is_root) return;
  ASSERT_EQ(chown(outer.c_str(), 1, 0), 0);
  EXPECT_FAILS(ListenAtPath(path), Code::kPermissionDenied, "belongs to user 1");
}

TEST(DomainSocket, APathThatCannotBeOneIsNamed) {
  const test::SocketDir top;
  EXPECT_FAILS(ListenAtPath("relative"), Code::kInvalidArgument, "not an absolute path");
  EXPECT_FAILS(ListenAtPath(top.path() + "/"), Code::kInvalidArgument, "not an absolute path");
  EXPECT_FAILS(ListenAtPath(top.path() + "/no/socket"), Code::kNotFound, top.path() + "/no");
  EXPECT_FAILS(ListenAtPath(top.path() + "/" + std::string(108, 'x')), Code::kInvalidArgument,
               "longer than the 107 bytes");
}

TEST(DomainSocket, ItReplacesAnOldSocketButNoFile) {
  const test::SocketDir top;
  const std::string path = top.path() + "/socket";
  ASSERT_OK(ListenAtPath(path));
  EXPECT_FAILS(ConnectToPath(path, std::chrono::seconds(60)), Code::kUnreachable, path);
  const Fd listening = test::Must(ListenAtPath(path));
  EXPECT_TRUE(IsDomainSocket(test::Must(ConnectToPath(path, std::chrono::seconds(60)))));
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0666));

  std::ofstream(top.path() + "/file") << "kept";
  EXPECT_FAILS(ListenAtPath(top.path() + "/file"), Code::kAlreadyExists, "is not a socket");
}

}  // namespace
}  // namespace weft::wire
