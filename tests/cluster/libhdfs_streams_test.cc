#include <csignal>
#include <thread>

#include "cluster/libhdfs_fixture.h"
#include "support/eventually.h"

namespace weft::test {
namespace {

using LibhdfsStreams = LibhdfsFixture;

TEST_F(LibhdfsStreams, FilesAreWrittenFlushedAndReadInEveryWay) {
  const std::string data = Pattern(kGroup + 1000);
  for (const char* file : {"/plain", "/ec/striped"}) {
    PutC(c, file, data.substr(0, kGroup));
    PutC(c, file, data.substr(kGroup), O_APPEND);
    EXPECT_TRUE(Holds(file, data));
    auto* const in = OpenC(c, file, O_RDONLY);
    std::string part(100, '?');
    EXPECT_EQ(hdfsSeek(c, in, kGroup - 50), 0);
    EXPECT_EQ(hdfsPread(c, in, kGroup + 990, part.data(), 100), 10);
    EXPECT_EQ(hdfsPread(c, in, 2 * kGroup, part.data(), 100), 0);
    EXPECT_EQ(FailureOf(hdfsPreadFully(c, in, kGroup + 990, part.data(), 100)), EINTERNAL);
    EXPECT_EQ(hdfsUnbufferFile(in), 0);
    EXPECT_EQ(hdfsRead(c, in, part.data(), 100), 100);
    EXPECT_EQ(part, data.substr(kGroup - 50, 100));
    EXPECT_EQ(hdfsTell(c, in), kGroup + 50);
    EXPECT_EQ(hdfsAvailable(c, in), 950);
    EXPECT_EQ(FailureOf(hdfsSeek(c, in, kGroup + 1001)), EINTERNAL);
    EXPECT_EQ(FailureOf(hdfsSeek(c, in, -1)), EINTERNAL);

    std::vector<std::jthread> readers;
    for (const tOffset offset : {0, 1'000'001, 2'000'002, 3'000'003}) {
      readers.emplace_back([&, offset] {
        std::string bytes(kBlock, '?');
        EXPECT_EQ(hdfsPreadFully(c, in, offset, bytes.data(), kBlock), 0);
        EXPECT_TRUE(bytes == data.substr(offset, kBlock));
      });
    }
    readers.clear();
    EXPECT_EQ(hdfsCloseFile(c, in), 0);
  }

  for (const auto& [file, visible] : {std::pair("/log", "abab"), {"/ec/log", ""}}) {
    auto* const out = OpenC(c, file, O_WRONLY);
    for (const auto flush : {hdfsHFlush, hdfsHSync}) {
      EXPECT_EQ(hdfsWrite(c, out, "ab", 2), 2);
      EXPECT_EQ(hdfsFlush(c, out), 0);
      EXPECT_EQ(flush(c, out), 0);
    }
    EXPECT_EQ(hdfsTell(c, out), 4);
    EXPECT_EQ(GetC(c, file), visible);
    EXPECT_EQ(hdfsCloseFile(c, out), 0);
    EXPECT_EQ(GetC(c, file), "abab");
  }

  auto* const brief = ConnectC();
  auto* const left_open = OpenC(brief, "/left", O_WRONLY);
  EXPECT_EQ(hdfsWrite(brief, left_open, "kept", 4), 4);
  EXPECT_EQ(hdfsDisconnect(brief), 0);
  EXPECT_TRUE(Holds("/left", "kept"));
  EXPECT_EQ(hdfsCloseFile(nullptr, left_open), 0);
}

TEST_F(LibhdfsStreams, MisuseGetsHadoopsErrnoAndACause) {
  PutC(c, "/f", "bytes");
  EXPECT_EQ(FailureOf(OpenC(c, "/missing", O_RDONLY)), ENOENT);
  EXPECT_THAT(hdfsGetLastExceptionRootCause(),
              testing::MatchesRegex("FileNotFoundException: .*/missing.*"));
  EXPECT_THAT(hdfsGetLastExceptionStackTrace(), testing::HasSubstr("\tat hdfsOpenFile\n"));
  std::jthread([] { EXPECT_EQ(hdfsGetLastExceptionRootCause(), nullptr); }).join();
  EXPECT_EQ(FailureOf(OpenC(c, "/f", O_RDWR)), ENOTSUP);
  EXPECT_EQ(FailureOf(OpenC(c, "/f", O_WRONLY | O_CREAT | O_EXCL)), EEXIST);
  EXPECT_EQ(FailureOf(OpenC(c, "/f/below", O_WRONLY)), ENOTDIR);
  EXPECT_EQ(FailureOf(OpenC(c, "/missing", O_WRONLY | O_APPEND)), ENOENT);
  EXPECT_EQ(FailureOf(OpenC(nullptr, "/f", O_RDONLY)), EINVAL);
  EXPECT_EQ(FailureOf(hdfsOpenFile(c, nullptr, O_RDONLY, 0, 0, 0)), EINVAL);

  auto* const in = OpenC(c, "/f", O_RDONLY);
  auto* const out = OpenC(c, "/g", O_WRONLY);
  EXPECT_EQ(hdfsFileIsOpenForRead(in) + hdfsFileIsOpenForWrite(out), 2);
  EXPECT_EQ(hdfsFileIsOpenForRead(out) + hdfsFileIsOpenForWrite(in), 0);
  char byte = 0;
  EXPECT_EQ(FailureOf(hdfsRead(c, out, &byte, 1)), EINVAL);
  EXPECT_EQ(FailureOf(hdfsRead(c, nullptr, &byte, 1)), EBADF);
  EXPECT_EQ(FailureOf(hdfsRead(c, in, &byte, -1)), EINVAL);
  EXPECT_EQ(FailureOf(hdfsWrite(c, in, &byte, 1)), EINVAL);
  EXPECT_EQ(FailureOf(hdfsSeek(c, out, 0)), EBADF);
  EXPECT_EQ(FailureOf(hdfsHFlush(c, in)), EBADF);
  EXPECT_EQ(FailureOf(hdfsCloseFile(c, nullptr)), EBADF);
  EXPECT_EQ(hdfsUnbufferFile(out), ENOTSUP);
  EXPECT_EQ(hdfsFileClearReadStatistics(out), EINVAL);
  EXPECT_EQ(hdfsCloseFile(c, in), 0);

  ASSERT_TRUE(Eventually([&] { return Must(fs().RecoverLease("/g")); }));
  hdfsWrite(c, out, &byte, 1);
  EXPECT_EQ(FailureOf(hdfsCloseFile(c, out)), ESTALE);
}

TEST_F(LibhdfsStreams, BuildersOpenFilesNowOrInTheBackground) {
  constexpr std::int64_t kHugeBlock = 3 * kGiB;
  hdfsStreamBuilder* builder = hdfsStreamBuilderAlloc(c, "/f", O_WRONLY);
  EXPECT_EQ(hdfsStreamBuilderSetBufferSize(builder, 4096), 0);
  EXPECT_EQ(hdfsStreamBuilderSetReplication(builder, 2), 0);
  EXPECT_EQ(hdfsStreamBuilderSetDefaultBlockSize(builder, kHugeBlock), 0);
  EXPECT_EQ(hdfsCloseFile(c, hdfsStreamBuilderBuild(builder)), 0);
  EXPECT_EQ(Must(fs().Stat("/f")).replication, 2);
  EXPECT_EQ(Must(fs().Stat("/f")).block_bytes, kHugeBlock);
  builder = hdfsStreamBuilderAlloc(c, "/f", O_RDONLY);
  EXPECT_EQ(FailureOf(hdfsStreamBuilderSetReplication(builder, 2)), EINVAL);
  hdfsStreamBuilderFree(builder);

  const auto begin = [&](const char* file, const char* mandatory) {
    auto* const opener = hdfsOpenFileBuilderOpt(hdfsOpenFileBuilderAlloc(c, file), "any", "hint");
    return hdfsOpenFileBuilderBuild(hdfsOpenFileBuilderMust(opener, mandatory, "1"));
  };
  EXPECT_EQ(FailureOf(begin("/f", "unknown")), EINVAL);
  const char* const known = "fs.option.openfile.buffer.size";
  cluster.Signal("nn0", SIGSTOP);
  const std::array futures = {begin("/f", known), begin("/missing", known), begin("/f", known)};
  EXPECT_EQ(FailureOf(hdfsOpenFileFutureGetWithTimeout(futures[0], 1, jMilliseconds)), EINTERNAL);
  EXPECT_EQ(hdfsOpenFileFutureCancel(futures[2], 1), 0);
  cluster.Signal("nn0", SIGCONT);
  EXPECT_EQ(hdfsCloseFile(c, hdfsOpenFileFutureGetWithTimeout(futures[0], INT64_MAX, jDays)), 0);
  EXPECT_EQ(hdfsOpenFileFutureCancel(futures[0], 0), -1);
  EXPECT_EQ(FailureOf(hdfsOpenFileFutureGet(futures[1])), ENOENT);
  EXPECT_EQ(FailureOf(hdfsOpenFileFutureGet(futures[2])), EINTERNAL);
  std::ranges::for_each(futures, hdfsOpenFileFutureFree);
}

TEST_F(LibhdfsStreams, ZeroCopyReadsMapWhatTheyCanAndAreCounted) {
  const std::string data = Pattern(kBlock + 1000);
  PutC(c, "/f", data);
  auto* const in = OpenC(c, "/f", O_RDONLY);
  hadoopRzOptions* const options = hadoopRzOptionsAlloc();
  EXPECT_EQ(hadoopRzOptionsSetSkipChecksum(options, 1), 0);
  std::string seen;
  const auto read = [&](std::int32_t most) {
    hadoopRzBuffer* const buffer = hadoopReadZero(in, options, most);
    if (buffer == nullptr) return -errno;
    const std::int32_t length = hadoopRzBufferLength(buffer);
    EXPECT_EQ(hadoopRzBufferGet(buffer) == nullptr, length == 0);
    if (length > 0) seen.append(static_cast<const char*>(hadoopRzBufferGet(buffer)), length);
    hadoopRzBufferFree(in, buffer);
    return length;
  };
  EXPECT_EQ(read(1001), 1001);
  EXPECT_EQ(read(INT32_MAX), kBlock - 1001);
  EXPECT_EQ(read(INT32_MAX), -EPROTONOSUPPORT);
  EXPECT_EQ(FailureOf(hadoopRzOptionsSetByteBufferPool(options, "no/such/Pool")), EINVAL);
  EXPECT_EQ(hadoopRzOptionsSetByteBufferPool(options, ELASTIC_BYTE_BUFFER_POOL_CLASS), 0);
  EXPECT_EQ(read(INT32_MAX), 1000);
  EXPECT_EQ(read(INT32_MAX), 0);
  EXPECT_TRUE(seen == data);
  hadoopRzOptionsFree(options);

  const auto counts = [&] {
    hdfsReadStatistics* all = nullptr;
    EXPECT_EQ(hdfsFileGetReadStatistics(in, &all), 0);
    EXPECT_EQ(hdfsReadStatisticsGetRemoteBytesRead(all), 0);
    const std::vector figures = {all->totalBytesRead, all->totalLocalBytesRead,
                                 all->totalShortCircuitBytesRead, all->totalZeroCopyBytesRead};
    hdfsFileFreeReadStatistics(all);
    return figures;
  };
  EXPECT_THAT(counts(), testing::ElementsAre(data.size(), data.size(), kBlock, kBlock));
  EXPECT_EQ(hdfsFileClearReadStatistics(in), 0);
  EXPECT_THAT(counts(), testing::Each(0));
  EXPECT_EQ(hdfsCloseFile(c, in), 0);

  auto* const hedging = ConnectC({{"dfs.client.hedged.read.threadpool.size", "4"},
                                  {"dfs.client.hedged.read.threshold.millis", "10"}});
  auto* const hedged = OpenC(hedging, "/f", O_RDONLY);
  const std::string first = cluster.DataNodeAt(Must(fs().Locate("/f"))[0].replicas[0].address);
  cluster.Signal(first, SIGSTOP);
  EXPECT_EQ(hdfsPreadFully(hedging, hedged, 0, seen.data(), 10), 0);
  cluster.Signal(first, SIGCONT);
  hdfsHedgedReadMetrics* metrics = nullptr;
  ASSERT_EQ(hdfsGetHedgedReadMetrics(hedging, &metrics), 0);
  EXPECT_GE(metrics->hedgedReadOps, 1);
  hdfsFreeHedgedReadMetrics(metrics);
  EXPECT_EQ(hdfsCloseFile(hedging, hedged) + hdfsDisconnect(hedging), 0);
}

}  // namespace
}  // namespace weft::test
