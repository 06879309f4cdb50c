#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include "common/bytes.h"
#include "common/clock.h"
#include "common/ids.h"
#include "common/result.h"
#include "weft/journal.pb.h"

// What voters and NameNodes agree on.
namespace weft::quorum {

using Batch = proto::JournalBatch;
using Entry = proto::JournalEntry;
using Membership = proto::JournalMembership;
using Request = proto::JournalRequest;
using Response = proto::JournalResponse;
using VoterRecord = proto::JournalVoterRecord;

inline constexpr std::uint32_t kProtocolVersion = 1;

/// Above every epoch and txid, and far enough below 2^64 that counting on cannot overflow.
inline constexpr std::uint64_t kCounterLimit = std::uint64_t{1} << 62U;

/// A batch takes no further entry once it weighs this much.
inline constexpr std::size_t kFullBatchBytes = kMiB;

inline constexpr int kMaxMembers = 15;

inline constexpr std::chrono::milliseconds kDefaultLease = std::chrono::seconds(1);
inline constexpr std::chrono::milliseconds kMaxLease = std::chrono::minutes(1);

/// A NameNode has two streams to each voter, so that nothing slow can hold up a lease.
enum class Lane : std::uint8_t { kLog, kLease };
Lane LaneOf(const Request& request);

/// What an entry counts toward limits on bytes; more than its encoded size.
std::size_t Weight(const Entry& entry);

Position FromProto(const proto::JournalPosition& position);
proto::JournalPosition ToProto(Position position);
/// Fails unless `position` could be an entry's, or the start of an empty log.
Result<void> CheckPosition(Position position);

/// The position of the last entry, or that before an empty batch.
Position EndOf(const Batch& batch);

/// A request that lacks only its call.
Request NewRequest(const std::string& journal_id, const std::string& cluster_id);

/// For a voter, a writer or a format. Never 0.
std::uint64_t NewId(std::mt19937_64& random);

/// For a response of the wrong kind.
Error Misfit();

/// An error as it travels, and back.
Response ToRefusal(const Error& error);
Result<Response> UnlessRefused(Response response);

}  // namespace weft::quorum
