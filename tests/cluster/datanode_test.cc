#include <filesystem>
#include <fstream>
#include <thread>

#include "cluster/mini_cluster.h"
#include "cluster/peak_memory.h"
#include "support/eventually.h"
#include "support/pattern.h"
#include "support/results.h"
#include "wire/socket.h"

namespace weft::test {
namespace {

namespace stdfs = std::filesystem;

std::size_t BlockFilesUnder(const std::string& disk) {
  return std::ranges::count_if(
      stdfs::recursive_directory_iterator(disk + "/blocks"),
      [](const auto& entry) { return entry.path().extension() == ".meta"; });
}

class DataNodeWithThreeDisks : public testing::Test {
 protected:
  // The NameNode draws a disk at random; with so many, it misses one less than once in 10^14 runs.
  static constexpr int kFiles = 90;

  DataNodeWithThreeDisks() {
    for (int file = 0; file < kFiles; ++file) cluster.WriteFile(PathOf(file), ContentsOf(file));
  }

  static std::string PathOf(int file) { return fmt::format("/files/{}", file); }
  static std::string ContentsOf(int file) { return Pattern(file < 3 ? 1000 : 300'000, file + 1); }
  std::string DiskAt(int disk) const {
    return fmt::format("{}/disk{}", cluster.HomeOf("dn0"), disk);
  }

  int FilesIntact() const {
    int intact = 0;
    for (int file = 0; file < kFiles; ++file) {
      const Result<std::string> read = cluster.ReadFile(PathOf(file));
      if (read && *read == ContentsOf(file)) ++intact;
    }
    return intact;
  }

  const MiniCluster cluster{
      {.datanodes = 1,
       .disks = 3,
       .settings = {{"dfs.replication", "1"}, {"dfs.client.retry.window.base", "1"}}}};
};

TEST_F(DataNodeWithThreeDisks, UsesAllKeepsAllAndFreesAll) {
  for (int disk = 0; disk < 3; ++disk) EXPECT_GT(BlockFilesUnder(DiskAt(disk)), 0) << disk;
  cluster.Kill({"dn0"});
  cluster.Start({"dn0"});
  EXPECT_TRUE(Eventually([&] { return FilesIntact() == kFiles; }));

  ASSERT_OK(cluster.fs().Delete("/files", /*recursive=*/true));
  for (int disk = 0; disk < 3; ++disk) {
    EXPECT_TRUE(Eventually([&] {
      return stdfs::is_empty(DiskAt(disk) + "/packs") && BlockFilesUnder(DiskAt(disk)) == 0;
    })) << disk;
  }
}

TEST_F(DataNodeWithThreeDisks, LosesNothingToAStartWithOneUnmounted) {
  const std::string away = cluster.HomeOf("dn0") + "/away";
  cluster.Kill({"dn0"});
  stdfs::rename(DiskAt(0), away);
  stdfs::create_directory(DiskAt(0));
  cluster.Start({"dn0"});
  EXPECT_TRUE(Eventually([&] { return FilesIntact() > 0; }));
  EXPECT_LT(FilesIntact(), kFiles);

  cluster.Kill({"dn0"});
  stdfs::remove_all(DiskAt(0));
  stdfs::rename(away, DiskAt(0));
  cluster.Start({"dn0"});
  EXPECT_TRUE(Eventually([&] { return FilesIntact() == kFiles; }));
}

TEST(DataNodeMemory, StaysUnderItsLimitWithDozensOfStreamsAndOfStalledRequests) {
  constexpr int kStreams = 48;
  const MiniCluster cluster({.datanodes = 1, .settings = {{"dfs.replication", "1"}}});
  const Address address = Must(Address::Parse(cluster.AddressOf("dn0"), 0));
  std::vector<wire::Socket> stalled;
  std::vector<std::unique_ptr<OutputStream>> writers;
  const std::string contents = Pattern(4 * kMiB);
  for (int stream = 0; stream < kStreams; ++stream) {
    stalled.push_back(Must(wire::Socket::Connect(address, std::chrono::minutes(1))));
    const std::array<std::uint8_t, 7> read_request_of_4_mib = {0, 28, 81, 0x80, 0x80, 0x80, 2};
    ASSERT_OK(stalled.back().Send({read_request_of_4_mib}));
    writers.push_back(Must(cluster.fs().Create(fmt::format("/{}", stream), {})));
    ASSERT_OK(writers.back()->Write(contents));
  }
  std::vector<std::jthread> readers;
  readers.reserve(kStreams);
  for (int stream = 0; stream < kStreams; ++stream) {
    readers.emplace_back([&, stream] {
      ASSERT_OK(writers[stream]->Close());
      ASSERT_OK_AND_ASSIGN(const std::string read, cluster.ReadFile(fmt::format("/{}", stream)));
      EXPECT_TRUE(read == contents);
    });
  }
  readers.clear();
  const std::size_t peak = PeakMemoryBytes(cluster, "dn0");
  RecordProperty("peak_mib", static_cast<int>(peak / kMiB));
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer's own memory would be counted";
#endif
  EXPECT_LT(peak, 128 * kMiB);
}

}  // namespace
}  // namespace weft::test
