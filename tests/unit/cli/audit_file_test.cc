#include "cli/launch/audit_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "support/eventually.h"
#include "support/results.h"

namespace weft::cli {
namespace {

// A pipe that never waits takes part of a write and then fails, as a disk that fills up does.
TEST(AuditFiles, ALineThatWasCutShortIsCountedAndDoesNotSwallowTheNext) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC), 0);
  const Fd reader(ends[0]);
  const auto room = static_cast<std::size_t>(fcntl(reader.get(), F_GETPIPE_SZ));
  std::string text;
  const auto drain = [&] {
    std::string piece(room, '\0');
    text.append(piece, 0, std::max<ssize_t>(0, read(reader.get(), piece.data(), room)));
  };
  {
    AuditFile audit(Fd{ends[1]}, /*debug=*/false);
    audit.Add(std::string(room, 'x'));
    ASSERT_TRUE(weft::test::Eventually([&] { return audit.lost_lines() == 1; }));
    audit.Add("lost whole");
    ASSERT_TRUE(weft::test::Eventually([&] { return audit.lost_lines() == 2; }));
    drain();
    audit.Add("next");
  }
  drain();
  EXPECT_THAT(text.substr(room - 1), testing::MatchesRegex("x\n[^\n]+audit: next\n"));
}

}  // namespace
}  // namespace weft::cli
