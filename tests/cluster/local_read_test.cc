#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <random>

#include "cluster/local_fixture.h"
#include "cluster/rot.h"
#include "support/eventually.h"
#include "weft/hedged_reads.h"

namespace weft::test {
namespace {

class LocalRead : public LocalFixture {
 protected:
  static std::string RangeOf(InputStream& in, std::uint64_t offset, std::size_t length) {
    std::string bytes(length, '?');
    bytes.resize(Must(in.ReadAt(offset, AsMutableBytes(bytes))));
    return bytes;
  }

  static std::string AllOf(InputStream& in, std::size_t step) {
    Must(in.Seek(0));
    std::string bytes(in.length(), '?');
    for (MutableBytes rest = AsMutableBytes(bytes); !rest.empty();) {
      rest = rest.subspan(Must(in.Read(rest.first(std::min(step, rest.size())))));
    }
    return bytes;
  }

  /// The bytes that came short-circuit, in a reading of the file that must give `contents`.
  static std::uint64_t ShortCircuited(const FileSystem& client, std::string_view path,
                                      std::string_view contents) {
    const auto in = Must(client.Open(path));
    EXPECT_TRUE(AllOf(*in, kStripe) == contents) << path;
    return in->statistics().short_circuit_bytes;
  }

  /// Those that this process has open to a DataNode's domain socket.
  int ConnectionsToSockets() const {
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      sockaddr_un peer{};
      socklen_t size = sizeof peer - 1;
      getpeername(std::stoi(entry.path().filename()), reinterpret_cast<sockaddr*>(&peer), &size);
      count += std::string_view(static_cast<char*>(peer.sun_path)).starts_with(path()) ? 1 : 0;
    }
    return count;
  }

  void AppendTo(std::string_view path, std::string_view more) const {
    const auto out = Must(fs().Append(path));
    Must(out->Write(more));
    Must(out->Close());
  }

  void CutTo(std::string_view path, std::uint64_t length) const {
    Must(fs().Truncate(path, length));
    ASSERT_TRUE(Eventually([&] { return Must(fs().IsFileClosed(path)); }));
  }

