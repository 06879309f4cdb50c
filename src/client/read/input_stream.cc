#include "client/read/input_stream.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "client/backoff.h"
#include "client/block_reader.h"
#include "client/read/file_blocks.h"
#include "client/read/hedged_reader.h"
#include "client/read/read_meter.h"
#include "client/read/small_reads.h"
#include "common/log.h"
#include "hadoop/client_namenode.pb.h"
#include "wire/convert.h"

namespace weft::client {
namespace {

constexpr std::size_t kMaxIdleCursors = 8;
/// This far from a block's end, a sequential reader asks for the next.
constexpr std::uint64_t kNextBlockLeadBytes = 32 * kMiB;

void ReportBadBlock(Session& session, const hadoop::ExtendedBlock& block,
                    const hadoop::DatanodeInfo& holder) {
  hadoop::ReportBadBlocksRequest request;
  hadoop::LocatedBlock& bad = *request.add_blocks();
  *bad.mutable_b() = block;
  *bad.add_locs() = holder;
  bad.set_offset(0);
  bad.set_corrupt(false);
  *bad.mutable_block_token() = wire::EmptyToken();
  hadoop::Empty response;
  // The read goes on whatever the NameNode says, and does not wait for one that is away.
  const Result<void> reported = session.namenode.Perform(
      {"reportBadBlocks", request, response, CallKind::kRepeatable}, /*window=*/Duration::zero());
  if (!reported) LogWarning("cannot report {}: {}", BlockName(block), reported.error().message());
}

class FileInputStream final : public InputStream {
 public:
  FileInputStream(std::shared_ptr<Session> session, std::string path)
      : session_(std::move(session)), blocks_(*session_, std::move(path)) {}

  Result<void> Load() { return blocks_.Load(); }

  Result<std::size_t> Read(MutableBytes into) override {
    const std::scoped_lock lock(sequential_mutex_);
    const auto fetch = [this](std::uint64_t offset, MutableBytes bytes) {
      return ReadWith(sequential_, offset, bytes);
    };
    into = into.first(std::min(into.size(), length() - position_));
    // A local replica is read as fast in small pieces.
    const bool gathers = blocks_.policy() || meter_.total().short_circuit_bytes == 0;
    ASSIGN_OR_RETURN(
        const std::size_t count,
        small_reads_.Read(position_, into, gathers ? preferred_read_bytes() : 0, fetch));
    const bool follows_last = position_ == last_read_end_;
    last_read_end_ = position_ += count;
    if (follows_last && count > 0) PrepareNextBlock();
    return count;
  }

  Result<void> Seek(std::uint64_t offset) override {
    RETURN_IF_ERROR(CheckWithinFile(offset, 0));
    const std::scoped_lock lock(sequential_mutex_);
    position_ = offset;
    return {};
  }

  std::uint64_t Tell() const override { return position_; }

  Result<std::size_t> ReadAt(std::uint64_t offset, MutableBytes into) override {
    Cursor cursor = TakeIdleCursor();
    Result<std::size_t> count = ReadWith(cursor, offset, into);
    const std::scoped_lock lock(idle_mutex_);
    if (idle_.size() < kMaxIdleCursors) idle_.push_back(std::move(cursor));
    return count;
  }

  Result<void> ReadVectored(std::span<const ReadRange> ranges) override {
    for (const ReadRange& range : ranges) {
      RETURN_IF_ERROR(CheckWithinFile(range.offset, range.into.size()));
    }
    return session_->waiters.ForEachUntilFailure(ranges.size(), [&](std::size_t i) -> Result<void> {
      RETURN_IF_ERROR(ReadAt(ranges[i].offset, ranges[i].into));
      return {};
    });
  }

  Result<MappedBytes> ReadMapped(std::size_t max_bytes) override {
    const std::scoped_lock lock(sequential_mutex_);
    if (position_ >= length() || max_bytes == 0) return MappedBytes{};
    ASSIGN_OR_RETURN(const FileBlocks::Block block, blocks_.At(position_));
    if (sequential_.block != block) RETURN_IF_ERROR(Aim(sequential_, block));
    const std::uint64_t within = position_ - block->offset();
    std::optional<MappedBytes> mapped =
        sequential_.reader->Map(within, std::min(max_bytes, block->b().num_bytes() - within));
    if (!mapped) {
      return Fail(Code::kUnsupported,
                  "{} has no replica on this host that can be mapped at byte {}", blocks_.path(),
                  Tell());
    }
    position_ += mapped->bytes.size();
    return *std::move(mapped);
  }

  void Unbuffer() override {
    const std::scoped_lock lock(sequential_mutex_, idle_mutex_);
    sequential_ = {.stream_ahead = true};
    upcoming_ = {.stream_ahead = true};
    small_reads_ = {};
    idle_.clear();
  }

  ReadStatistics statistics() const override { return meter_.total(); }
  void ClearStatistics() override { meter_.Clear(); }

