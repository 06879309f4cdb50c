#include "client/read/small_reads.h"

#include <algorithm>

#include "common/copy.h"

namespace weft::client {
namespace {

constexpr std::size_t kMaxSmallReadBytes = 128 * kKiB;
/// A policy's cells may be far larger than is worth holding for each stream.
constexpr std::size_t kMaxKeptBytes = 16 * kMiB;

}  // namespace

std::size_t SmallReads::CopyKept(std::uint64_t offset, MutableBytes into) const {
  if (offset - kept_offset_ >= kept_.size()) return 0;
  const ByteView ready = kept_.subspan(offset - kept_offset_);
  const std::size_t count = std::min(ready.size(), into.size());
  CopyTo(ready.first(count), into);
  return count;
}

Result<std::size_t> SmallReads::Read(std::uint64_t offset, MutableBytes into, std::size_t window,
                                     const Fetcher& fetch) {
  if (offset != run_end_) run_begin_ = offset;
  window = std::min(window, kMaxKeptBytes);
  std::size_t done = CopyKept(offset, into);
  // So a reader that stops or seeks wastes no more than it has used.
  const bool is_long_run = window > 0 && offset - run_begin_ >= window;
  if (done < into.size() && is_long_run && into.size() <= kMaxSmallReadBytes) {
    kept_ = {};
    kept_offset_ = offset + done;
    const MutableBytes room = memory_.Fit(window).first(window - (kept_offset_ % window));
    // After a failure, the caller's own bytes may still be readable.
    const Result<std::size_t> fetched = fetch(kept_offset_, room);
    if (!fetched) run_begin_ = offset;
    kept_ = room.first(fetched ? *fetched : 0);
    done += CopyKept(kept_offset_, into.subspan(done));
  }
  if (done < into.size()) {
    ASSIGN_OR_RETURN(const std::size_t rest, fetch(offset + done, into.subspan(done)));
    done += rest;
  }
  run_end_ = offset + done;
  return done;
}

}  // namespace weft::client
