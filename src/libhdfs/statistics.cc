#include "libhdfs/handles.h"
#include "weft/hedged_reads.h"

namespace weft::libhdfs {
namespace {

Result<InputStream*> StreamWithStatistics(hdfsFile file) {
  RETURN_IF_ERROR(RequireArguments(file));
  if (!file->reader) return Fail(Code::kInvalidArgument, "the file is not open for reading");
  if (InputStream* stream = file->reader->stream()) return stream;
  return Fail(Code::kUnsupported, "a local file has no statistics");
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::Answer;
using weft::libhdfs::Guarded;
using weft::libhdfs::RequireArguments;
using weft::libhdfs::StreamWithStatistics;

int hdfsFileGetReadStatistics(hdfsFile file, hdfsReadStatistics** statistics) {
  return Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(statistics));
    ASSIGN_OR_RETURN(const weft::InputStream* stream, StreamWithStatistics(file));
    const weft::ReadStatistics read = stream->statistics();
    *statistics = new hdfsReadStatistics{read.bytes, read.local_bytes, read.short_circuit_bytes,
                                         read.mapped_bytes};
    return 0;
  });
}

int64_t hdfsReadStatisticsGetRemoteBytesRead(const hdfsReadStatistics* statistics) {
  return Guarded<int64_t>([&]() -> Answer<int64_t> {
    RETURN_IF_ERROR(RequireArguments(statistics));
    return static_cast<int64_t>(statistics->totalBytesRead - statistics->totalLocalBytesRead);
  });
}

void hdfsFileFreeReadStatistics(hdfsReadStatistics* statistics) { delete statistics; }

int hdfsFileClearReadStatistics(hdfsFile file) {
  return weft::libhdfs::ErrnoIfFailed(Guarded<int>([&]() -> Answer<int> {
    ASSIGN_OR_RETURN(weft::InputStream* const stream, StreamWithStatistics(file));
    stream->ClearStatistics();
    return 0;
  }));
}

int hdfsGetHedgedReadMetrics(hdfsFS fs, hdfsHedgedReadMetrics** metrics) {
  return Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(fs, metrics));
    const weft::FileSystem* cluster = fs->tree->cluster();
    if (!cluster) return weft::Fail(weft::Code::kUnsupported, "local reads are not hedged");
    const weft::HedgedReads counts = weft::HedgedReadsOf(*cluster);
    *metrics = new hdfsHedgedReadMetrics{counts.hedges, counts.wins, counts.on_caller};
    return 0;
  });
}

void hdfsFreeHedgedReadMetrics(hdfsHedgedReadMetrics* metrics) { delete metrics; }
