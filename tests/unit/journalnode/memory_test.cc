#include "journalnode/memory.h"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>

#include "common/process.h"
#include "daemon/memory.h"
#include "unit/journalnode/journal_nodes.h"
#include "wire/ipc_client.h"

namespace weft::test {
namespace {

/// The real program, with the smallest budget, in the place of a JournalNode that it stops.
class JournalNodeProcess {
 public:
  explicit JournalNodeProcess(TestJournalNode& node) {
    node.Stop();
    const auto build = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
    std::vector<std::string> words = {build / "libexec/hdfs-daemon", "journalnode",
                                      "-Ddfs.journalnode.rpc-address=" + node.address().ToString(),
                                      "-Ddfs.journalnode.http-address=127.0.0.1:0",
                                      "-Ddfs.journalnode.edits.dir=" + node.edits_directory()};
    std::vector<std::string> variables = {"HADOOP_HEAPSIZE_MAX=64",
                                          "HADOOP_PID_DIR=" + pid_directory_.path()};
    const int error = posix_spawn(&pid_, words.front().c_str(), nullptr, nullptr,
                                  ExecPointers(words).data(), ExecPointers(variables).data());
    if (error != 0) Must(Result<void>(SystemError(error, "starting " + words.front())));
  }

  ~JournalNodeProcess() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  /// The most that it has had resident, but for the program's code, which no budget counts.
  std::size_t peak_mib() const { return (Kibibytes("VmHWM:") - Kibibytes("RssFile:")) / kKiB; }

 private:
  std::size_t Kibibytes(std::string_view field) const {
    std::ifstream status(fmt::format("/proc/{}/status", pid_));
    std::string word;
    while (status >> word && word != field) continue;
    std::size_t kibibytes = 0;
    EXPECT_TRUE(status >> kibibytes) << field;
    return kibibytes;
  }

  TempDir pid_directory_;
  pid_t pid_ = 0;
};

quorum::Request FetchRequest() {
  quorum::Request request = StateRequest();
  request.mutable_poll()->mutable_after();
  return request;
}

/// Asks for more entries than its socket holds, and leaves the answers with the JournalNode.
class StalledFollower {
 public:
  explicit StalledFollower(const Address& address)
      : client_({.server = address,
                 .protocol = std::string(journal::kJournalProtocol),
                 .user = "follower"}) {
    EXPECT_OK(client_.Call(journal::kJournalMethod, StateRequest(), response_));
    for (int i = 0; i < 8; ++i) Ask();
    calls_.front().Await();
  }

  void Ask() {
    const auto id = static_cast<std::uint32_t>(calls_.size() + 1);
    calls_.emplace_back(client_, wire::CallLabel{.call_id = id}, journal::kJournalMethod,
                        FetchRequest(), response_);
  }

 private:
  wire::IpcClient client_;
  quorum::Response response_;
  std::deque<wire::PendingCall> calls_;
};

class JournalNodeMemory : public QuorumTest {
 protected:
  JournalNodeMemory() : QuorumTest(1) {}

  TestJournalNode& node_ = nodes_.front();
};

TEST_F(JournalNodeMemory, StaysInsideTheSmallestBudgetWithALargerJournalAndStalledFollowers) {
  const JournalNodeProcess process(node_);
  TestWriter writer(config_);
  for (int round = 0; round < 100; ++round) {
    for (int i = 0; i < 2000; ++i) writer.Append(std::string(500, 'e'));
    writer.Commit("last");
  }

  std::deque<StalledFollower> followers;
  for (int i = 0; i < 100; ++i) followers.emplace_back(node_.address());
  // An answer that fits a socket gives its share back, so the last share may still be free.
  EXPECT_TRUE(Eventually([&] {
    followers.back().Ask();
    return FailsWith(node_.Call(FetchRequest(), "ns"), Code::kIo, "8 MiB for answers");
  }));
  writer.Commit("while they stall");
  followers.clear();
  EXPECT_TRUE(Eventually([&] { return node_.Call(FetchRequest(), "ns").ok(); }));

  RecordProperty("peak_mib", static_cast<int>(process.peak_mib()));
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer's own memory would be counted";
#endif
  EXPECT_LT(process.peak_mib(), 64);
}

TEST_F(JournalNodeMemory, RefusesEntriesPastItsShareWhileTheDiskHangs) {
  node_.Stop();
  node_.Configure(kMemoryBudgetKey, "64m");
  node_.Start();
  ASSERT_OK(node_.Call(FormatRequest(), "ns"));
  ASSERT_OK(node_.Call(PromiseRequest(2), "ns"));
  const auto append = [&] {
    return node_.Call(AppendRequest(2, MakeBatch({}, 2, {std::string(9 * kMiB, 'e')})), "ns");
  };

  node_.disk().SetSyncsStall(true);
  std::array calls = {std::async(std::launch::async, append),
                      std::async(std::launch::async, append)};
  const auto is_answered = [](const auto& call) {
    return call.wait_for(Duration()) == std::future_status::ready;
  };
  EXPECT_TRUE(Eventually([&] { return std::ranges::any_of(calls, is_answered); }));
  if (!is_answered(calls[0])) std::swap(calls[0], calls[1]);
  node_.disk().SetSyncsStall(false);
  EXPECT_FAILS(calls[0].get(), Code::kIo, "8 MiB for entries that wait for its disk");
  EXPECT_OK(calls[1].get());
  EXPECT_OK(append());
}

TEST(JournalNodeBudget, SetsHowManyJournalsItKeeps) {
  Config config;
  ASSERT_OK(config.Set(kMemoryBudgetKey, "64m"));
  EXPECT_EQ(Must(journalnode::Memory::From(config)).journals, 4);
  ASSERT_OK(config.Set(kMemoryBudgetKey, "1t"));
  EXPECT_EQ(Must(journalnode::Memory::From(config)).journals, journalnode::kMaxJournals);
}

}  // namespace
}  // namespace weft::test