  Result<void> Refresh() override {
    const std::scoped_lock lock(sequential_mutex_);
    const Result<void> extended = blocks_.Extend();
    return extended ? extended : extended.error().While("following " + blocks_.path());
  }

  bool growing() const override { return blocks_.growing(); }

  std::uint64_t length() const override { return blocks_.length(); }

  std::size_t preferred_read_bytes() const override {
    return blocks_.policy() ? blocks_.policy()->stripe_bytes() : kMiB;
  }

 private:
  /// A reader of the block that was last read, with its open streams and what it has learnt.
  struct Cursor {
    bool stream_ahead = false;
    FileBlocks::Block block{};
    std::unique_ptr<BlockReader> reader{};
  };

  Result<void> CheckWithinFile(std::uint64_t offset, std::uint64_t count) const {
    if (offset <= length() && count <= length() - offset) return {};
    return Fail(Code::kInvalidArgument, "{} ends at byte {}, before {} bytes at {}", blocks_.path(),
                length(), count, offset);
  }

  /// So that its DataNodes have found it and begun to send when it is reached. A failure is left
  /// for the read that needs the block.
  void PrepareNextBlock() {
    const std::uint64_t next = sequential_.block->offset() + sequential_.block->b().num_bytes();
    if (next >= length() || next - position_ > kNextBlockLeadBytes) return;
    if (std::exchange(prepared_offset_, next) == next) return;
    const Result<FileBlocks::Block> block = blocks_.At(next);
    if (block && Aim(upcoming_, *block)) upcoming_.reader->StartStreaming();
  }

  Cursor TakeIdleCursor() {
    const std::scoped_lock lock(idle_mutex_);
    if (idle_.empty()) return {};
    Cursor cursor = std::move(idle_.back());
    idle_.pop_back();
    return cursor;
  }

  Result<std::size_t> ReadWith(Cursor& cursor, std::uint64_t offset, MutableBytes into) {
    const std::uint64_t end = length();
    const std::size_t count = std::min(into.size(), end - std::min(offset, end));
    for (std::size_t done = 0; done < count;) {
      const auto part = ReadInBlock(cursor, offset + done, into.subspan(done, count - done));
      if (!part) return part.error().While("reading " + blocks_.path());
      done += *part;
    }
    return count;
  }

  Result<std::size_t> ReadInBlock(Cursor& cursor, std::uint64_t offset, MutableBytes into) {
    ASSIGN_OR_RETURN(FileBlocks::Block block, blocks_.At(offset));
    const std::uint64_t within = offset - block->offset();
    into = into.first(std::min(into.size(), block->b().num_bytes() - within));
    Backoff backoff(session_->transfer->clock, session_->settings.read_retry_window);
    for (bool refreshed = false;; refreshed = true) {
      if (cursor.block != block) RETURN_IF_ERROR(Aim(cursor, block));
      const Result<void> read = cursor.reader->Read(within, into);
      if (read) return into.size();
      if (refreshed && !backoff.Pause()) return read.error();
      const Result<FileBlocks::Block> fresh = blocks_.Refresh(*block);
      if (!fresh) return fresh.error().While(read.error().message() + "; locating it again");
      block = *fresh;
    }
  }

  Result<void> Aim(Cursor& cursor, const FileBlocks::Block& block) {
    if (&cursor == &sequential_ && upcoming_.block == block) {
      cursor = std::exchange(upcoming_, {.stream_ahead = true});
      return {};
    }
    const ReadOptions options{.stream_ahead = cursor.stream_ahead,
                              .on_corruption = std::bind_front(ReportBadBlock, std::ref(*session_)),
                              .use_domain_socket = true,
                              .meter = &meter_};
    if (blocks_.policy()) {
      ASSIGN_OR_RETURN(cursor.reader,
                       MakeGroupReader(session_->transfer, *block, *blocks_.policy(), options));
    } else if (session_->transfer->hedging && !cursor.stream_ahead && block->locs_size() > 1) {
      cursor.reader = MakeHedgedReader(session_->transfer, *block, options);
    } else {
      cursor.reader = MakeReplicaReader(session_->transfer, *block, options);
    }
    cursor.block = block;
    return {};
  }

  const std::shared_ptr<Session> session_;
  FileBlocks blocks_;
  ReadMeter meter_;

  std::mutex sequential_mutex_;  // Guards those down to position_, and changes to that.
  Cursor sequential_{.stream_ahead = true};
  Cursor upcoming_{.stream_ahead = true};
  SmallReads small_reads_;
  std::uint64_t prepared_offset_ = 0;
  std::optional<std::uint64_t> last_read_end_;
  std::atomic<std::uint64_t> position_ = 0;

  std::mutex idle_mutex_;  // Guards idle_.
  std::vector<Cursor> idle_;
};

}  // namespace

Result<std::unique_ptr<InputStream>> OpenForReading(std::shared_ptr<Session> session,
                                                    std::string path) {
  auto stream = std::make_unique<FileInputStream>(std::move(session), std::move(path));
  RETURN_IF_ERROR(stream->Load());
  return stream;
}

}  // namespace weft::client