  const std::string data = Pattern(kMiB + 1001);
};

TEST_F(LocalRead, EveryShapeOfReadComesFromTheFiles) {
  const std::string large = Pattern(kGroup + kStripe + (300 * kKiB) + 7);
  for (const char* path : {"/plain", "/ec/striped"}) {
    cluster.WriteFile(path, large);
    const auto in = Must(fs().Open(path));
    for (const std::size_t step : {std::size_t{997}, std::size_t{300'007}, kStripe}) {
      EXPECT_TRUE(AllOf(*in, step) == large) << path << " in steps of " << step;
    }
    std::mt19937 random(1);
    for (int i = 0; i < 200; ++i) {
      const std::size_t offset = random() % large.size();
      const std::size_t length = random() % (i % 2 == 0 ? 2000 : 200'000);
      ASSERT_TRUE(RangeOf(*in, offset, length) == large.substr(offset, length)) << offset;
    }
    EXPECT_GT(in->statistics().bytes, 3 * large.size());
    EXPECT_EQ(in->statistics().short_circuit_bytes, in->statistics().bytes);
  }

  for (const auto& [type, chunk] :
       {std::pair("CRC32", "4096"), {"NULL", "512"}, {"CRC32C", "524288"}}) {
    const FileSystem writer =
        cluster.Connect({{"dfs.checksum.type", type}, {"dfs.bytes-per-checksum", chunk}});
    const auto out = Must(writer.Create("/other", {.overwrite = true}));
    ASSERT_OK(out->Write(data));
    ASSERT_OK(out->Close());
    EXPECT_EQ(ShortCircuited(fs(), "/other", data), data.size()) << type;
  }

  const FileSystem late = cluster.Connect();
  cluster.Kill(Holders("/ec/striped", {0, 1}));
  EXPECT_GE(ShortCircuited(late, "/ec/striped", large), large.size());
}

TEST_F(LocalRead, WhatCannotBeBorrowedComesAnotherWay) {
  cluster.WriteFile("/packed", "small");
  EXPECT_EQ(ShortCircuited(fs(), "/packed", "small"), 0);

  const auto out = Must(fs().Create("/open"));
  ASSERT_OK(out->Write(data));
  ASSERT_OK(out->Flush());
  EXPECT_EQ(ShortCircuited(cluster.Connect(), "/open", data), 0);
  ASSERT_OK(out->Close());
  EXPECT_EQ(ShortCircuited(cluster.Connect(), "/open", data), data.size());

  EXPECT_EQ(ShortCircuited(cluster.Connect({{"dfs.domain.socket.path", path() + "/none"}}), "/open",
                           data),
            0);

  const FileSystem by_socket = cluster.Connect({{"dfs.client.read.shortcircuit", "false"},
                                                {"dfs.client.domain.socket.data.traffic", "true"},
                                                {"dfs.client.socketcache.expiryMsec", "1h"}});
  const auto in = Must(by_socket.Open("/open"));
  EXPECT_TRUE(AllOf(*in, kMiB) == data);
  EXPECT_EQ(in->statistics().short_circuit_bytes, 0);
  EXPECT_EQ(ConnectionsToSockets(), 1);
}

TEST_F(LocalRead, DamageIsFoundReportedAndReadAround) {
  cluster.WriteFile("/f", data, {.replication = 1});
  ASSERT_GT(RotUnder(cluster.HomeOf(Holders("/f", {0})[0]), data.substr(5000, 32)), 0);
  const auto in = Must(fs().Open("/f"));
  EXPECT_FAILS(in->ReadMapped(kMiB), Code::kUnsupported, "/f");
  EXPECT_FAILS(cluster.ReadFile("/f"), Code::kBlockMissing, "");
  EXPECT_TRUE(Eventually([&] { return Must(fs().Locate("/f"))[0].corrupt; }));

  const std::string other = Pattern(kMiB, 2);
  cluster.WriteFile("/g", other);
  for (const std::string& node : Holders("/g", {0, 1})) {
    ASSERT_GT(RotUnder(cluster.HomeOf(node), other.substr(5000, 32)), 0);
  }
  EXPECT_TRUE(Holds("/g", other));
}

TEST_F(LocalRead, ReadsStayRightAcrossAppendTruncationAndRestart) {
  cluster.WriteFile("/f", data, {.replication = 1});
  const MiniCluster::Names holder = Holders("/f", {0});
  const auto in = Must(fs().Open("/f"));
  EXPECT_TRUE(AllOf(*in, kMiB) == data);
  AppendTo("/f", "more");
  EXPECT_TRUE(AllOf(*in, kMiB) == data);
  EXPECT_EQ(ShortCircuited(fs(), "/f", data + "more"), data.size() + 4);

  cluster.Kill(holder);
  cluster.Start(holder);
  in->ClearStatistics();
  ASSERT_OK(in->Seek(0));
  const MappedBytes mapped = Must(in->ReadMapped(SIZE_MAX));
  EXPECT_EQ(in->statistics().mapped_bytes, data.size());

  // The DataNode that cuts the replica has never heard of the mapping.
  cluster.Kill(holder);
  cluster.Start(holder);
  const std::string other = Pattern(kMiB, 2);
  CutTo("/f", 400'000);
  AppendTo("/f", other);
  EXPECT_EQ(ShortCircuited(fs(), "/f", data.substr(0, 400'000) + other), 400'000 + kMiB);
  EXPECT_TRUE(AsText(mapped.bytes) == data);
}

TEST_F(LocalRead, TheCacheIsBoundedAndLetsGoOfDeletedReplicas) {
  const std::string small = Pattern(256 * kKiB);
  const FileSystem frugal =
      cluster.Connect({{"dfs.client.read.shortcircuit.streams.cache.size", "3"}});
  for (int i = 0; i < 8; ++i) {
    const std::string file = fmt::format("/many/{}", i);
    cluster.WriteFile(file, small, {.replication = 1});
    EXPECT_EQ(ShortCircuited(frugal, file, small), small.size());
  }
  EXPECT_EQ(OpenFiles(".meta"), 3);
  ASSERT_OK(fs().Delete("/many", /*recursive=*/true));
  EXPECT_TRUE(Eventually([] { return OpenFiles("/blk_") == 0; }));

  // More than a segment has slots.
  cluster.WriteFile("/f", small, {.replication = 1});
  const FileSystem forgetful =
      cluster.Connect({{"dfs.client.read.shortcircuit.streams.cache.size", "0"}});
  for (int i = 0; i < 300; ++i) ASSERT_EQ(ShortCircuited(forgetful, "/f", small), small.size());
  EXPECT_EQ(OpenFiles("/blk_"), 0);
}

TEST_F(LocalRead, AFrozenDataNodeCostsAHedgedReadOnlyTheThreshold) {
  cluster.WriteFile("/f", data);
  for (const char* short_circuit : {"false", "true"}) {
    const FileSystem hedging = cluster.Connect({{"dfs.client.hedged.read.threadpool.size", "8"},
                                                {"dfs.client.hedged.read.threshold.millis", "10"},
                                                {"dfs.client.read.shortcircuit", short_circuit},
                                                {"weft.client.read.slow-threshold", "1h"}});
    const auto in = Must(hedging.Open("/f"));
    const std::string first = cluster.DataNodeAt(Must(fs().Locate("/f"))[0].replicas[0].address);
    cluster.Signal(first, SIGSTOP);
    EXPECT_TRUE(RangeOf(*in, 1000, 500'000) == data.substr(1000, 500'000));
    cluster.Signal(first, SIGCONT);
    EXPECT_EQ(HedgedReadsOf(hedging).wins, 1);
  }
}

}  // namespace
}  // namespace weft::test
