#include "namenode/store/keys.h"
#include "namespace_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;

class Retrying : public NamespaceFixture {
 protected:
  /// Makes `call` as one attempt. Other calls carry no client id, and are never taken for retries.
  auto Attempt(std::int32_t call_id, std::int32_t retry_count, const auto& call,
               const std::string& client_id = "0123456789abcdef") {
    caller_ = {.client_id = client_id, .call_id = call_id, .retry_count = retry_count};
    auto outcome = call();
    caller_ = {};
    return outcome;
  }

  int RetryRows() {
    Stop();
    int rows = 0;
    const std::string table = TableKey(Table::kRetries);
    Must(Must(Store::Open(store_path(), 16 * kMiB))->latest().Scan(table, table, [&](auto, auto) {
      return Result<bool>(++rows > 0);
    }));
    return rows;
  }
};

TEST_F(Retrying, ARepeatedChangeGetsTheFirstAnswerEvenAfterACrash) {
  const auto create = [&] { return Create("/a"); };
  const auto rename = [&] { return Rename("/a", "/b"); };
  const auto remove = [&] { return Delete("/b"); };
  const auto make = [&] { return Mkdirs("/d"); };
  const std::uint64_t id = Must(Attempt(5, 0, create)).id;
  // Threads of one client do not send in the order of their ids.
  EXPECT_TRUE(Must(Attempt(7, 0, rename)));
  EXPECT_TRUE(Must(Attempt(6, 0, remove)));
  EXPECT_TRUE(Must(Attempt(8, 0, make)));
  EXPECT_TRUE(Must(Delete("/d")));
  Put("/b");
  Crash();

  EXPECT_EQ(Must(Attempt(5, 1, create)).id, id);
  EXPECT_TRUE(Must(Attempt(7, 1, rename)));
  EXPECT_TRUE(Must(Attempt(6, 1, remove)));
  EXPECT_TRUE(Must(Attempt(8, 1, make)));
  EXPECT_EQ(List("/"), Names{"b"});
  EXPECT_TRUE(Must(Attempt(6, 1, remove, "another client's")));
  EXPECT_EQ(List("/"), Names{});
}

TEST_F(Retrying, AnOriginalThatArrivesAfterItsRetryDoesNothing) {
  const auto remove = [&] { return Delete("/a"); };
  const auto rename = [&] { return Rename2("/a", "/b"); };
  EXPECT_FALSE(Must(Attempt(1, 1, remove)));
  EXPECT_FAILS(Attempt(2, 1, rename), Code::kNotFound, "/a");
  Put("/a");
  EXPECT_FAILS(Attempt(1, 0, remove), Code::kIo, "later attempt");
  EXPECT_FAILS(Attempt(2, 0, rename), Code::kIo, "later attempt");
  EXPECT_EQ(List("/"), Names{"a"});
  EXPECT_OK(Attempt(2, 2, rename));
  EXPECT_EQ(List("/"), Names{"b"});
}

TEST_F(Retrying, AFailedRetryLeavesNoPartOfItsPlan) {
  const std::string path = "/parent/" + std::string(300, 'x');
  EXPECT_FAILS(Attempt(1, 1, [&] { return Mkdirs(path); }), Code::kNameTooLong, "name limit");
  EXPECT_EQ(List("/"), Names{});
}

TEST_F(Retrying, ACallIsKeptForTenMinutesAndDroppedLater) {
  const auto make = [&](std::int32_t id) {
    Must(Attempt(id, 0, [&] { return Mkdirs("/" + std::to_string(id)); }));
  };
  make(1);
  Pass(9min);
  make(2);
  Pass(9min);
  make(3);
  Must(Delete("/2"));
  make(2);
  EXPECT_FALSE(Exists("/2"));
  Pass(10min);
  make(4);
  // Calls 3 and 4, and the client's row in each generation.
  EXPECT_EQ(RetryRows(), 4);
}

}  // namespace
}  // namespace weft::namenode::test
