#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "common/bytes.h"
#include "common/ids.h"
#include "common/result.h"
#include "weft/journal.pb.h"

// What voters and writers agree on.
namespace weft::quorum {

using Batch = proto::JournalBatch;
using Entry = proto::JournalEntry;
using Request = proto::JournalRequest;
using Response = proto::JournalResponse;
using VoterRecord = proto::JournalVoterRecord;

inline constexpr std::uint32_t kProtocolVersion = 1;

/// Above every epoch and txid, and far enough below 2^64 that counting on cannot overflow.
inline constexpr std::uint64_t kCounterLimit = std::uint64_t{1} << 62U;

/// A batch takes no further entry once it weighs this much.
inline constexpr std::size_t kFullBatchBytes = kMiB;

/// What an entry counts toward limits on bytes; more than its encoded size.
std::size_t Weight(const Entry& entry);

/// Names one entry. Of two logs, the one with the greater last position is the better.
struct Position {
  Epoch epoch;
  TxId txid;

  static Position From(const proto::JournalPosition& position);
  proto::JournalPosition ToProto() const;
  auto operator<=>(const Position&) const = default;
};

/// The position of the last entry, or that before an empty batch.
Position EndOf(const Batch& batch);

/// An error as it travels, and back.
Response ToRefusal(const Error& error);
Result<Response> UnlessRefused(Response response);

}  // namespace weft::quorum
