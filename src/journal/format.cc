// IsFormatted, EndsOfCopies and Format, which need every copy of the journal and not just a
// majority.

#include "quorum/format.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <optional>
#include <thread>

#include "common/log.h"
#include "journal/ends.h"
#include "journal/journal.h"
#include "journal/location.h"
#include "journal/random.h"
#include "quorum/outline.h"

namespace weft::journal {
namespace {

constexpr std::string_view kPatienceKey = "dfs.qjournal.start-segment.timeout.ms";
constexpr std::chrono::milliseconds kDefaultPatience = std::chrono::seconds(20);
constexpr std::chrono::milliseconds kRetryPause(20);

// A JournalNode that was started a moment ago may not be listening yet. A Format is not repeated,
// since one that came late would erase a journal in use.
Result<quorum::Response> CallPatiently(const std::shared_ptr<Link>& link, const std::string& voter,
                                       const quorum::Request& request,
                                       std::chrono::milliseconds patience) {
  const Instant deadline = SystemClock().Now() + patience;
  Result<quorum::Response> response = Call(*link, request, patience);
  const auto may_be_starting = [&] {
    return !response && response.error().code() == Code::kUnreachable && request.has_inspect() &&
           SystemClock().Now() < deadline;
  };
  if (may_be_starting()) {
    LogWarning("no JournalNode answers at {}; waiting up to {} ms for it", voter, patience.count());
  }
  while (may_be_starting()) {
    std::this_thread::sleep_for(kRetryPause);
    Result<quorum::Response> again = Call(*link, request, deadline - SystemClock().Now());
    if (!again && again.error().code() == Code::kTimeout) break;  // The earlier error says more.
    response = std::move(again);
  }
  return response;
}

enum class Refusals : std::uint8_t { kFail, kSkip };

bool IsSilence(const Error& error) {
  return error.code() == Code::kUnreachable || error.code() == Code::kTimeout;
}

// `requests` has one for each of the location's voters.
Result<std::vector<quorum::Response>> AskEveryCopy(const Config& config, Disk& disk,
                                                   const Location& location,
                                                   const std::vector<quorum::Request>& requests,
                                                   Refusals refusals = Refusals::kFail) {
  ASSIGN_OR_RETURN(
      const std::chrono::milliseconds patience,
      config.GetDuration(kPatienceKey, kDefaultPatience, std::chrono::milliseconds(1)));
  const std::vector<std::string> voters = location.Voters();
  const std::unique_ptr<Transport> transport = location.MakeTransport(disk, SystemClock());
  std::vector<std::future<Result<quorum::Response>>> calls;
  calls.reserve(voters.size());
  for (std::size_t i = 0; i < voters.size(); ++i) {
    calls.push_back(std::async(std::launch::async, CallPatiently, transport->LinkTo(voters[i]),
                               voters[i], std::cref(requests[i]), patience));
  }

  std::vector<quorum::Response> responses;
  std::optional<Error> failure;
  for (std::size_t i = 0; i < voters.size(); ++i) {
    Result<quorum::Response> response = calls[i].get();
    if (response) {
      responses.push_back(*std::move(response));
      continue;
    }
    if (refusals == Refusals::kSkip && !IsSilence(response.error())) continue;
    const Error error = response.error().While(voters[i]);
    failure =
        failure ? Fail(failure->code(), "{}; {}", failure->message(), error.message()) : error;
  }
  if (!failure) return responses;
  if (!IsSilence(*failure)) return *failure;
  return failure->While(
      fmt::format("every JournalNode must be running, and answer within {} ms ({})",
                  patience.count(), kPatienceKey));
}

}  // namespace

Result<bool> IsFormatted(const Config& config, Disk& disk) {
  ASSIGN_OR_RETURN(const Location location, Location::From(config));
  quorum::Request request = quorum::NewRequest(location.journal_id, {});
  request.mutable_inspect();
  const std::vector requests(location.Voters().size(), request);
  ASSIGN_OR_RETURN(const auto responses, AskEveryCopy(config, disk, location, requests));
  return std::ranges::any_of(responses, [](const quorum::Response& response) {
    return response.inspection().holds_data();
  });
}

Result<std::vector<Position>> EndsOfCopies(const Config& config, Disk& disk,
                                           const std::string& cluster_id) {
  // Which waits for those that are starting.
  RETURN_IF_ERROR(IsFormatted(config, disk));
  ASSIGN_OR_RETURN(const Location location, Location::From(config));
  quorum::Request request = quorum::NewRequest(location.journal_id, cluster_id);
  request.mutable_poll();
  const std::vector requests(location.Voters().size(), request);
  ASSIGN_OR_RETURN(const auto responses,
                   AskEveryCopy(config, disk, location, requests, Refusals::kSkip));
  std::vector<Position> ends;
  for (const quorum::Response& response : responses) {
    if (const auto outline = quorum::Outline::From(response.state())) {
      ends.push_back(outline->last());
    }
  }
  return ends;
}

Result<void> Format(const Config& config, Disk& disk, const std::string& cluster_id, Position base,
                    Epoch spent) {
  ASSIGN_OR_RETURN(const Location location, Location::From(config));
  ASSIGN_OR_RETURN(const auto requests, quorum::FormatRequests({.addresses = location.Voters(),
                                                                .journal_id = location.journal_id,
                                                                .cluster_id = cluster_id,
                                                                .base = base,
                                                                .spent = spent,
                                                                .seed = RandomNumber()}));
  // No copy is erased unless all are in reach.
  RETURN_IF_ERROR(IsFormatted(config, disk));
  RETURN_IF_ERROR(AskEveryCopy(config, disk, location, requests));
  return {};
}

}  // namespace weft::journal
